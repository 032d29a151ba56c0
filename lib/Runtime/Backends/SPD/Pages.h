// A conditional access may name cells that do not exist, and the host cannot
// know the conditions. So before it reads such a cell it asks the kernel, which
// refuses to write an unreadable byte to a pipe.

#ifndef SLUICE_RUNTIME_BACKENDS_SPD_PAGES_H
#define SLUICE_RUNTIME_BACKENDS_SPD_PAGES_H

#include <cerrno>
#include <cstdint>
#include <fcntl.h>
#include <sys/syscall.h>
#include <system_error>
#include <unistd.h>
#include <unordered_map>

namespace sluice::spd {

class Pages {
public:
  Pages() = default;
  Pages(const Pages &) = delete;
  Pages &operator=(const Pages &) = delete;
  ~Pages() {
    for (int End : Pipe)
      if (End >= 0)
        close(End);
  }

  /// For at most a page of bytes. Throws if there is no pipe to ask with.
  bool areReadable(uint64_t Address, unsigned Size) {
    return isReadable(Address / PageSize) &&
           isReadable((Address + Size - 1) / PageSize);
  }

private:
  static constexpr uint64_t PageSize = 4096;

  bool isReadable(uint64_t Page) {
    auto [Known, IsNew] = Readable.try_emplace(Page);
    if (!IsNew)
      return Known->second;
    if (Pipe[0] < 0 && pipe2(Pipe, O_CLOEXEC))
      throw std::system_error(errno, std::generic_category(), "pipe");
    // Not write(), which a sanitiser would take for the program's own access.
    char Byte;
    return Known->second =
               syscall(SYS_write, Pipe[1], Page * PageSize, 1) == 1 &&
               read(Pipe[0], &Byte, 1) == 1;
  }

  int Pipe[2] = {-1, -1};
  std::unordered_map<uint64_t, bool> Readable;
};

} // namespace sluice::spd

#endif
