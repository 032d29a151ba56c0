#include "Devices/TentativeJobs.h"
#include "Devices/Services.h"
#include "Geometry/Arguments.h"
#include "sluice/Runtime/Tentative.h"

using namespace sluice::rt;

bool TentativeJobs::admits(DeviceId Id, const sluice_kernel &K) {
  return loadBackend(Id)->Flags & SLUICE_BACKEND_RUNS_AHEAD && K.Run &&
         K.Flags & SLUICE_KERNEL_TAKES_ANY_DATA;
}

bool TentativeJobs::run(Connection &Link, DeviceId Id,
                        const sluice_batch &Batch,
                        const std::vector<const LaunchGeometry *> &Shapes,
                        uint32_t NumCertain) {
  if (!Saved.prepare(Shapes, NumCertain))
    return false;
  On = &Link;
  Device = Id;
  Jobs.assign(Batch.Jobs, Batch.Jobs + Batch.NumJobs);
  Given.clear();
  Args.clear();
  for (sluice_job &Job : Jobs) {
    Given.push_back(Job.Args);
    Job.Args =
        Args.emplace_back(Job.Args,
                          Job.Args + ArgumentLayout(*Job.Kernel).NumWords)
            .data();
  }
  All = Batch;
  All.Jobs = Jobs.data();

  std::vector<sluice_job> Savers;
  std::vector<const LaunchGeometry *> Cells;
  Saved.addJobs(Savers, Cells, 0);
  for (size_t I = 0; I != Savers.size(); ++I)
    Savers[I].Kernel->Run(Savers[I].Args, &Cells[I]->Domain, nullptr);
  if (Link.run(All) == All.NumJobs)
    return true;
  // The certain jobs will meet the failure again, where it can be reported.
  Saved.restore();
  return false;
}

void TentativeJobs::copyResults(uint32_t Job, int64_t *Results) const {
  const sluice_kernel &K = *Jobs[Job].Kernel;
  std::copy_n(Jobs[Job].Args + ArgumentLayout(K).Accumulators,
              K.NumAccumulators, Results);
}

void TentativeJobs::goBackTo(uint32_t NumJobs) noexcept {
  Saved.restore();
  for (uint32_t J = 0; J != NumJobs; ++J)
    std::copy_n(Given[J], Args[J].size(), Jobs[J].Args);
  All.NumJobs = NumJobs;
  const bool IsUsable = On->isOpenTo(Device) && On->claim(Device);
  for (uint32_t J = IsUsable ? On->run(All) : 0; J < NumJobs; ++J) {
    const Box Domain = domainOf(Jobs[J].Args);
    services().RunOnHost(&Jobs[J], &Domain);
  }
}
