#include "Devices/Savings.h"
#include <algorithm>
#include <utility>

using namespace sluice::rt;

double Savings::likelyStepsLeft(const CpuSample &Sample) const {
  constexpr uint64_t UsualSteps = 32;
  if (IsCounted)
    return Sample.Hints.Left;
  if (!Sample.Step)
    return 0;
  return std::min(Sample.Hints.AtMost,
                  EarlierSteps
                      ? EarlierSteps - std::min(EarlierSteps, Sample.Step)
                      : UsualSteps);
}

double Savings::add(const CpuSample &Sample, const sluice_cost &Cost,
                    double &PaidInSeconds, double &RegretInSeconds) {
  const double Transfer = std::max(0.0, Cost.TransferInSeconds - PaidInSeconds),
               OnGpu = Cost.RunInSeconds + Transfer;
  PaidInSeconds += Transfer;

  // A count that stands still is left over from another loop.
  const uint64_t Left = Sample.Hints.Left;
  const bool IsNewEntry = Sample.Entry != Last.Entry;
  const bool WasCounted = IsCounted;
  IsCounted = Left != StepHints::Unknown &&
              (Left != Last.Hints.Left ||
               (IsCounted && !IsNewEntry && Sample.Step == Last.Step));
  const bool IsNewLoop =
      IsNewEntry || Left > Last.Hints.Left || IsCounted != WasCounted;
  if (IsNewEntry)
    EarlierSteps = std::exchange(Steps, 0);
  Steps = Sample.Step ? Sample.Step : Steps + Sample.NumSteps;
  if (IsNewLoop)
    EarlierRegret = std::max(0.0, RegretInSeconds);
  if (IsNewLoop || Last.isCold() || Sample.Step < Last.Step) {
    FirstStep = Sample.Step - std::min(Sample.Step, Sample.NumSteps);
    FirstLeft = Left + Sample.NumSteps;
    GainInSeconds = FirstTransferInSeconds = 0;
  }
  Last = Sample;

  // A long run of losses must not hide that the work has changed.
  RegretInSeconds =
      std::max(-PaidInSeconds, RegretInSeconds + Sample.WarmSeconds - OnGpu);
  GainInSeconds += Sample.WarmSeconds - OnGpu;
  if (!Sample.EndsInSync)
    FirstTransferInSeconds =
        std::min(FirstTransferInSeconds + Transfer, PaidInSeconds);
  // Older code counts a step only if launches wait.
  const double StepsSeen =
      Sample.Step == 1 && Sample.IsMidStep
          ? 0.5
          : std::max({Sample.NumSteps, Sample.Step - FirstStep,
                      IsCounted ? FirstLeft - Left : 0});
  const double Coming = (GainInSeconds + FirstTransferInSeconds) / StepsSeen *
                            likelyStepsLeft(Sample) -
                        PaidInSeconds;
  // The loop may run again as often as it has.
  return IsCounted ? EarlierRegret + Coming : std::max(RegretInSeconds, Coming);
}
