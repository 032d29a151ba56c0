// Whether a region's large nests are faster as kernels or as their originals.
//
// Kernels gain by sharing trips through memory, so one launch tells nothing.
// The two sides are timed in *laps* of whole steps instead, host code included.
// The side that leads runs nearly all laps. The other gets one whenever the
// time that this is likely to lose is small beside the time so far.

#ifndef SLUICE_LIB_RUNTIME_RACE_H
#define SLUICE_LIB_RUNTIME_RACE_H

#include <array>
#include <cmath>
#include <functional>
#include <unordered_map>

namespace sluice::rt {

class Race {
public:
  enum Side { Kernels, Originals };
  /// Some kinds of kernel sometimes lose. Under any doubt their first step is
  /// timed alone. Under a grave one, all laps are short until the first
  /// challenge.
  enum class Doubt { None, Slight, Grave };

  struct Usage {
    double Seconds = 0;
    long NumPageFaults = 0;
  };
  /// Unlike a wall clock, this leaves out waits and other processes.
  static Usage usageOfThread();

  explicit Race(std::function<Usage()> Clock) : Clock(std::move(Clock)) {}

  /// Comes before each launch. Returns whether the queue should run first, to
  /// end a lap.
  bool approach(const void *Nest, Doubt Own);
  /// The side that runs that launch. A lap ends only if nothing waits.
  Side enter(double Work, bool IsQueueEmpty);
  Side leader() const { return Leader; }
  /// Whether large steps of kernels have yet to be timed.
  bool isOnTrial() const {
    return !NumChallenges && !NumLaps && !hasSmallSteps();
  }

private:
  static constexpr unsigned FirstLaps = 3;

  bool isChallenged() const { return Running != Leader; }
  bool hasSmallSteps() const;
  double lapLength(Side Who) const;
  bool isChallengeDue(double NowInSeconds) const;
  void endLap(Usage Now);

  std::function<Usage()> Clock;
  Side Leader = Kernels, Running = Kernels;
  /// Seconds for an operation: in the leader's recent laps, and in the other
  /// side's last lap.
  std::array<double, 2> Pace = {HUGE_VAL, HUGE_VAL};
  /// The leader's laps since the last challenge, and the challenges so far.
  unsigned NumLaps = 0, NumChallenges = 0;
  Usage LapStart;
  double ChallengedInSeconds = 0, LapWork = 0;

  /// The work so far, and at each nest's last launch. A step is the longest
  /// stretch between two launches of one nest.
  double AllWork = 0, StepWork = 0;
  std::unordered_map<const void *, double> LastSeen;
  /// The first nest that came again, which is taken to begin a step.
  const void *First = nullptr;
  Doubt Doubts = Doubt::None;
  bool HasLapped = false;
  /// The work before the oldest launch that waits; and whether more than two
  /// rounds of any nest have waited in this lap. A step may hold many of those.
  double QueuedFrom = 0;
  bool HasCascaded = false;
  /// If the kernels have narrowly lost a lap in which they could not cascade,
  /// the work of the lap that decides; else 0.
  double Probation = 0;
};

} // namespace sluice::rt

#endif
