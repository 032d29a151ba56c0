#include "Race.h"
#include <algorithm>
#include <ctime>
#include <sys/resource.h>

using namespace sluice::rt;

/// In operations: a lap that a clock can time; and a step whose data is in the
/// caches, so that a shallow cascade costs little.
constexpr double ShortestLap = 1e7, SmallStep = 2.5e7;
/// Of a leader that has settled. The clock is a system call, which slows the
/// code after it too.
constexpr double SteadyLap = 32 * ShortestLap;
/// The seconds for an operation that an original is expected to take.
constexpr double UsualPace = 1e-10;
/// Large kernels are first judged by a single step. If they are at most this
/// much slower, they get a few more, which share a trip through memory.
constexpr double FirstMargin = 1.3, ProbationSteps = 3;
/// Kernels keep or regain the lead unless the originals are this much faster.
constexpr double Margin = 1.05;
/// The first lap does not count if touching new memory has cost it the margin.
constexpr double PageFaultInSeconds = 1e-6;
/// The leader runs this many times as long as the first challenge may lose.
/// Each challenge makes the wait for the next, and the kernels' laps, longer.
constexpr double Patience = 25, Growth = 4;

Race::Usage Race::usageOfThread() {
  timespec Busy = {};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &Busy);
  rusage Counts = {};
  getrusage(RUSAGE_THREAD, &Counts);
  return {Busy.tv_sec + 1e-9 * Busy.tv_nsec, Counts.ru_minflt};
}

bool Race::hasSmallSteps() const { return StepWork <= SmallStep; }

double Race::lapLength(Side Who) const {
  if (Who == Leader && NumLaps >= FirstLaps && SteadyLap > 2 * StepWork)
    return SteadyLap;
  if (Who == Originals || isOnTrial())
    return std::max(ShortestLap, StepWork);
  if (Probation)
    return Probation;
  return std::max(ShortestLap, 2 * StepWork) *
         (Leader == Originals ? std::pow(Growth, NumChallenges - 1) : 1);
}

bool Race::approach(const void *Nest, Doubt Own) {
  Doubts = std::max(Doubts, Own);
  if (auto [Seen, IsNew] = LastSeen.try_emplace(Nest, AllWork); !IsNew) {
    const double Stretch = AllWork - Seen->second;
    StepWork = std::max(StepWork, Stretch);
    HasCascaded |= AllWork - QueuedFrom > 2 * Stretch;
    Seen->second = AllWork;
    First = First ? First : Nest;
  }
  // Otherwise a lap lasts until the queue runs anyway.
  bool IsUrgent = isChallenged() || Probation ||
                  (isOnTrial() && Doubts != Doubt::None) ||
                  (!NumChallenges && Doubts == Doubt::Grave) ||
                  (!NumChallenges && hasSmallSteps() && NumLaps < FirstLaps);
  return IsUrgent && Nest == First && LapWork >= lapLength(Running);
}

bool Race::isChallengeDue(double NowInSeconds) const {
  if (NumLaps < (hasSmallSteps() ? FirstLaps : NumChallenges ? 2 : 1))
    return false;
  Side Other = Leader == Kernels ? Originals : Kernels;
  double Loss = NumChallenges
                    ? std::max(Pace[Other] - Pace[Leader], Pace[Leader] / 4)
                    : UsualPace - Pace[Leader];
  // Without a cascade, kernels and originals mostly wait for the same memory.
  if (!NumChallenges && !hasSmallSteps() && !HasCascaded)
    Loss = std::min(Loss, Pace[Leader] / 10);
  return NowInSeconds - ChallengedInSeconds >=
         Loss * lapLength(Other) * Patience *
             std::pow(Growth, std::max(1U, NumChallenges) - 1);
}

void Race::endLap(Usage Now) {
  const double Seconds = Now.Seconds - LapStart.Seconds,
               Last = Seconds / LapWork;
  if (isChallenged() || Probation) {
    Pace[Running] = Last;
    NumChallenges += isChallenged();
    const double Ratio = Pace[Kernels] / Pace[Originals];
    const bool IsNarrow = isChallenged() && NumChallenges == 1 &&
                          !hasSmallSteps() && Ratio > Margin &&
                          Ratio < FirstMargin;
    Probation = IsNarrow ? ProbationSteps * LapWork : 0;
    Running = Leader = Ratio > Margin && !IsNarrow ? Originals : Kernels;
    NumLaps = 0;
    ChallengedInSeconds = Now.Seconds;
  } else if (HasLapped ||
             (Now.NumPageFaults - LapStart.NumPageFaults) * PageFaultInSeconds <
                 Seconds * (Margin - 1)) {
    // The first laps pay for plans, and for filling the caches. Later ones may
    // differ by their sizes, and the challenger does not get the best of those.
    Pace[Leader] = !NumLaps              ? Last
                   : NumLaps < FirstLaps ? std::min(Pace[Leader], Last)
                                         : (Pace[Leader] + Last) / 2;
    ++NumLaps;
    if (isChallengeDue(Now.Seconds))
      Running = Leader == Kernels ? Originals : Kernels;
  } else {
    ChallengedInSeconds = Now.Seconds;
  }
  HasLapped = true;
  HasCascaded = false;
  LapStart = Now;
  LapWork = 0;
}

Race::Side Race::enter(double Work, bool IsQueueEmpty) {
  if (AllWork == 0) {
    LapStart = Clock();
    ChallengedInSeconds = LapStart.Seconds;
  }
  const double Length = lapLength(Running);
  if (First && IsQueueEmpty && LapWork > 0 &&
      (LapWork >= Length || isChallenged())) {
    // A challenger that has taken as long as the leader's whole lap has lost.
    const Usage Now = Clock();
    if (LapWork >= Length ||
        Now.Seconds - LapStart.Seconds > Margin * Pace[Leader] * Length)
      endLap(Now);
  }
  if (IsQueueEmpty)
    QueuedFrom = AllWork;
  AllWork += Work;
  LapWork += Work;
  return Running;
}
