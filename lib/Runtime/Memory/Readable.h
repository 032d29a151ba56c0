// Asks the system whether memory can be read.

#ifndef SLUICE_LIB_RUNTIME_MEMORY_READABLE_H
#define SLUICE_LIB_RUNTIME_MEMORY_READABLE_H

#include "Geometry/Overlap.h"

namespace sluice::rt {

constexpr int64_t LeastPageSizeInBytes = 4096;

/// Whether no byte from F's first to its last would fault. Changes errno.
bool isReadable(const Footprint &F);

} // namespace sluice::rt

#endif
