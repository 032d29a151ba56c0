#include "CPU/Scheduler.h"
#include "CPU/FusedSteps.h"
#include "CPU/Isa.h"
#include "CPU/LeanJobs.h"
#include "CPU/Planner.h"
#include "CPU/Reduction.h"
#include "CPU/SingleLaunch.h"
#include "Devices/Services.h"
#include "OutOfMemory.h"
#include <utility>

using namespace sluice::rt;

uint32_t CpuScheduler::depthFor(const sluice_batch &Step) {
  // Rotations of 2, 3 and 4 buffers repeat within it, so batches share a plan.
  constexpr uint32_t DefaultDepth = 48;
  if (Step.Region->Unroll)
    return Step.Region->Unroll;
  uint32_t Depth = unlessOutOfMemory([&] { return fusedDepth(Step); });
  return Depth ? Depth : DefaultDepth;
}

static double totalWork(const LaunchGeometry *const *Geometries,
                        uint32_t Count) {
  double Work = 0;
  for (uint32_t J = 0; J != Count; ++J)
    Work += Geometries[J]->Work;
  return Work;
}

static unsigned threadsInPlan(const sluice_region &Region, double Work) {
  return Region.Tile[0] ? availableThreads() : threadsFor(Work);
}

const Plan *CpuScheduler::planFor(const sluice_batch &Batch,
                                  const LaunchGeometry *const *Geometries,
                                  unsigned NumThreads) {
  Key.clear();
  for (uint32_t J = 0; J != Batch.NumJobs; ++J) {
    bool StartsStep = J && Batch.Jobs[J].Step != Batch.Jobs[J - 1].Step;
    Key.push_back(Geometries[J]->Id << 1 | StartsStep);
  }
  Key.insert(Key.end(), {Batch.RegionId, NumThreads});

  auto Known = std::find_if(Plans.begin(), Plans.end(),
                            [&](const KnownPlan &P) { return P.Key == Key; });
  if (Known != Plans.end()) {
    Plans.splice(Plans.begin(), Plans, Known);
  } else {
    constexpr size_t Capacity = 16;
    if (Plans.size() == Capacity)
      Plans.pop_back();
    Plans.push_front({Key, std::nullopt, /*IsPutOff=*/true});
    if (paysOnlyIfReused(Batch, Geometries))
      return nullptr;
  }
  if (std::exchange(Plans.front().IsPutOff, false))
    Plans.front().Value = makePlan(Batch, Geometries, caches(), NumThreads);
  return Plans.front().Value ? &*Plans.front().Value : nullptr;
}

static void runPlan(const Plan &Found, const sluice_job *Jobs,
                    const Progress *Done) {
  Found.run(Jobs, Done);
  services().Count("unroll", Found.Depth, SLUICE_COUNT_MAX);
}

bool CpuScheduler::runWithReduction(sluice_batch Batch,
                                    const LaunchGeometry *const *Geometries,
                                    const Progress *Done) {
  // Its order limits the tiles of all the jobs. After a long cascade, a trip of
  // its own costs less than that.
  constexpr double LeastShare = 0.1, LeastWork = 1e5;
  const uint32_t Last = Batch.NumJobs - 1;
  const sluice_job &Job = Batch.Jobs[Last];
  const double Own = Geometries[Last]->Work,
               Work = totalWork(Geometries, Batch.NumJobs);
  if (!Last || !Reduction::admits(*Job.Kernel) || Own < LeastShare * Work ||
      (Own < LeastWork && !isTuned(*Batch.Region)))
    return false;
  std::vector<const LaunchGeometry *> Shapes(Geometries,
                                             Geometries + Batch.NumJobs);
  // Within the caches, a sum loses more by starting anew in each tile.
  if (2 * bytesReachedBy(Shapes) < caches().L3InBytes &&
      !isTuned(*Batch.Region))
    return false;
  LaunchGeometry Ordered = *Geometries[Last];
  Reduction::order(*Job.Kernel, Ordered);
  const unsigned NumThreads = threadsInPlan(*Batch.Region, Work);
  if (NumThreads > 1 &&
      Ordered.Ordering[outerDimOf(Ordered.Domain)] != Order::Free)
    return false;

  Reduction Sum(Job, Ordered);
  std::vector<sluice_job> Jobs(Batch.Jobs, Batch.Jobs + Batch.NumJobs);
  Jobs.back() = Sum.job();
  Shapes.back() = &Ordered;
  Batch.Jobs = Jobs.data();
  const Plan *Found = planFor(Batch, Shapes.data(), NumThreads);
  if (!Found)
    return false;
  runPlan(*Found, Batch.Jobs, Done);
  Sum.copyResults(Job.Args + ArgumentLayout(*Job.Kernel).Accumulators);
  services().Count("tiled_reductions", 1, SLUICE_COUNT_SUM);
  return true;
}

