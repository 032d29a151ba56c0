// Prints a region's nests and the ends of its cascades, the costliest first.

#ifndef SLUICE_LIB_RUNTIME_REPORTDETAILS_H
#define SLUICE_LIB_RUNTIME_REPORTDETAILS_H

#include "Report.h"
#include <cstdio>

namespace sluice::rt {

/// As further keys of the region's object.
void writeDetailsAsJson(std::FILE *File, const Line &Region);
/// As lines below the region's row, each after a line break.
void writeDetailsAsText(std::FILE *File, const Line &Region);

} // namespace sluice::rt

#endif
