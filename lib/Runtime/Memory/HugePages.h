// For large blocks of the runtime's own.

#ifndef SLUICE_LIB_RUNTIME_MEMORY_HUGEPAGES_H
#define SLUICE_LIB_RUNTIME_MEMORY_HUGEPAGES_H

#include "Geometry/Box.h"
#include <cerrno>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace sluice::rt {

/// Faults on small pages would take longer than several steps.
inline void askForHugePages(const char *Memory, int64_t SizeInBytes) {
  constexpr int64_t HugePage = 2 << 20;
  const auto Start = reinterpret_cast<intptr_t>(Memory);
  const int64_t First = divideUp(Start, HugePage) * HugePage,
                End = divideDown(Start + SizeInBytes, HugePage) * HugePage;
  const int Saved = errno;
  if (First < End)
    syscall(SYS_madvise, First, End - First, MADV_HUGEPAGE);
  errno = Saved;
}

} // namespace sluice::rt

#endif
