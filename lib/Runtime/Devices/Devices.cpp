#include "Devices/Devices.h"
#include "CPU/Machine.h"
#include "Devices/Connection.h"
#include "Devices/Drivers.h"
#include "Devices/Services.h"
#include "Devices/Starter.h"
#include "sluice/Runtime/Resets.h"
#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <dirent.h>
#include <dlfcn.h>
#include <iterator>
#include <mutex>
#include <strings.h>
#include <unistd.h>

using namespace sluice::rt;

namespace {

constexpr const char *OwnNames[] = {
    "cpu", "cuda", "hsa", "sycl", "opencl", "spd", "rtl", "axi", "interpreter"};
constexpr DeviceId NumOwnDevices = std::size(OwnNames);

/// The folder "sluice" beside the runtime. It is found at start-up, because the
/// loader's path may be relative to a folder that the program then leaves.
struct ModuleFolder {
  ModuleFolder() {
#ifndef SLUICE_STATIC
    int Saved = errno;
    Dl_info Info;
    char Real[PATH_MAX];
    if (dladdr(reinterpret_cast<void *>(&sluice_probe), &Info) &&
        realpath(Info.dli_fname, Real))
      std::snprintf(Path, sizeof Path, "%.*s/sluice",
                    int(strrchr(Real, '/') - Real), Real);
    errno = Saved;
#endif
  }
  char Path[PATH_MAX + 8] = "";
};
[[gnu::init_priority(102)]] const ModuleFolder Folder;

/// Modules that others have added.
struct OtherDevices {
  OtherDevices() {
    DIR *Listing = opendir(Folder.Path);
    if (!Listing)
      return;
    while (const dirent *Entry = readdir(Listing))
      add(Entry->d_name);
    closedir(Listing);
  }

  void add(const char *File) {
    size_t Length = strspn(File, "abcdefghijklmnopqrstuvwxyz0123456789_");
    if (!Length || Length >= sizeof Names[0] ||
        strcmp(File + Length, ".so") != 0 || Count == std::size(Names))
      return;
    std::snprintf(Names[Count], sizeof Names[0], "%.*s", int(Length), File);
    for (const char *Own : OwnNames)
      if (!strcmp(Own, Names[Count]))
        return;
    ++Count;
  }

  char Names[MaxDevices - NumOwnDevices][32];
  unsigned Count = 0;
};

OtherDevices listOtherDevices() { return {}; }
const OtherDevices &otherDevices() { return once<listOtherDevices>(); }

struct Module {
  std::once_flag Loaded, Probed;
  /// Whether a fork now would leave it unusable in the child, and whether one
  /// has.
  std::atomic<bool> IsBoundToProcess{false};
  bool IsInherited = false;
  const sluice_backend *Backend = nullptr;
  decltype(&sluice_backend_describe) Describe = nullptr;
  decltype(&sluice_backend_prepare) Prepare = nullptr;
  decltype(&sluice_backend_lend) Lend = nullptr;
  decltype(&sluice_backend_is_resettable) IsResettable = nullptr;
  bool Usable = false;
  sluice_message Message = {};
};
Module Modules[MaxDevices];
std::atomic<bool> HasResettable;

} // namespace

DeviceId sluice::rt::numDevices() {
  return NumOwnDevices + otherDevices().Count;
}

const char *sluice::rt::nameOf(DeviceId Id) {
  return Id < NumOwnDevices ? OwnNames[Id]
                            : otherDevices().Names[Id - NumOwnDevices];
}

std::optional<DeviceId> sluice::rt::findDevice(const char *Name) {
  for (DeviceId Id = 0; Id < NumOwnDevices || Id < numDevices(); ++Id)
    if (!strcasecmp(Name, nameOf(Id)))
      return Id;
  return std::nullopt;
}

static bool isComplete(const sluice_backend &B) {
  return B.Probe && B.Open && B.Close && B.Accepts && B.Run &&
         !B.Touch == !B.Sync && !B.Touch == !B.Holds;
}

