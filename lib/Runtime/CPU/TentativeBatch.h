// Runs jobs, reductions among them, in skewed tiles before it is known how many
// of them the program wants. It keeps each job's results, and can go back to
// the state after any job.

#ifndef SLUICE_LIB_RUNTIME_CPU_TENTATIVEBATCH_H
#define SLUICE_LIB_RUNTIME_CPU_TENTATIVEBATCH_H

#include "CPU/Progress.h"
#include "CPU/Reduction.h"
#include "CPU/SavedCells.h"

namespace sluice::rt {

class TentativeBatch {
public:
  /// Fewer steps in a tile do not pay for the copy of the cells.
  static constexpr uint32_t LeastDepth = 3;

  /// Whether a launch is harmless on any data, and has the same bits in tiles.
  static bool admits(const sluice_kernel &K);

  /// The first NumCertain jobs are never taken back. Returns how many steps
  /// shared a tile; or 0, having done nothing, if tiles would not gain. The
  /// jobs' arguments and geometries must last for as long as goBackTo may come.
  /// The geometries have been through Reduction::order. It throws
  /// std::bad_alloc only before it has had an effect.
  uint32_t run(const sluice_batch &Batch,
               const std::vector<const LaunchGeometry *> &Shapes,
               uint32_t NumCertain);
  void copyResults(uint32_t Job, int64_t *Results) const;
  /// Leaves memory as if only the first NumJobs had run.
  void goBackTo(uint32_t NumJobs) noexcept;

private:
  SavedCells Saved;
  /// The jobs that save cells come first. Without accumulators, as tiles want.
  std::vector<sluice_job> Jobs;
  std::vector<const LaunchGeometry *> Geometries;
  std::vector<Progress> NoneDone;
  uint32_t NumSavers = 0;
  /// For each job of the batch.
  std::vector<std::optional<Reduction>> Reductions;
  const sluice_region *Region = nullptr;
  unsigned NumThreads = 1;
};

} // namespace sluice::rt

#endif
