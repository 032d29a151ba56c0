// Runs a large nest through the phases of its image.

#ifndef SLUICE_LIB_RUNTIME_BACKENDS_GPU_PHASES_H
#define SLUICE_LIB_RUNTIME_BACKENDS_GPU_PHASES_H

#include "Memory.h"
#include "Programs.h"
#include "sluice/Runtime/GPUPhases.h"
#include <functional>

namespace sluice::gpu {

/// How the phases would run a job.
class PhasedRun {
public:
  /// Any is one of the kernel's phases.
  PhasedRun(const Routine &Any, const sluice_job &Job);

  /// Whether they are right for the job, and faster than its other entries.
  bool paysOff() const;
  /// The part of their time that more threads would not shorten.
  double serialSeconds() const;
  size_t scratchInBytes() const;

  /// Starts a phase with this many blocks. Its own words follow the kernel's.
  using Starter =
      std::function<void(Phase, int64_t Blocks, const int64_t *OwnWords)>;
  /// Waits, and reads the first results.
  using Reader = std::function<void(std::vector<int64_t> &Results)>;
  /// Leaves the accumulators' results in the job.
  void run(DeviceAddress Scratch, const Starter &Start,
           const Reader &Read) const;

private:
  void planColumns();
  /// Of columns.
  double numBlocks() const {
    return double(WaveTiles[0]) * WaveTiles[1] * WaveTiles[2];
  }
  int64_t numWaves() const;
  int64_t windowFrom(int64_t FirstTile) const;
  /// Sets the addresses among the words, and returns the end of the last array.
  DeviceAddress layOut(DeviceAddress Scratch, int64_t *Words) const;

  const sluice_job &Job;
  const sluice_box Box;
  const PhasePlan &Plan;
  const bool HasWaves, HasColumns;
  /// The tiles of waves or of columns in each dimension.
  int64_t WaveTiles[SLUICE_DIMS] = {};
  /// As in ColumnTileWord.
  int64_t Planes = 0, Lead = 0;
  int64_t NumTiles = 0;
};

} // namespace sluice::gpu

#endif