static const sluice_backend *openModule(const char *Name, Module &M) {
  sluice_message &Why = M.Message;
  auto Refuse = [&](const char *Problem, const char *Detail) {
    std::snprintf(Why.Text, sizeof Why.Text, "%s: %s", Problem, Detail);
    return nullptr;
  };
  if (!*Folder.Path)
    return Refuse("its back end cannot be loaded", "the program is static");
  char Path[sizeof Folder.Path + 40];
  std::snprintf(Path, sizeof Path, "%s/%s.so", Folder.Path, Name);
  if (access(Path, F_OK))
    return Refuse("its back end is not installed", Path);
#ifdef SLUICE_STATIC
  // The linker warns of any dlopen in a static program.
  void *Handle = nullptr;
#else
  void *Handle = dlopen(Path, RTLD_NOW | RTLD_LOCAL);
#endif
  if (!Handle)
    return Refuse("its back end cannot be loaded", dlerror());
  auto *Entry = reinterpret_cast<decltype(&sluice_backend_open)>(
      dlsym(Handle, "sluice_backend_open"));
  const sluice_backend *Backend = Entry ? Entry(&services()) : nullptr;
  if (Backend && Backend->Version > SLUICE_BACKEND_VERSION)
    return Refuse("its back end needs a newer Sluice runtime", Path);
  if (!Backend || !Backend->Version || !isComplete(*Backend))
    return Refuse("not a Sluice back end", Path);
  M.Describe = reinterpret_cast<decltype(M.Describe)>(
      dlsym(Handle, "sluice_backend_describe"));
  M.Prepare = reinterpret_cast<decltype(M.Prepare)>(
      dlsym(Handle, "sluice_backend_prepare"));
  M.Lend =
      reinterpret_cast<decltype(M.Lend)>(dlsym(Handle, "sluice_backend_lend"));
  M.IsResettable = reinterpret_cast<decltype(M.IsResettable)>(
      dlsym(Handle, "sluice_backend_is_resettable"));
  return Backend;
}

const sluice_backend *sluice::rt::loadBackend(DeviceId Id) {
  Module &M = Modules[Id];
  if (M.IsInherited)
    return nullptr;
  std::call_once(M.Loaded, [&] {
    M.IsBoundToProcess = true;
    M.Backend = openModule(nameOf(Id), M);
    M.IsBoundToProcess = false;
  });
  return M.Backend;
}

Probe sluice::rt::probeDevice(DeviceId Id) {
  Module &M = Modules[Id];
  if (M.IsInherited)
    return {nullptr, "it was started before the program forked, and works only "
                     "in the parent; fork before the first region"};
  if (!loadBackend(Id))
    return {nullptr, M.Message.Text};
  std::call_once(M.Probed, [&] {
    M.IsBoundToProcess = true;
    std::optional<DriverStart> Start;
    if (needsDriver(*M.Backend))
      Start.emplace();
    M.Usable = M.Backend->Probe(&M.Message);
    M.IsBoundToProcess = M.Usable && Start;
    if (M.Usable && M.IsResettable && M.IsResettable())
      HasResettable = true;
    // For an exit by a thread that has never used the device.
    if (M.IsBoundToProcess)
      std::atexit(noteExit);
  });
  return {M.Usable ? M.Backend : nullptr, M.Message.Text};
}

decltype(&sluice_backend_prepare) sluice::rt::preparerOf(DeviceId Id) {
  return loadBackend(Id) ? Modules[Id].Prepare : nullptr;
}

decltype(&sluice_backend_lend) sluice::rt::lenderOf(DeviceId Id) {
  return loadBackend(Id) ? Modules[Id].Lend : nullptr;
}

bool sluice::rt::hasResettableDevice() { return HasResettable; }

void sluice::rt::resetDevicesAfterFork() {
  for (Module &M : Modules)
    if (M.IsBoundToProcess)
      M.IsInherited = true;
}

const char *sluice_device_name(uint32_t Index) {
  return Index < numDevices() ? nameOf(Index) : nullptr;
}

int32_t sluice_probe(const char *Device, sluice_message *Message) {
  std::optional<DeviceId> Id = findDevice(Device);
  if (Id == Cpu) {
    const Caches &C = caches();
    std::snprintf(Message->Text, sizeof Message->Text,
                  "%u threads; caches of %d, %d and %d KiB", availableThreads(),
                  int(C.L1InBytes >> 10), int(C.L2InBytes >> 10),
                  int(C.L3InBytes >> 10));
    return 1;
  }
  if (Id && loadBackend(*Id) && Modules[*Id].Describe)
    return Modules[*Id].Describe(Message);
  Probe Result = Id ? probeDevice(*Id) : Probe{nullptr, "no such device"};
  std::snprintf(Message->Text, sizeof Message->Text, "%s", Result.Message);
  return Result.Backend != nullptr;
}
