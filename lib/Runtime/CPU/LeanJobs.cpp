#include "CPU/LeanJobs.h"
#include "CPU/SingleLaunch.h"
#include "Devices/Connection.h"
#include "Devices/Services.h"
#include "Geometry/Liveness.h"
#include "sluice/Runtime/CPULean.h"

using namespace sluice::rt;

/// Null unless job J may run in that form, and is worth the look.
static const sluice_lean *leanFormOf(sluice_batch Batch, uint32_t J) {
  constexpr double LeastWork = 2e5;
  constexpr uint32_t MostJobsAhead = 64;
  const sluice_job &Job = Batch.Jobs[J];
  const sluice_kernel &K = *Job.Kernel;
  const sluice_image *Image =
      sluice_find_image(K.Images, K.NumImages, "cpu-lean");
  if (!Image || floatModeFlags() & SLUICE_JOB_OTHER_ROUNDING ||
      (workOf(K, domainOf(Job.Args)) < LeastWork && !isTuned(*Batch.Region)))
    return nullptr;
  const auto *Lean = static_cast<const sluice_lean *>(Image->Data);
  Batch.NumJobs = std::min(Batch.NumJobs, J + MostJobsAhead);
  return std::all_of(Job.Footprints, Job.Footprints + Job.NumFootprints,
                     [&](const Footprint &F) {
                       return !(Lean->Intermediates >> F.Source & 1) ||
                              isDead(F, Batch, J + 1);
                     })
             ? Lean
             : nullptr;
}

const sluice_job *LeanJobs::choose(const sluice_batch &Batch) {
  uint32_t Count = 0;
  for (uint32_t J = 0; J + 1 < Batch.NumJobs; ++J)
    if (const sluice_lean *Lean = leanFormOf(Batch, J)) {
      if (!Count++)
        Jobs.assign(Batch.Jobs, Batch.Jobs + Batch.NumJobs);
      Jobs[J].Kernel =
          &Kernels.emplace_front(kernelThatRuns(Lean->Run, *Jobs[J].Kernel));
    }
  if (!Count)
    return Batch.Jobs;
  services().Count("lean_launches", Count, SLUICE_COUNT_SUM);
  return Jobs.data();
}
