// The driver has not been started yet, so the rates are those of a modest
// data-centre GPU.

#include "Estimate.h"
#include "Cascader.h"

using namespace sluice;
using namespace sluice::gpu;
using namespace sluice::rt;

static constexpr double BusBytesPerSecond = 20e9, BytesPerSecond = 1e12;
static constexpr double OperationsPerSecond = 4e12;
/// What the host spends on a job, and on waiting for its result.
static constexpr double JobSeconds = 8e-6, ResultSeconds = 15e-6;

double gpu::serialIterations(const sluice_job &Job, bool Inspects) {
  unsigned Dims = parallelDims(Job, Inspects);
  double Iterations = 1;
  for (unsigned D = 0; D < NumDims; ++D)
    Iterations *= Dims >> D & 1 ? 1 : extentOf(domainOf(Job.Args), D);
  return Iterations;
}

double gpu::longestSecondsOf(const sluice_job &Job) {
  // Of a laptop's GPU in double precision, and of one of its threads.
  constexpr double SlowOperationsPerSecond = 2e10, OperationSeconds = 50e-9;
  const sluice_kernel &K = *Job.Kernel;
  EntryKind Kind = entriesOf(*findImage(K.Images, K.NumImages)).front().Kind;
  double Iteration = K.Work * OperationSeconds;
  if (Kind == EntryKind::OrderedFold)
    Iteration /= 16; // A whole block computes the terms.
  else
    Iteration += K.NumAccesses * InOrderSeconds;
  // An inspection may find that iterations meet.
  double Serial = Kind == EntryKind::Parallel
                      ? 1
                      : serialIterations(Job, /*Inspects=*/false);
  return workOf(K, domainOf(Job.Args)) / SlowOperationsPerSecond +
         Serial * Iteration;
}

/// The part of a job's time that more threads would not shorten.
static double serialSecondsOf(const sluice_job &Job,
                              const sluice_image &Image) {
  std::vector<Entry> Entries = entriesOf(Image);
  EntryKind Kind = Entries.front().Kind;
  if (Kind == EntryKind::Parallel || Kind == EntryKind::Grid)
    return 0;
  if (isPhase(Entries.back().Kind))
    if (PhasedRun Run({static_cast<const char *>(Image.Data), Entries.back()},
                      Job);
        Run.paysOff())
      return Run.serialSeconds();
  if (Kind == EntryKind::OrderedFold)
    return volumeOf(domainOf(Job.Args)) * FoldSeconds;
  return serialIterations(Job, Kind == EntryKind::Claim) * InOrderSeconds;
}

bool gpu::isFasterOnCpu(const sluice_job &Job, size_t ResidentInBytes) {
  // Of one core. And a short nest is not worth ending a batch for.
  constexpr double CpuOperationsPerSecond = 2e9, LeastGainInSeconds = 5e-3;
  const sluice_kernel &K = *Job.Kernel;
  if (!(K.Flags & (SLUICE_KERNEL_ORDERED | SLUICE_KERNEL_ORDERED_FOLD)))
    return false;
  double Bytes = ResidentInBytes;
  for (Range Hull : hullsOfSources(Job))
    Bytes += Hull.size();
  return serialSecondsOf(Job, *findImage(K.Images, K.NumImages)) >
         workOf(K, domainOf(Job.Args)) / CpuOperationsPerSecond +
             2 * Bytes / BusBytesPerSecond + LeastGainInSeconds;
}

bool gpu::estimate(const sluice_batch &Batch, sluice_cost &Cost) {
  RangeSet Reached, Written;
  double Seconds = 0, HostSeconds = 0;
  for (const sluice_job *Job = Batch.Jobs; Job != Batch.Jobs + Batch.NumJobs;
       ++Job) {
    const sluice_kernel &K = *Job->Kernel;
    const sluice_image *Image = findImage(K.Images, K.NumImages);
    if (!Image || Job->Flags & (SLUICE_JOB_FLUSHES_SUBNORMALS |
                                SLUICE_JOB_OTHER_ROUNDING))
      return false;
    HostSeconds += JobSeconds + (K.NumAccumulators ? ResultSeconds : 0);
    double Bytes = 0;
    for (Range Hull : hullsOfSources(*Job)) {
      Reached.add(Hull);
      Bytes += trafficOf(*Job, Hull);
    }
    for (uint32_t I = 0; I < Job->NumFootprints; ++I)
      if (Job->Footprints[I].Flags & SLUICE_ACCESS_WRITES)
        Written.add({Job->Footprints[I].First, Job->Footprints[I].End});
    Seconds += std::max(Bytes / BytesPerSecond,
                        workOf(K, domainOf(Job->Args)) / OperationsPerSecond) +
               serialSecondsOf(*Job, *Image);
  }
  double Moved = 0;
  for (const RangeSet *Set : {&Reached, &Written})
    for (Range R : Set->all())
      Moved += R.size();
  uint64_t Steps = Batch.Jobs[Batch.NumJobs - 1].Step - Batch.Jobs[0].Step + 1;
  // The CPU's batches stay this short while a GPU may be chosen.
  constexpr uint32_t StepsInTrial = 8;
  if (uint32_t Depth = cascadeDepthOf(*Batch.Region);
      Depth > 2 && Steps >= std::min(Depth, StepsInTrial))
    Seconds /= Depth / 2.0;
  Cost.TransferInSeconds = Moved / BusBytesPerSecond;
  Cost.RunInSeconds = Seconds + HostSeconds;
  return true;
}
