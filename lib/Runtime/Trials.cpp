// Times the CPU for the choice of a GPU. A large piece of work that has never
// been timed begins with a slice, as the whole could take longer than the GPU
// needs to start.

#include "CPU/Machine.h"
#include "CPU/SingleLaunch.h"
#include "Session.h"
#include <cerrno>
#include <cmath>
#include <sys/resource.h>

using namespace sluice::rt;

/// In operations. Less takes a few milliseconds at worst.
constexpr double LeastWorkOfTrial = 1e7;
/// Of an early step that is timed alone. Few cascades gain more than this.
constexpr double LeastWorkOfStep = 2e8, GainOfCascade = 3;

static long numPageFaults() {
  rusage Usage = {};
  getrusage(RUSAGE_SELF, &Usage);
  return Usage.ru_minflt;
}

template <typename Function>
static void timeOnCpu(CpuSample &Sample, double Work, Function Run) {
  // On one thread. Several take their faults at once.
  constexpr double FaultSeconds = 2e-6, LeastWarmShare = 0.25;
  const bool CountsFaults = 10 * Work >= LeastWorkOfTrial;
  const long Before = CountsFaults ? numPageFaults() : 0;
  const double Start = nowInSeconds();
  Run();
  Sample.Seconds = nowInSeconds() - Start;
  const long Faults = CountsFaults ? numPageFaults() - Before : 0;
  Sample.WarmSeconds = std::max(LeastWarmShare * Sample.Seconds,
                                Sample.Seconds - Faults * FaultSeconds);
}

/// The time of all the work, from that of a share of it.
static double scaled(double Seconds, double Share) {
  constexpr double ThreadStartSeconds = 1e-3;
  return std::max(0.0, Seconds - ThreadStartSeconds) / Share;
}

bool Session::isTimingDue() {
  constexpr uint32_t StepsOfCascade = 8;
  const uint32_t NumSteps = Waiting.numSteps();
  // A loop may tell its count only from its second step on.
  const bool IsTimedAlone =
      NumSteps == 1 && Waiting.work() >= LeastWorkOfStep &&
      (StepsInRegion == 2 || (StepsInRegion == 3 && Chooser.hasTimed(*Owner)));
  const bool IsLong = NumSteps > 1 && NumSteps < StepsOfCascade &&
                      Waiting.work() >= LeastWorkOfStep &&
                      Chooser.takesLong(*Owner, Waiting.work());
  return (IsTimedAlone || IsLong || NumSteps == StepsOfCascade) &&
         Target == Cpu && isTimed(*Waiting.jobs()->Kernel) &&
         !isTuned(*Owner->Region) && Chooser.isUnsure(*Owner);
}

void Session::runTimed(uint32_t First, uint32_t End) {
  const sluice_batch Batch = waitingBatch(First, End);
  const sluice_job &Last = Batch.Jobs[Batch.NumJobs - 1];
  auto WorkUpTo = [&](uint32_t Job) {
    double Work = 0;
    for (uint32_t J = First; J != Job; ++J)
      Work += Waiting.geometries()[J]->Work;
    return Work;
  };
  CpuSample Sample;
  Sample.Entry = NumEntries;
  Sample.Step = StepsInRegion - std::min(StepsInRegion, Step - Last.Step);
  Sample.NumSteps = Last.Step - Batch.Jobs[0].Step + 1;
  Sample.IsMidStep =
      Last.Step == Step && !IsSyncing && !Last.Kernel->NumAccumulators;
  Sample.EndsInSync = IsSyncing;
  Sample.Hints = stepHints();
  Chooser.foresee(*Owner, Batch);

  // Several steps must stay together, to be timed as a cascade.
  constexpr uint32_t Slices = 8;
  const double Work = WorkUpTo(End);
  uint32_t Cut = First;
  CpuSample Slice = Sample;
  auto Discounted = [&](CpuSample Timed) {
    if (Timed.Step <= 2 && Timed.NumSteps == 1 && Last.Step != Step)
      Timed.WarmSeconds =
          std::min(Timed.WarmSeconds, Timed.Seconds / GainOfCascade);
    return Timed;
  };
  if (Sample.Step && Sample.NumSteps == 1 && Batch.NumJobs >= Slices &&
      Work >= Slices * LeastWorkOfTrial && !Chooser.hasTimed(*Owner)) {
    Cut += Batch.NumJobs / Slices;
    const double Share = WorkUpTo(Cut) / Work;
    earnThreads(Work);
    timeOnCpu(Slice, Work, [&] { runOnCpu(First, Cut); });
    CpuSample Whole = Sample;
    Whole.Seconds = scaled(Slice.Seconds, Share);
    Whole.WarmSeconds = scaled(Slice.WarmSeconds, Share);
    if (2 * Slices * Share >= 1)
      Chooser.preview(*Owner, Batch, Discounted(Whole));
  }
  timeOnCpu(Sample, Work, [&] { runOnCpu(Cut, End); });
  Sample.Seconds += Slice.Seconds;
  Sample.WarmSeconds += Slice.WarmSeconds;
  Chooser.observe(*Owner, Batch, Discounted(Sample));
}

