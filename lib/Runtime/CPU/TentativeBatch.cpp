#include "CPU/TentativeBatch.h"
#include "CPU/Planner.h"
#include "CPU/SingleLaunch.h"
#include "sluice/Runtime/Tentative.h"

using namespace sluice::rt;

bool TentativeBatch::admits(const sluice_kernel &K) {
  return Reduction::admits(K) && K.Flags & SLUICE_KERNEL_TAKES_ANY_DATA;
}

uint32_t TentativeBatch::run(const sluice_batch &Batch,
                             const std::vector<const LaunchGeometry *> &Shapes,
                             uint32_t NumCertain) {
  Region = Batch.Region;
  double Work = 0;
  bool IsSerial = false;
  for (const LaunchGeometry *S : Shapes) {
    Work += S->Work;
    IsSerial |= S->Ordering[outerDimOf(S->Domain)] != Order::Free;
  }
  NumThreads = Region->Tile[0] ? availableThreads() : threadsFor(Work);
  // One job in order would keep all the others on its thread.
  if ((IsSerial && NumThreads > 1 && !Region->Unroll) ||
      !Saved.prepare(Shapes, NumCertain))
    return 0;

  Jobs.clear();
  Geometries.clear();
  Reductions.assign(Batch.NumJobs, std::nullopt);
  Saved.addJobs(Jobs, Geometries, Batch.Jobs[0].Step);
  NumSavers = Jobs.size();
  for (uint32_t J = 0; J != Batch.NumJobs; ++J) {
    const sluice_job &Job = Batch.Jobs[J];
    Jobs.push_back(Job.Kernel->NumAccumulators
                       ? Reductions[J].emplace(Job, *Shapes[J]).job()
                       : Job);
    Geometries.push_back(Shapes[J]);
  }
  NoneDone.resize(Jobs.size());

  std::optional<Plan> Found =
      makePlan({Region, 0, Jobs.data(), uint32_t(Jobs.size()), 0},
               Geometries.data(), caches(), NumThreads);
  if (!Found || (Found->Depth < LeastDepth && !Region->Unroll))
    return 0;
  Found->run(Jobs.data(), NoneDone.data());
  return Found->Depth;
}

void TentativeBatch::copyResults(uint32_t Job, int64_t *Results) const {
  if (const std::optional<Reduction> &Own = Reductions[Job])
    Own->copyResults(Results);
}

void TentativeBatch::goBackTo(uint32_t NumJobs) noexcept {
  Saved.restore();
  // An array may take its values from an accumulator, as in a running sum.
  for (std::optional<Reduction> &Each : Reductions)
    if (Each)
      Each->restart();
  const sluice_job *Again = Jobs.data() + NumSavers;
  const LaunchGeometry *const *Shapes = Geometries.data() + NumSavers;
  std::optional<Plan> Found;
  try {
    Found =
        makePlan({Region, 0, Again, NumJobs, 0}, Shapes, caches(), NumThreads);
  } catch (const std::bad_alloc &) {
    Found.reset();
  }
  if (Found)
    return Found->run(Again, NoneDone.data());
  for (uint32_t J = 0; J != NumJobs; ++J)
    Again[J].Kernel->Run(Again[J].Args, &Shapes[J]->Domain, nullptr);
}
