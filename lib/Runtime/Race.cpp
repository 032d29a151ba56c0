#include "Race.h"
#include <algorithm>

using namespace sluice::rt;

/// In operations: a lap that a clock can time; and a step whose data is in the
/// caches, so that a shallow cascade costs little.
constexpr double ShortestLap = 1e7, SmallStep = 2.5e7;
/// The seconds for an operation that an original is expected to take.
constexpr double UsualPace = 1e-10;
/// The steps after which large kernels are first judged. So many share a trip
/// through memory well enough, and outweigh the page faults of the first.
constexpr double TrialSteps = 4;
/// Kernels keep or regain the lead unless the originals are this much faster.
constexpr double Margin = 1.05;
/// The leader runs this many times as long as the first challenge may lose.
/// Each challenge makes the wait for the next, and the kernels' laps, longer.
constexpr double Patience = 25, Growth = 4;

bool Race::hasSmallSteps() const { return StepWork <= SmallStep; }

double Race::lapLength(Side Who) const {
  if (Who == Originals)
    return std::max(ShortestLap, StepWork);
  return std::max(ShortestLap, 2 * StepWork) *
         (Leader == Originals ? std::pow(Growth, NumChallenges) : 1);
}

bool Race::approach(const void *Nest, bool IsDoubtful) {
  HasDoubts |= IsDoubtful;
  if (auto [Seen, IsNew] = LastSeen.try_emplace(Nest, AllWork); !IsNew) {
    StepWork = std::max(StepWork, AllWork - Seen->second);
    Seen->second = AllWork;
    First = First ? First : Nest;
  }
  if (HasDoubts && !NumChallenges && !NumLaps && !hasSmallSteps())
    return Nest == First && LapWork >= TrialSteps * StepWork;
  // Otherwise a lap lasts until the queue runs anyway.
  bool IsUrgent = isChallenged() ||
                  (!NumChallenges && hasSmallSteps() && NumLaps < FirstLaps);
  return IsUrgent && Nest == First && LapWork >= lapLength(Running);
}

bool Race::isChallengeDue(double NowInSeconds) const {
  // The first laps pay for page faults and plans.
  const bool IsOnTrial = !NumChallenges && !hasSmallSteps();
  if (IsOnTrial ? AllWork < TrialSteps * StepWork
                : NumLaps < FirstLaps - !hasSmallSteps())
    return false;
  Side Other = Leader == Kernels ? Originals : Kernels;
  double Loss = NumChallenges
                    ? std::max(Pace[Other] - Pace[Leader], Pace[Leader] / 4)
                    : UsualPace - Pace[Leader];
  return NowInSeconds - ChallengedInSeconds >=
         Loss * lapLength(Other) * Patience *
             std::pow(Growth, std::max(1U, NumChallenges) - 1);
}

void Race::endLap(double NowInSeconds) {
  double Last = (NowInSeconds - LapStartInSeconds) / LapWork;
  if (isChallenged()) {
    Pace[Running] = Last;
    Running = Leader =
        Pace[Originals] * Margin < Pace[Kernels] ? Originals : Kernels;
    NumLaps = 0;
    ++NumChallenges;
    ChallengedInSeconds = NowInSeconds;
  } else {
    Pace[Leader] = NumLaps++ ? std::min(Pace[Leader], Last) : Last;
    if (isChallengeDue(NowInSeconds))
      Running = Leader == Kernels ? Originals : Kernels;
  }
  LapStartInSeconds = NowInSeconds;
  LapWork = 0;
}

Race::Side Race::enter(double Work, bool IsQueueEmpty, double NowInSeconds) {
  if (AllWork == 0)
    ChallengedInSeconds = LapStartInSeconds = NowInSeconds;
  // A challenger that has taken as long as the leader's whole lap has lost.
  double Length = lapLength(Running);
  bool HasLost = isChallenged() && NowInSeconds - LapStartInSeconds >
                                       Margin * Pace[Leader] * Length;
  if (First && IsQueueEmpty && LapWork > 0 && (LapWork >= Length || HasLost))
    endLap(NowInSeconds);
  AllWork += Work;
  LapWork += Work;
  return Running;
}
