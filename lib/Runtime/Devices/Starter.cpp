// An exit waits for the thread, as the driver's exit handlers would pull its
// state away. So does a fork, whose child would get a loader and a driver that
// are halfway through a change.

#include "Devices/Starter.h"
#include "Devices/Drivers.h"
#include "Hooks.h"
#include <algorithm>
#include <atomic>
#include <dlfcn.h>
#include <link.h>
#include <memory>

using namespace sluice::rt;

namespace {
enum class Progress { None, Begun, Over };

struct Task {
  DeviceId Id;
  WantedCode Code;
};
} // namespace

static std::atomic<Progress> Starts[MaxDevices];
static thread_local bool IsStarter;

void WantedCode::add(uint64_t Id, const sluice_image *Images,
                     uint32_t NumImages) {
  auto [Where, IsNew] = All.try_emplace(Id, Images, 0);
  // A library could be unloaded while the thread reads its images.
  if (dl_find_object Found;
      IsNew && !_dl_find_object(const_cast<sluice_image *>(Images), &Found) &&
      !*Found.dlfo_link_map->l_name)
    Where->second.second = NumImages;
}

void WantedCode::add(const sluice_batch &Batch) {
  add(Batch.RegionId, Batch.Region->Images, Batch.Region->NumImages);
  for (const sluice_job *Job = Batch.Jobs; Job != Batch.Jobs + Batch.NumJobs;
       ++Job)
    add(Job->KernelId, Job->Kernel->Images, Job->Kernel->NumImages);
}

void WantedCode::load(DeviceId Id) const {
  DriverStart Start;
  for (const auto &[Owner, Images] : All)
    if (!isEnding())
      preparerOf(Id)(Images.first, Images.second, Owner);
}

static void *run(void *Given) {
  std::unique_ptr<Task> Own(static_cast<Task *>(Given));
  IsStarter = true;
  if (delayExit() && probeDevice(Own->Id).Backend)
    Own->Code.load(Own->Id);
  Starts[Own->Id] = Progress::Over;
  Own.reset();
  allowExit();
  return nullptr;
}

/// The loader and the driver allocate, and read the environment. A program that
/// knows of no other thread need not make either safe.
static bool isSafeBesideProgram() {
  sluice_allocator OnlyMalloc = {};
  if (hasLostThreads() || !isSystemAllocator(OnlyMalloc) ||
      mayUseHook(Hook::Environment))
    return false;
  // A driver in C++ gets the program's operator new.
  const void *New = dlsym(RTLD_DEFAULT, "_Znwm");
  return !New || isInSystemLibrary(New);
}

bool sluice::rt::startAside(DeviceId Id, const WantedCode &Code) {
  Progress Now = Starts[Id];
  if (Now != Progress::None)
    return Now == Progress::Over;
  if (!preparerOf(Id) || !isSafeBesideProgram())
    return true;
  auto New = std::make_unique<Task>(Task{Id, Code});
  if (!Starts[Id].compare_exchange_strong(Now, Progress::Begun))
    return false;
  watchForEnd();
  // For an exit by a thread that has never been in a region.
  std::atexit(noteExit);
  BlockedSignals Blocked;
  pthread_t Thread;
  if (pthread_create(&Thread, nullptr, run, New.get())) {
    Starts[Id] = Progress::Over;
    return true;
  }
  [[maybe_unused]] Task *OwnedByThread = New.release();
  pthread_detach(Thread);
  return false;
}

void sluice::rt::awaitStarts() {
  // A driver may fork too. In a child, a start that has begun never ends.
  if (!IsStarter && !hasLostThreads())
    waitForOthers([] {
      return std::count(Starts, std::end(Starts), Progress::Begun) != 0;
    });
}
