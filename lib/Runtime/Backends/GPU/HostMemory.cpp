// Reads host memory that is not all the program's.

#include "HostMemory.h"
#include <sys/uio.h>
#include <unistd.h>

using namespace sluice;
using namespace sluice::gpu;

[[clang::no_sanitize("address", "thread")]] void gpu::readMapped(char *To,
                                                                 Range From) {
  const char *Source = hostPointer(From.First);
  constexpr int64_t Block = 32;
  int64_t Done = 0;
  // The empty assembly keeps these loops from becoming a call of memcpy.
  for (; Done + Block <= From.size(); Done += Block) {
    memcpy(To + Done, Source + Done, Block);
    asm volatile("" ::: "memory");
  }
  for (; Done < From.size(); ++Done) {
    To[Done] = Source[Done];
    asm volatile("" ::: "memory");
  }
}

/// The kernel copies up to the first page that it cannot read.
static int64_t readPrefix(char *To, Range From) {
  iovec Local = {To, size_t(From.size())};
  iovec Remote = {hostPointer(From.First), size_t(From.size())};
  return std::max<int64_t>(
      0, process_vm_readv(getpid(), &Local, 1, &Remote, 1, 0));
}

bool gpu::canReadUnmapped() {
  static const bool Allowed = [] {
    char From = 1, To = 0;
    auto Address = reinterpret_cast<int64_t>(&From);
    return readPrefix(&To, {Address, Address + 1}) == 1;
  }();
  return Allowed;
}

void gpu::readWhatIsMapped(char *To, Range From) {
  while (!From.empty()) {
    int64_t Done = readPrefix(To, From);
    if (!Done) {
      Range Page = From.intersect(
          {From.First, (From.First & -PageInBytes) + PageInBytes});
      Done = Page.size();
      if (readPrefix(To, Page) != Done)
        memset(To, 0, Done);
    }
    To += Done;
    From.First += Done;
  }
}
