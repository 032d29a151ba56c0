// Writes a source again, with the calls of FortranMarks.h for its directives.

#ifndef SLUICE_TOOLS_FLANG_MARKING_H
#define SLUICE_TOOLS_FLANG_MARKING_H

#include "Source.h"

namespace sluice::fortran {

struct MarkedSource {
  /// Line markers keep every place as it was. Empty if nothing is marked.
  std::string Text;
  /// Each is a place, and then what is wrong there.
  std::vector<std::pair<std::string, std::string>> Problems;
};

MarkedSource markSource(std::vector<Line> Lines, const Dialect &Form);

} // namespace sluice::fortran

#endif
