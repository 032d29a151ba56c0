// Chooses the depth, tiles and bands of a cascade from the machine's caches.

#ifndef SLUICE_LIB_RUNTIME_CPU_TILING_H
#define SLUICE_LIB_RUNTIME_CPU_TILING_H

#include "CPU/BandPlanner.h"
#include "CPU/Machine.h"

namespace sluice::rt {

/// A stretch of jobs that could all share one trip through memory.
struct Stretch {
  Box Grid;
  unsigned StreamAxis;
  /// The axes that may be tiled, and those that may be shared among threads.
  AxisSet Tileable, Divisible;
  /// Of the last job against the first.
  Lengths Skew;
  /// All its data, over the cells of Grid.
  double BytesInCell;
  /// Jobs that cover much of the grid.
  uint32_t NumSweeps;
  bool HasRecurrence;
  /// Rows start at the same place in a page, modulo this many cells. A shorter
  /// strip can use only a part of a cache's sets.
  int64_t RowPeriod = 1;
  /// From a cell to the next in its row, in the array where that is furthest.
  int64_t StrideInBytes = 1;
};

struct Tiling {
  /// The cascade is cut into this many trips through memory.
  uint32_t NumTrips = 1;
  /// 0 leaves an axis whole.
  Lengths Tile = {};
  unsigned BandAxis = 0, NumBands = 1;
  /// As in Task.
  unsigned NumStaggered = 1;
  /// The bands of a relay (Relay.h), and the share of all jobs in each group.
  unsigned NumRelayed = 1;
  double ShareOfGroup = 1;
  /// As in Task.
  bool MayHaveWindow = false;
};

/// What each of so many bands may keep there.
double roomInLastCache(const Caches &Sizes, unsigned NumBands);

/// The region's own options, where it has them, override the model.
Tiling chooseTiling(const Stretch &C, const sluice_region &Region,
                    const Caches &Sizes, unsigned NumThreads);

} // namespace sluice::rt

#endif
