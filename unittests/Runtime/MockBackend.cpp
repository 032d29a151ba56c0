// A device that seems to have its own memory: what it writes is garbage on the
// host until Touch or Sync. MOCK_FAULT names a function that is to fail.

#include "Geometry/Overlap.h"
#include <cstdio>
#include <cstdlib>
#include <set>
#include <unistd.h>

using namespace sluice::rt;

static const sluice_services *Services;

namespace {

struct Device {
  std::set<uint8_t *> Hidden;
  unsigned NumJobs = 0;
};

} // namespace

static bool works(const char *Function, sluice_message *Why = nullptr) {
  const char *Fault = std::getenv("MOCK_FAULT");
  if (Why)
    std::snprintf(Why->Text, sizeof Why->Text, "mock %s", Function);
  return !Fault || strcmp(Fault, Function) != 0;
}

template <typename Function>
static void forEachByte(const Footprint &F, Function Visit) {
  int64_t I[NumDims];
  for (I[0] = F.Box.Lo[0]; I[0] != F.Box.Hi[0]; ++I[0])
    for (I[1] = F.Box.Lo[1]; I[1] != F.Box.Hi[1]; ++I[1])
      for (I[2] = F.Box.Lo[2]; I[2] != F.Box.Hi[2]; ++I[2])
        // One byte of each cell is enough to spoil it.
        for (int64_t Byte = 0; Byte < F.SizeInBytes; Byte += 4)
          Visit(reinterpret_cast<uint8_t *>(addressOf(F.View, I) + Byte));
}

static void flipAll(Device &D) {
  for (uint8_t *Byte : D.Hidden)
    *Byte ^= 0xff;
}

static uint32_t run(void *Context, const sluice_batch *Batch,
                    sluice_message *Why) {
  Device &D = *static_cast<Device *>(Context);
  if (!works("Speed"))
    usleep(600000);
  flipAll(D);
  uint32_t Done = 0;
  for (; Done != Batch->NumJobs && (++D.NumJobs < 7 || works("Run", Why));
       ++Done) {
    const sluice_job &Job = Batch->Jobs[Done];
    Services->RunOnHost(&Job, reinterpret_cast<const Box *>(Job.Args));
    for (uint32_t F = 0; F != Job.NumFootprints; ++F)
      if (writes(Job.Footprints[F]))
        forEachByte(Job.Footprints[F], [&](uint8_t *B) { D.Hidden.insert(B); });
  }
  flipAll(D);
  Services->Count("cycles", 10 * Done, SLUICE_COUNT_SUM);
  return Done;
}

static int32_t touch(void *Context, const Footprint *Footprints, uint32_t Count,
                     sluice_message *) {
  for (uint32_t F = 0; F != Count; ++F)
    forEachByte(Footprints[F], [&](uint8_t *Byte) {
      if (static_cast<Device *>(Context)->Hidden.erase(Byte))
        *Byte ^= 0xff;
    });
  return 1;
}

static int32_t syncAll(void *Context, sluice_message *Why) {
  Device &D = *static_cast<Device *>(Context);
  flipAll(D);
  D.Hidden.clear();
  return works("Sync", Why);
}

const sluice_backend *sluice_backend_open(const sluice_services *Given) {
  static sluice_backend Table;
  Services = Given;
  Table.Version = SLUICE_BACKEND_VERSION + !works("Version");
  Table.Flags = SLUICE_BACKEND_EXACT_TABLES;
  Table.Probe = [](sluice_message *M) -> int32_t { return works("Probe", M); };
  Table.Open = [](void **Context, sluice_message *Why) -> int32_t {
    return works("Open", Why) && (*Context = new Device);
  };
  Table.Close = [](void *Context) { delete static_cast<Device *>(Context); };
  Table.Accepts = [](void *, const sluice_job *Job,
                     sluice_message *Why) -> int32_t {
    return (works("Accepts", Why) || Job->KernelId % 2) && Job->Kernel->Run;
  };
  Table.Depth = [](void *, const sluice_region *) { return 3U; };
  Table.Run = run;
  Table.Touch = touch;
  Table.Sync = syncAll;
  Table.Holds = [](void *Context) -> int32_t {
    return !static_cast<Device *>(Context)->Hidden.empty();
  };
  Table.Estimate = [](const sluice_batch *, sluice_cost *Cost) -> int32_t {
    Cost->StartInSeconds = works("Estimate") ? 0 : 1e9;
    return 1;
  };
  return &Table;
}
