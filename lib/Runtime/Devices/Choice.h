// The automatic choice between the CPU and a GPU.
//
// Starting a GPU is dear. So a region begins on the CPU and adds up what a GPU
// would have saved, transfers deducted. If its time loop says how long it will
// go on, that gives what a GPU is yet to save. If not, the future is taken to
// be as long as the past, which bounds the loss against knowing it by the cost
// of moving. Once the saving would pay for the start, the GPU is started while
// the CPU goes on, or waits if it is far slower. A program that has run for
// long risks that sooner. The region then moves, and comes back if the GPU is
// slower.

#ifndef SLUICE_LIB_RUNTIME_DEVICES_CHOICE_H
#define SLUICE_LIB_RUNTIME_DEVICES_CHOICE_H

#include "Devices/Starter.h"
#include "Regions.h"

namespace sluice::rt {

class DeviceChooser {
public:
  /// Whether K has code for a GPU that may be there.
  static bool hasChoice(const sluice_kernel &K);

  /// The CPU is about to run the batch. Starts the GPU if the time loop is too
  /// long for any CPU.
  void foresee(const RegionState &Region, const sluice_batch &Batch) noexcept;
  /// The CPU has run the batch in this time. May set Region.Chosen.
  void observe(RegionState &Region, const sluice_batch &Batch,
               double Seconds) noexcept;
  /// The chosen GPU has got the batch, and has kept the thread waiting this
  /// long since the last. May set Region.Chosen back.
  void review(RegionState &Region, const sluice_batch &Batch, double Seconds);

  /// Whether the region's first batch is yet to be timed, or its GPU is about
  /// to be ready. A long batch would then put off the move.
  bool isWaiting(const RegionState &Region) const;

  /// The host has taken all data back, so a GPU would have to fetch it anew.
  void noteSync() { PaidForTransferInSeconds = 0; }

private:
  /// What this thread has seen of a region.
  struct History {
    double CpuSeconds = 0, CpuWork = 0;
    /// Of the running time loop: its steps left at the first batch and the
    /// last, that batch's step, the regret before it, and what a GPU would have
    /// saved in it if it had held the data from the start.
    bool IsCounted = false;
    uint64_t FirstLeft = 0, LastLeft = 0, LastStep = 0;
    double EarlierRegret = 0, GainInSeconds = 0, FirstTransferInSeconds = 0;
    /// Since the move: how much longer the GPU has taken than the CPU would,
    /// and how much the move itself may account for.
    double LossInSeconds = 0, AllowanceInSeconds = 0;
    /// Of the greatest launch, when the GPU turned out slower.
    double RejectedForWork = 0;
    bool AwaitsStart = false;
  };

  /// What moving now would save, apart from the start.
  double savingOf(RegionState &Region, History &Own, const sluice_batch &Batch,
                  double Seconds, const sluice_cost &Cost);
  void consider(RegionState &Region, const sluice_batch &Batch, double Seconds);

  double CpuSeconds = 0, PaidForTransferInSeconds = 0;
  /// By the region's Id.
  std::map<uint64_t, History> Histories;
  WantedCode Seen;
};

} // namespace sluice::rt

#endif
