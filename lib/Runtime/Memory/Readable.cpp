#include "Memory/Readable.h"
#include <cerrno>
#include <sys/syscall.h>
#include <unistd.h>

using namespace sluice::rt;

/// Linux copies a signal mask in before it looks at what to do with it. So an
/// invalid request changes nothing, and its error tells whether the copy
/// worked. No sandbox forbids this call.
static bool isReadableWord(int64_t Address) {
  constexpr long InvalidRequest = -1, MaskSizeInBytes = 8;
  return syscall(SYS_rt_sigprocmask, InvalidRequest, Address, nullptr,
                 MaskSizeInBytes) &&
         errno == EINVAL;
}

bool sluice::rt::isReadable(const Footprint &F) {
  if (F.First < LeastPageSizeInBytes)
    return false;
  // The first word in each page, so that checkers see no read before an object.
  for (int64_t Word = F.First & -8; Word < F.End;
       Word = (Word & -LeastPageSizeInBytes) + LeastPageSizeInBytes)
    if (!isReadableWord(Word))
      return false;
  return true;
}
