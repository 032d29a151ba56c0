// A stand-in for a UIO device, for LD_PRELOAD. Any file called sluice-uio is
// then the core of the design in the file SLUICE_STAND_IN_UIO, under Verilator.
//
// Its registers are plain memory. When a thread sees the control word set, it
// copies them into the model, runs the trip, and raises the interrupt.

#include "sluice/Verilog/CoreModel.h"
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <fcntl.h>
#include <fstream>
#include <sstream>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <thread>
#include <unistd.h>

using namespace sluice;
using namespace sluice::verilog;
using std::string;

constexpr uint64_t Addresses[] = {0x4000'0000, 0x3000'0000},
                   SizeInBytes = 1 << 20;

[[noreturn]] static void die(const string &Why) {
  std::fprintf(stderr, "the stand-in for UIO: %s\n", Why.c_str());
  _exit(1);
}

static void *systemMap(void *At, size_t Size, int Rights, int Flags, int File,
                       off_t Offset) {
  return reinterpret_cast<void *>(
      syscall(SYS_mmap, At, Size, Rights, Flags, File, Offset));
}

static Core readCore() {
  const char *Path = std::getenv("SLUICE_STAND_IN_UIO");
  std::ostringstream Text;
  Text << std::ifstream(Path ? Path : "").rdbuf();
  std::optional<spd::Interface> Host = spd::Interface::parse(Text.str());
  spd::Diagnostics Diags;
  std::optional<spd::Netlist> Net =
      Host ? spd::compile({"design", Text.str()}, Host->Top, Diags)
           : std::nullopt;
  string Why = "SLUICE_STAND_IN_UIO names no design";
  std::optional<Core> C = Net ? planCore(*Net, *Host, Why) : std::nullopt;
  if (!C)
    die(Why);
  return *C;
}

namespace {

struct Device {
  Device() : C(readCore()) {
    string Why;
    if (!(Model = CoreModel::load(C, {}, {1, 64, 20}, Why)))
      die(Why);
    if (ftruncate(Maps, 2 * SizeInBytes) ||
        socketpair(AF_UNIX, SOCK_STREAM, 0, Ends))
      die("there are no files left");
    auto *Bytes = static_cast<char *>(systemMap(
        nullptr, 2 * SizeInBytes, PROT_READ | PROT_WRITE, MAP_SHARED, Maps, 0));
    Words = reinterpret_cast<uint32_t *>(Bytes);
    Model->Memory = {Bytes + SizeInBytes, Addresses[1], SizeInBytes};
    Words[StepsOffset / 4] = C.Host.Steps;
    copyBack(IdOffset, 2);
    std::thread([this] { serve(); }).detach();
  }

  void copyBack(uint32_t Offset, unsigned Count) {
    for (; Count--; Offset += 4)
      __atomic_store_n(Words + Offset / 4, Model->read(Offset),
                       __ATOMIC_RELEASE);
  }

  void runTrip() {
    for (const Register &R : C.Registers)
      for (uint32_t At = R.OffsetInBytes;
           R.What != Register::Common && At < R.OffsetInBytes + R.sizeInBytes();
           At += 4)
        Model->write(At, Words[At / 4]);
    Model->write(InterruptOffset, 1);
    Model->write(ControlOffset, 1);
    Model->waitForInterrupt(100'000);
    for (const Register &R : C.Registers)
      if (R.What == Register::Result)
        copyBack(R.OffsetInBytes, R.Words);
    copyBack(CyclesOffset, 2);
    if (!Model->Fault.empty())
      die(Model->Fault);
    copyBack(StatusOffset, 1);
    Model->write(StatusOffset, 0);
  }

  [[noreturn]] void serve() {
    for (uint32_t Count = 0, Enables = 0;; usleep(200)) {
      bool Runs =
          __atomic_exchange_n(Words + ControlOffset / 4, 0, __ATOMIC_ACQUIRE);
      if (Runs)
        runTrip();
      while (recv(Ends[1], &Enables, sizeof Enables, MSG_DONTWAIT) > 0)
        continue;
      if (Runs && Words[InterruptOffset / 4])
        send(Ends[1], &++Count, sizeof Count, MSG_DONTWAIT);
    }
  }

  Core C;
  std::unique_ptr<CoreModel> Model;
  int Maps = memfd_create("maps", MFD_CLOEXEC), Ends[2] = {};
  uint32_t *Words = nullptr;
};

} // namespace

static Device *TheDevice;
static int LastOpened = -1;

static int fileWith(uint64_t Number) {
  int File = memfd_create("number", MFD_CLOEXEC);
  dprintf(File, "0x%016llx\n", static_cast<unsigned long long>(Number));
  lseek(File, 0, SEEK_SET);
  return File;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" __attribute__((visibility("default"))) int open(const char *Path,
                                                           int Flags, ...) {
  std::string_view Name = Path;
  if (Name.substr(Name.rfind('/') + 1) == "sluice-uio") {
    if (!TheDevice)
      TheDevice = new Device;
    return LastOpened = dup(TheDevice->Ends[0]);
  }
  for (unsigned Map : {0, 1}) {
    string Folder = "/sys/class/uio/sluice-uio/maps/map" + std::to_string(Map);
    for (auto [File, Number] : {std::pair("/addr", Addresses[Map]),
                                {"/size", SizeInBytes},
                                {"/offset", 0}})
      if (Name == Folder + File)
        return fileWith(Number);
  }
  va_list Rest;
  va_start(Rest, Flags);
  int Mode = Flags & O_CREAT ? va_arg(Rest, int) : 0;
  va_end(Rest);
  return openat(AT_FDCWD, Path, Flags, Mode);
}

/// Map N is at the offset of N pages.
extern "C" __attribute__((visibility("default"))) void *
mmap(void *At, size_t Size, int Rights, int Flags, int File,
     off_t Offset) noexcept {
  if (File >= 0 && File == LastOpened)
    return systemMap(At, Size, Rights, Flags, TheDevice->Maps,
                     Offset / sysconf(_SC_PAGESIZE) * SizeInBytes);
  return systemMap(At, Size, Rights, Flags, File, Offset);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