double Session::runSlice(Launch &Rest, unsigned Dim, int64_t Rows) {
  sluice_kernel &K = Rest.Kernel;
  const ArgumentLayout Layout(K);
  std::vector<int64_t> Head(Rest.Args, Rest.Args + Layout.NumWords),
      Tail = Head;
  Head[NumDims + Dim] = Tail[Dim] += Rows;
  const LaunchGeometry &Slice = Geometries.get(K, Head.data(), Rest.Known);
  LaunchGeometry &Others = Geometries.get(K, Tail.data(), Rest.Known);
  if (!Slice.Failure.empty() || !Others.Failure.empty())
    return 0;
  Link.touch(Slice.Footprints.data(), Slice.Footprints.size());
  const double Start = nowInSeconds();
  errno = 0;
  runSingleLaunch(makeJob(K, Head.data(), Slice, 0, Step), Slice, {});
  if (K.Flags & SLUICE_KERNEL_SETS_ERRNO)
    collectErrno();
  Ranges.noteAccesses(Slice);
  std::copy_n(Head.data() + Layout.Accumulators, K.NumAccumulators,
              Rest.Args + Layout.Accumulators);
  Rest.Args[Dim] += Rows;
  Rest.Geometry = &Others;
  return scaled(nowInSeconds() - Start, Slice.Work / Others.Work);
}

bool Session::launchAfterTrial(Launch &L) {
  constexpr int64_t Slices = 32, LeastSlices = 4;
  const sluice_kernel &K = L.Kernel;
  const LaunchGeometry &Whole = *L.Geometry;
  if ((L.Deferred && !K.NumAccumulators) || Whole.Work < LeastWorkOfTrial ||
      !K.Run || L.Runs || K.Flags & SLUICE_KERNEL_FIXED_TREE ||
      !isTimed(L.Region, K) || !Chooser.wantsTrial(Whole.KernelId, Whole.Work))
    return false;
  Expected.end();
  flush();
  if (L.Region.Chosen != Cpu) {
    L.Device = chooseDevice(L);
    return false;
  }
  Owner = &L.Region;
  RunningCode = &Owner->Code;
  const unsigned Dim = outerDimOf(Whole.Domain);
  const int64_t Extent = extentOf(Whole.Domain, Dim),
                Rows = std::max<int64_t>(Extent / Slices, availableThreads());
  if (Whole.Ordering[Dim] == Order::Tangled || LeastSlices * Rows > Extent)
    return false;

  const ArgumentLayout Layout(K);
  std::vector<int64_t> Args(L.Args, L.Args + Layout.NumWords);
  Launch Rest = L;
  Rest.Args = Args.data();
  // From here on the original nest cannot take over.
  try {
    const bool HasThreads = earnThreads(Whole.Work);
    double Seconds = runSlice(Rest, Dim, Rows);
    // Operations do not tell how long page faults take.
    if (!HasThreads && Seconds > DeviceChooser::PatienceInSeconds) {
      earnThreads(HUGE_VAL);
      if (availableThreads() > 1)
        Seconds = runSlice(Rest, Dim, Rows);
    }
    const sluice_job Job =
        makeJob(K, Rest.Args, *Rest.Geometry, floatModeFlags(), Step);
    Chooser.placeAlone(L.Region, {L.Region.Region, L.Region.Id, &Job, 1, 0},
                       Seconds);
    const bool MovesOnce = !L.Deferred && L.Region.Chosen != Cpu;
    Rest.Device = chooseDevice(Rest);
    place(Rest);
    if (MovesOnce)
      L.Region.Chosen = Cpu;
  } catch (const std::bad_alloc &) {
    runWithoutQueue(K, Rest.Args);
  }
  std::copy_n(Rest.Args + Layout.Accumulators, K.NumAccumulators,
              L.Args + Layout.Accumulators);
  return true;
}