void CpuScheduler::runJobs(const sluice_batch &Batch,
                           const LaunchGeometry *const *Geometries,
                           const Progress *Done) {
  sluice_batch Tiled = Batch;
  if (Batch.Jobs[Batch.NumJobs - 1].Kernel->NumAccumulators) {
    if (unlessOutOfMemory(
            [&] { return runWithReduction(Batch, Geometries, Done); }))
      return;
    --Tiled.NumJobs;
  }
  const Plan *Found = nullptr;
  if (Tiled.NumJobs)
    Found = unlessOutOfMemory([&] {
      return planFor(
          Tiled, Geometries,
          threadsInPlan(*Batch.Region, totalWork(Geometries, Tiled.NumJobs)));
    });
  if (Found)
    runPlan(*Found, Batch.Jobs, Done);
  for (uint32_t J = Found ? Tiled.NumJobs : 0; J != Batch.NumJobs; ++J)
    runSingleLaunch(Batch.Jobs[J], *Geometries[J], Done[J]);
}

void CpuScheduler::runTiled(const sluice_batch &Batch,
                            const LaunchGeometry *const *Geometries,
                            const Progress *Done) {
  LeanJobs Lean;
  sluice_batch Chosen = Batch;
  if (const sluice_job *Jobs =
          unlessOutOfMemory([&] { return Lean.choose(Batch); }))
    Chosen.Jobs = Jobs;
  runJobs(Chosen, Geometries, Done);

  uint32_t Lanes = 1;
  for (uint32_t J = 0; J != Batch.NumJobs; ++J)
    Lanes = std::max(Lanes, lanesOf(*Batch.Jobs[J].Kernel));
  services().Count("vector_length", Lanes, SLUICE_COUNT_MAX);
}

void CpuScheduler::run(const sluice_batch &Batch,
                       const LaunchGeometry *const *Geometries,
                       const Progress *Done) {
  uint32_t FirstUntouched = Batch.NumJobs;
  while (FirstUntouched && !Done[FirstUntouched - 1].hasBegun())
    --FirstUntouched;
  auto PipelineStartsAt = [&](uint32_t Job) {
    return Job >= FirstUntouched && Batch.Region->NumCalls &&
           Batch.Jobs[Job].Kernel == Batch.Region->Calls[0].Kernel &&
           unlessOutOfMemory([&] { return startsFusedSteps(Batch, Job); });
  };
  for (uint32_t First = 0, End; First != Batch.NumJobs; First = End) {
    End = First;
    if (PipelineStartsAt(First))
      End += unlessOutOfMemory([&] { return runFusedSteps(Batch, First); });
    if (End != First)
      continue;
    do
      ++End;
    while (End != Batch.NumJobs && !PipelineStartsAt(End));
    runTiled({Batch.Region, Batch.RegionId, Batch.Jobs + First, End - First, 0},
             Geometries + First, Done + First);
  }
}
