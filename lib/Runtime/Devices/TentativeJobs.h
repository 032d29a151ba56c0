// Runs jobs, reductions among them, on a device before it is known how many of
// them the program wants. It is to such a device what TentativeBatch is to the
// CPU.

#ifndef SLUICE_LIB_RUNTIME_DEVICES_TENTATIVEJOBS_H
#define SLUICE_LIB_RUNTIME_DEVICES_TENTATIVEJOBS_H

#include "CPU/SavedCells.h"
#include "Devices/Connection.h"

namespace sluice::rt {

class TentativeJobs {
public:
  /// Whether the device runs ahead, and a launch is harmless on any data.
  static bool admits(DeviceId Id, const sluice_kernel &K);

  /// The first NumCertain jobs are never taken back. Returns false if it has
  /// had no effect. What the jobs point to must last for as long as goBackTo
  /// may come.
  bool run(Connection &Link, DeviceId Id, const sluice_batch &Batch,
           const std::vector<const LaunchGeometry *> &Shapes,
           uint32_t NumCertain);
  void copyResults(uint32_t Job, int64_t *Results) const;
  /// Leaves memory as if only the first NumJobs had run.
  void goBackTo(uint32_t NumJobs) noexcept;

private:
  SavedCells Saved;
  Connection *On = nullptr;
  DeviceId Device = Cpu;
  sluice_batch All = {};
  std::vector<sluice_job> Jobs;
  /// For each job, its arguments as they came, and a copy for its results.
  std::vector<const int64_t *> Given;
  std::vector<std::vector<int64_t>> Args;
};

} // namespace sluice::rt

#endif
