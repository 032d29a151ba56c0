#include "CPU/SingleLaunch.h"
#include "CPU/Machine.h"
#include "CPU/SharedSums.h"
#include "Process.h"
#include <alloca.h>
#include <atomic>
#include <cstdlib>
#include <memory>
#include <string_view>

using namespace sluice::rt;

constexpr double WorkForOneThread = 100000;

unsigned sluice::rt::threadsWorthIt(double Work) {
  return std::clamp(Work / WorkForOneThread, 1.0, 65536.0);
}

/// A team takes a millisecond or two to start, and OpenMP does even to say that
/// it has just one thread. That must not show beside the work so far. If the
/// environment asks for one, only omp_set_num_threads could make it worth it.
static double workBeforeThreads() {
  const char *Asked = std::getenv("OMP_NUM_THREADS");
  return Asked && std::string_view(Asked) == "1" ? 1e10 : 5e8;
}

bool sluice::rt::earnThreads(double Work) {
  static std::atomic<double> WorkSoFar;
  const double Needed = once<workBeforeThreads>(), Before = WorkSoFar;
  return Before >= Needed || (WorkSoFar = Before + Work) >= Needed;
}

unsigned sluice::rt::threadsFor(double Work) {
  unsigned Worthwhile = threadsWorthIt(Work);
  if (Worthwhile == 1 || !earnThreads(Work))
    return 1;
  return std::min(Worthwhile, availableThreads());
}

Split sluice::rt::splitFreely(const Box &Whole, const Orders &Ordering,
                              int64_t Wanted) {
  Split Best;
  int64_t BestExtent = 1;
  for (unsigned D = 0; D != NumDims && BestExtent < 4 * Wanted; ++D) {
    constexpr int64_t ShortestRow = 64;
    int64_t Extent = extentOf(Whole, D) / (D == InnerDim ? ShortestRow : 1);
    if (Ordering[D] == Order::Free && Extent > BestExtent) {
      Best = {D, std::min(Extent, Wanted)};
      BestExtent = Extent;
    }
  }
  return Best;
}

/// The parts depend on the domain alone, so the result is the same on any
/// number of threads. They follow each other in source order, because even a
/// minimum must find the first of two equal zeros.
static void runFold(const sluice_job &Job, const LaunchGeometry &S) {
  constexpr int64_t MaxParts = 256, MaxWords = 2048;
  const sluice_kernel &K = *Job.Kernel;
  int64_t *Results = Job.Args + ArgumentLayout(K).Accumulators;
  unsigned Dim = outerDimOf(S.Domain), Words = K.NumAccumulators;
  int64_t NumParts =
      std::min({int64_t(std::min<double>(MaxParts, S.Work / WorkForOneThread)),
                extentOf(S.Domain, Dim), MaxWords / Words});
  unsigned NumThreads = threadsFor(S.Work);
  if (runSharedSums(Job, S, NumThreads, Results))
    return;
  if (NumParts <= 1 || S.Ordering[Dim] != Order::Free ||
      (NumThreads == 1 && !(K.Flags & SLUICE_KERNEL_FIXED_TREE)))
    return runKernel(Job, S.Domain, Results);

  // The stack may be small, but a lack of memory must not change the tree.
  constexpr int64_t FewWords = 256;
  int64_t AllWords = NumParts * Words;
  std::unique_ptr<int64_t[]> Heap(
      AllWords > FewWords ? new (std::nothrow) int64_t[AllWords] : nullptr);
  int64_t *Partials =
      Heap ? Heap.get()
           : static_cast<int64_t *>(alloca(AllWords * sizeof(int64_t)));
  runTasks(NumParts, NumThreads, [&](unsigned Part) {
    Box Iterations = partOf(S.Domain, Dim, Part, NumParts);
    std::copy_n(K.Identities, Words, Partials + Part * Words);
    runKernel(Job, Iterations, Partials + Part * Words);
  });
  for (int64_t Part = 0; Part != NumParts; ++Part)
    K.Combine(Results, Partials + Part * Words);
}

void sluice::rt::runOnThreads(const sluice_job &Job, const LaunchGeometry &S,
                              const Box &Iterations, const Progress &Done) {
  Split Parts = splitFreely(
      Iterations, S.Ordering,
      threadsFor(S.Work * (volumeOf(Iterations) / volumeOf(S.Domain))));
  runTasks(Parts.NumParts, Parts.NumParts, [&](unsigned Part) {
    runRest(Job, S.SlabLength, S.Gap,
            partOf(Iterations, Parts.Dim, Part, Parts.NumParts), Done);
  });
}

void sluice::rt::runSingleLaunch(const sluice_job &Job, const LaunchGeometry &S,
                                 const Progress &Done) {
  if (Job.Kernel->NumAccumulators)
    return runFold(Job, S);
  runOnThreads(Job, S, S.Domain, Done);
}
