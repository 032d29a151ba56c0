// The automatic choice between the CPU and a GPU.
//
// Starting a GPU is dear. So a region begins on the CPU, which is timed. Once
// the savings would pay for the start, the GPU is started while the CPU goes
// on, or waits if it is far slower. A program that has run for long risks that
// sooner. The region then moves, and comes back if the GPU is slower.

#ifndef SLUICE_LIB_RUNTIME_DEVICES_CHOICE_H
#define SLUICE_LIB_RUNTIME_DEVICES_CHOICE_H

#include "Devices/Savings.h"
#include "Devices/Starter.h"
#include "Regions.h"

namespace sluice::rt {

class DeviceChooser {
public:
  /// A program that spends less in its regions does not even load the module.
  static constexpr double PatienceInSeconds = 0.02;

  /// Whether K has code for a GPU that may be there.
  static bool hasChoice(const sluice_kernel &K);

  /// The CPU is about to run the batch. Starts the GPU if the time loop is too
  /// long for any CPU.
  void foresee(const RegionState &Region, const sluice_batch &Batch) noexcept;
  /// The CPU has run a part of the batch, by which the whole would fare like
  /// this. Starts the GPU if that would pay.
  void preview(RegionState &Region, const sluice_batch &Batch,
               const CpuSample &Sample) noexcept;
  /// The CPU has run the batch. May set Region.Chosen.
  void observe(RegionState &Region, const sluice_batch &Batch,
               const CpuSample &Sample) noexcept;
  /// The chosen GPU has got the batch, and has kept the thread waiting this
  /// long since the last. May set Region.Chosen back.
  void review(RegionState &Region, const sluice_batch &Batch, double Seconds);

  /// Whether a slice of this launch should be timed before the rest is placed.
  bool wantsTrial(uint64_t KernelId, double Work);
  /// The CPU would take this long for the one job of the batch, which cannot
  /// wait. Sets Region.Chosen if that alone pays for a GPU.
  void placeAlone(RegionState &Region, const sluice_batch &Batch,
                  double Seconds) noexcept;

  bool hasTimed(const RegionState &Region) const {
    return Histories.count(Region.Id);
  }
  /// Whether the region may move after its next batch, which a long batch would
  /// put off.
  bool isUnsure(const RegionState &Region) const;
  /// Whether so much work, with the time since the last batch, would take a
  /// notable part of a GPU's start. The host's probes run cones in that time.
  bool takesLong(const RegionState &Region, double Work) const;
  /// The operations after which a batch should end, even within a step.
  double mostWorkOf(const RegionState &Region) const;

  /// The host has taken all data back, so a GPU would have to fetch it anew.
  void noteSync() { PaidForTransferInSeconds = 0; }

private:
  /// What this thread has seen of a region.
  struct History {
    double CpuSeconds = 0, CpuWork = 0;
    /// Of the last batch: the time of an operation, and when it ended.
    double PaceInSeconds = 0, EndInSeconds = 0;
    Savings Saved;
    /// Since the move: how much longer the GPU has taken than the CPU would,
    /// and how much the move itself may account for.
    double LossInSeconds = 0, AllowanceInSeconds = 0;
    /// Of the greatest launch, when the GPU turned out slower.
    double RejectedForWork = 0;
    bool AwaitsStart = false, IsPromising = false;
  };

  /// Whether a GPU is worth starting, or using if it has started.
  bool pays(double Saving, const Savings &Saved, const sluice_cost &Cost,
            double CpuSeconds) const;
  /// Returns whether the start is over.
  bool start(DeviceId Id, bool Waits);
  void move(RegionState &Region, DeviceId Id, const sluice_batch &Batch,
            double TransferInSeconds);

  double CpuSeconds = 0, PaidForTransferInSeconds = 0;
  /// Of all regions, as far as it is above 0 in each.
  double AllRegretInSeconds = 0;
  /// By the region's Id.
  std::map<uint64_t, History> Histories;
  /// By the kernel's Id: the work of a trial that has kept it on the CPU.
  std::map<uint64_t, double> Tried;
  WantedCode Seen;
};

} // namespace sluice::rt

#endif
