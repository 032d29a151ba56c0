// Lays the launches of a batch over one grid, so that iterations which share
// data lie close together. The greatest launch gives the axes. A boundary
// column is turned to run along its axis, a point source is moved to its cell,
// and a flat copy is cut into rows.
//
// Any placement is right, because dependences are worked out afterwards. A poor
// one only ends the cascade.

#ifndef SLUICE_LIB_RUNTIME_CPU_PLACEMENT_H
#define SLUICE_LIB_RUNTIME_CPU_PLACEMENT_H

#include "CPU/Progress.h"
#include "Memory/LaunchGeometry.h"

namespace sluice::rt {

/// From positions on the grid to a kernel's counters.
struct Placement {
  /// Counter DimOf[a] is the position on axis a, less Shift[a].
  std::array<unsigned, NumDims> DimOf = {0, 1, 2};
  Point Shift = {};
  /// Or, if Pitch is not all 0, the one counter is the sum of
  /// Pitch[a] * (position - Shift[a]), where that lies in the domain.
  Point Pitch = {};
  /// Of the geometry.
  int64_t SlabLength = 0, Gap = 1;

  /// Runs the job's iterations that lie in a non-empty box of the grid, but
  /// for those that are done.
  void run(const sluice_job &Job, const Box &Positions,
           const Progress &Done) const;
};

/// A geometry as seen on the grid.
struct PlacedLaunch {
  Placement Where;
  Box Domain;
  double Work;
  std::vector<Footprint> Footprints;
  Orders Ordering;
};

/// One result for each geometry.
std::vector<PlacedLaunch>
placeLaunches(const std::vector<const LaunchGeometry *> &Geometries);

} // namespace sluice::rt

#endif
