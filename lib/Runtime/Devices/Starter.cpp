// An exit waits for the thread, as the driver's exit handlers would pull its
// state away. In the child of a fork the start never ends, so the CPU runs.

#include "Devices/Starter.h"
#include "Devices/Drivers.h"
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
  if (delayExit() && probeDevice(Own->Id).Backend)
    Own->Code.load(Own->Id);
  Starts[Own->Id] = Progress::Over;
  Own.reset();
  allowExit();
  return nullptr;
}

bool sluice::rt::startAside(DeviceId Id, const WantedCode &Code) {
  Progress Now = Starts[Id];
  if (Now != Progress::None)
    return Now == Progress::Over;
  if (!preparerOf(Id))
    return true;
  auto New = std::make_unique<Task>(Task{Id, Code});
  if (!Starts[Id].compare_exchange_strong(Now, Progress::Begun))
    return false;
  watchForEnd();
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
