#include "CPU/Scheduler.h"
#include "CPU/Pipeline.h"
#include "CPU/Whole.h"
#include "Services.h"

using namespace sluice::rt;

/// What Action returns, or 0 if it runs out of memory.
template <typename Function>
static uint32_t unlessOutOfMemory(Function Action) {
  try {
    return Action();
  } catch (const std::bad_alloc &) {
    return 0;
  }
}

uint32_t CpuScheduler::depthFor(const sluice_batch &Step) {
  // Rotations of 2, 3 and 4 buffers repeat within it, so batches share a plan.
  constexpr uint32_t DefaultDepth = 48;
  if (Step.Region->Unroll)
    return Step.Region->Unroll;
  uint32_t Depth = unlessOutOfMemory([&] { return pipelineDepth(Step); });
  return Depth ? Depth : DefaultDepth;
}

void CpuScheduler::runTiled(const sluice_batch &Batch,
                            const Shape *const *Shapes) {
  for (uint32_t J = 0; J != Batch.NumJobs; ++J)
    runWhole(Batch.Jobs[J], *Shapes[J]);
}

void CpuScheduler::run(const sluice_batch &Batch, const Shape *const *Shapes) {
  for (uint32_t First = 0; First != Batch.NumJobs;) {
    auto startsHere = [&](uint32_t Job) {
      return Batch.Region->NumCalls &&
             Batch.Jobs[Job].Kernel == Batch.Region->Calls[0].Kernel &&
             unlessOutOfMemory([&] { return startsPipeline(Batch, Job); });
    };
    if (uint32_t Done = startsHere(First) ? unlessOutOfMemory([&] {
          return runPipeline(Batch, First);
        })
                                          : 0) {
      First += Done;
      continue;
    }
    sluice_batch Stretch = Batch;
    Stretch.Jobs += First;
    Stretch.NumJobs = 0;
    uint32_t Lanes = 1;
    do {
      Lanes =
          std::max(Lanes, Stretch.Jobs[Stretch.NumJobs].Kernel->VectorLength);
    } while (First + ++Stretch.NumJobs != Batch.NumJobs &&
             !startsHere(First + Stretch.NumJobs));
    runTiled(Stretch, Shapes + First);
    services().Count("vector_length", Lanes, SLUICE_COUNT_MAX);
    First += Stretch.NumJobs;
  }
}
