// A core on an FPGA, behind Linux's UIO driver. Map 0 is the registers, and map
// 1 is memory that the core reaches at its physical address.

#include "Board.h"
#include <chrono>
#include <cstdlib>
#include <fcntl.h>
#include <filesystem>
#include <poll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

using namespace sluice;
using namespace sluice::spd;
using std::string;

static std::optional<uint64_t> readNumber(const string &Path) {
  int File = open(Path.c_str(), O_RDONLY | O_CLOEXEC);
  if (File < 0)
    return std::nullopt;
  char Text[32] = {}, *End = Text;
  uint64_t Number =
      read(File, Text, sizeof Text - 1) > 0 ? std::strtoull(Text, &End, 0) : 0;
  close(File);
  return End == Text ? std::nullopt : std::optional(Number);
}

namespace {

class Uio final : public Board {
public:
  explicit Uio(string Path) : Path(std::move(Path)) {}
  Uio(const Uio &) = delete;
  Uio &operator=(const Uio &) = delete;
  ~Uio() override {
    for (const verilog::Window &W : {Registers, Memory})
      if (W.Bytes)
        munmap(W.Bytes, W.SizeInBytes);
    if (File >= 0)
      close(File);
  }

  bool connect(string &Why) {
    File = open(Path.c_str(), O_RDWR | O_SYNC | O_CLOEXEC);
    if (File < 0)
      return fail(std::strerror(errno), Why);
    return map(0, Registers, Why) && map(1, Memory, Why);
  }

  bool holds(const verilog::Core &C) {
    return Registers.SizeInBytes >> C.OffsetBits &&
           read64(verilog::IdOffset) == C.Id;
  }

  std::optional<verilog::Window> acquire(uint64_t SizeInBytes,
                                         string &Why) override {
    if (SizeInBytes > Memory.SizeInBytes) {
      fail("the arrays need " + std::to_string(SizeInBytes) +
               " bytes, and map 1 has " + std::to_string(Memory.SizeInBytes),
           Why);
      return std::nullopt;
    }
    // Each thread has opened the device for itself, so this keeps them apart.
    while (flock(File, LOCK_EX))
      if (errno != EINTR) {
        fail(std::strerror(errno), Why);
        return std::nullopt;
      }
    if (!(read(verilog::StatusOffset) & verilog::Busy))
      return Memory;
    flock(File, LOCK_UN);
    fail("the core is still in an earlier trip", Why);
    return std::nullopt;
  }

  void release(const sluice_services &Services) override {
    flock(File, LOCK_UN);
    Services.Count("uio_trips", 1, SLUICE_COUNT_SUM);
  }

  void write(uint32_t Offset, uint32_t Value) override {
    wordAt(Offset) = Value;
  }
  uint32_t read(uint32_t Offset) override { return wordAt(Offset); }

  /// The status decides, so that a device without an interrupt works too.
  bool waitUntilDone(uint64_t Cycles, string &Why) override {
    using Clock = std::chrono::steady_clock;
    auto Deadline = Clock::now() + std::chrono::seconds(10) +
                    std::chrono::microseconds(Cycles);
    for (bool IsLate = false; !IsLate;) {
      IsLate = Clock::now() > Deadline;
      uint32_t Count = 1;
      bool HasInterrupt = ::write(File, &Count, sizeof Count) > 0;
      pollfd Interrupt = {HasInterrupt ? File : -1, POLLIN, 0};
      if (poll(&Interrupt, 1, /*timeout=*/1) > 0 &&
          ::read(File, &Count, sizeof Count) < 0 && errno != EINTR)
        return fail(std::strerror(errno), Why);
      if (read(verilog::StatusOffset) & verilog::Done)
        return true;
    }
    return fail("the trip does not end; check that the core reaches map 1",
                Why);
  }

private:
  volatile uint32_t &wordAt(uint32_t Offset) const {
    return *reinterpret_cast<volatile uint32_t *>(Registers.Bytes + Offset);
  }

  bool fail(const string &Because, string &Why) const {
    Why = Path + ": " + Because;
    return false;
  }

  bool map(unsigned Index, verilog::Window &Into, string &Why) {
    std::error_code Ignored;
    string Name = "map " + std::to_string(Index);
    string Folder =
        "/sys/class/uio/" +
        std::filesystem::canonical(Path, Ignored).filename().string() +
        "/maps/map" + std::to_string(Index);
    std::optional<uint64_t> Address = readNumber(Folder + "/addr"),
                            Size = readNumber(Folder + "/size");
    long PageSize = sysconf(_SC_PAGESIZE);
    if (!Address || !Size)
      return fail("it is no UIO device with a " + Name +
                      "; it needs the registers, and then memory",
                  Why);
    if (*Address % PageSize || readNumber(Folder + "/offset").value_or(0))
      return fail(Name + " does not start on a page", Why);
    void *Bytes = mmap(nullptr, *Size, PROT_READ | PROT_WRITE, MAP_SHARED, File,
                       Index * PageSize);
    if (Bytes == MAP_FAILED)
      return fail(Name + ": " + std::strerror(errno), Why);
    Into = {static_cast<char *>(Bytes), *Address, *Size};
    return true;
  }

  string Path;
  int File = -1;
  verilog::Window Registers, Memory;
};

} // namespace

std::unique_ptr<Board> spd::openUio(const std::vector<string> &Paths,
                                    const verilog::Core &C, string &Why) {
  for (const string &Path : Paths) {
    auto Device = std::make_unique<Uio>(Path);
    if (!Device->connect(Why))
      return nullptr;
    if (Device->holds(C))
      return Device;
  }
  Why = "no device in SLUICE_AXI_UIO holds " + C.name() +
        "; load that core, as this compilation wrote it";
  return nullptr;
}
