// What a GPU would save a region, judged by its batches on the CPU.
//
// The regret is what it would have saved so far, transfers deducted. If the
// time loop says how long it will go on, that gives what is yet to be saved. If
// not, the loop is taken to run a few dozen steps more, or as long as it did
// last time. The future is always taken to be as long as the past, which bounds
// the loss against knowing it by the cost of moving.

#ifndef SLUICE_LIB_RUNTIME_DEVICES_SAVINGS_H
#define SLUICE_LIB_RUNTIME_DEVICES_SAVINGS_H

#include "Horizon.h"
#include "sluice/Runtime/Backend.h"

namespace sluice::rt {

/// A batch on the CPU, and where it lies in the program.
struct CpuSample {
  /// Its time, and that without what only a first run takes, such as page
  /// faults.
  double Seconds = 0, WarmSeconds = 0;
  /// Differs for each entry into a region.
  uint64_t Entry = 0;
  /// Of that entry, counted from 1: the step of the last job, and how many the
  /// batch has. The first is 0 outside a time loop, and after it.
  uint64_t Step = 0, NumSteps = 1;
  /// Whether more launches of that step are likely.
  bool IsMidStep = false;
  /// Whether the host then takes all data back.
  bool EndsInSync = false;
  StepHints Hints;

  bool isCold() const { return 4 * WarmSeconds < 3 * Seconds; }
};

class Savings {
public:
  /// Returns what moving now would save, apart from the start. Paid is the time
  /// of the transfers that the regret has been charged since the last sync.
  double add(const CpuSample &Sample, const sluice_cost &Cost,
             double &PaidInSeconds, double &RegretInSeconds);

  /// Whether the time loop has said how long it will go on.
  bool isCounted() const { return IsCounted; }

private:
  double likelyStepsLeft(const CpuSample &Sample) const;

  CpuSample Last;
  bool IsCounted = false;
  /// The steps of this entry, and of the one before; 0 if there was none.
  uint64_t Steps = 0, EarlierSteps = 0;
  /// Since this step, which had so many left: what a GPU would have saved, of
  /// which it would have spent this much only once. And the regret of earlier
  /// loops.
  uint64_t FirstStep = 0, FirstLeft = 0;
  double GainInSeconds = 0, FirstTransferInSeconds = 0, EarlierRegret = 0;
};

} // namespace sluice::rt

#endif
