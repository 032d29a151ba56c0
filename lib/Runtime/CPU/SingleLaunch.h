// Runs one launch from start to end, on several threads if it is worth it.

#ifndef SLUICE_LIB_RUNTIME_CPU_SINGLELAUNCH_H
#define SLUICE_LIB_RUNTIME_CPU_SINGLELAUNCH_H

#include "CPU/Progress.h"
#include "Memory/LaunchGeometry.h"
#include "Profile.h"

namespace sluice::rt {

/// How many threads this many operations keep busy for longer than it takes to
/// start them.
unsigned threadsWorthIt(double Work);
/// Those of them that there are. Little work does not start any.
unsigned threadsFor(double Work);
/// Counts Work, and returns whether enough has been done to start threads.
bool earnThreads(double Work);

/// A box cut along one dimension into parts that may run at the same time.
struct Split {
  unsigned Dim = 0;
  int64_t NumParts = 1;
};

/// Prefers an outer dimension, unless its parts would be too uneven.
Split splitFreely(const Box &Whole, const Orders &Ordering, int64_t Wanted);

/// A kernel without accumulators that takes K's place in a job, with other
/// code.
inline sluice_kernel kernelThatRuns(decltype(sluice_kernel::Run) Run,
                                    const sluice_kernel &K) {
  sluice_kernel Other = {};
  Other.Work = K.Work;
  Other.NumAccesses = K.NumAccesses;
  Other.Run = Run;
  return Other;
}

/// Runs a non-empty box of a job without accumulators, but for what is done.
/// SlabLength and Gap are those of its geometry.
inline void runRest(const sluice_job &Job, int64_t SlabLength, int64_t Gap,
                    const Box &Iterations, const Progress &Done) {
  Done.forEachLeft(Iterations, [&](Box Part) {
    if (!SlabLength)
      return runKernel(Job, Part, nullptr);
    const int64_t First = domainOf(Job.Args).Lo[InnerDim],
                  Lo = (Part.Lo[0] + Part.Lo[1]) * SlabLength,
                  Hi = Part.Hi[0] * Part.Hi[1] * SlabLength,
                  AtOnce = Gap == 1 ? Hi - Lo : 1;
    for (int64_t I = Lo; I != Hi; I += AtOnce)
      runKernel(Job,
                {{0, 0, First + I * Gap}, {1, 1, First + I * Gap + AtOnce}},
                nullptr);
  });
}

/// The same, on several threads if it is worth it.
void runOnThreads(const sluice_job &Job, const LaunchGeometry &S,
                  const Box &Iterations, const Progress &Done);

/// Leaves the accumulators' results in the job. It does not throw.
void runSingleLaunch(const sluice_job &Job, const LaunchGeometry &S,
                     const Progress &Done);

} // namespace sluice::rt

#endif
