// Reads host memory that is not all the program's.

#ifndef SLUICE_LIB_RUNTIME_BACKENDS_GPU_HOSTMEMORY_H
#define SLUICE_LIB_RUNTIME_BACKENDS_GPU_HOSTMEMORY_H

#include "Ranges.h"

namespace sluice::gpu {

inline char *hostPointer(int64_t Address) {
  return reinterpret_cast<char *>(Address);
}

/// All of From is mapped, but it may hold gaps between objects, which a
/// sanitizer's memcpy would report.
void readMapped(char *To, Range From);

/// Whether the system allows readWhatIsMapped.
bool canReadUnmapped();
/// Gives zeros for pages that cannot be read.
void readWhatIsMapped(char *To, Range From);

} // namespace sluice::gpu

#endif
