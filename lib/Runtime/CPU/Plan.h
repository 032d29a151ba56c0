// An order for all iterations of a batch. It depends only on the geometries of
// the jobs, so a time loop can use it again and again.

#ifndef SLUICE_LIB_RUNTIME_CPU_PLAN_H
#define SLUICE_LIB_RUNTIME_CPU_PLAN_H

#include "CPU/BandPlanner.h"

namespace sluice::rt {

/// What one thread does: tile after tile, and in each tile piece after piece.
struct Task {
  std::vector<Piece> Pieces;
  /// 0 leaves an axis whole.
  Lengths Tile = {};
  /// Tiles follow each other along this axis first.
  unsigned StreamAxis = 0;
  /// If more than 1, the task is alone in its phase, and that many threads take
  /// neighbouring strips along the next axis. Each stays a tile behind the
  /// last.
  unsigned NumStaggered = 1;
};

struct Plan {
  /// For each job.
  std::vector<Placement> Placements;
  /// Phases run in order, and the tasks of one at the same time.
  std::vector<std::vector<Task>> Phases;
  /// The most time steps that share a tile.
  uint32_t Depth = 1;

  /// Done has the iterations of each job that have run already.
  void run(const sluice_job *Jobs, const Progress *Done) const;
};

} // namespace sluice::rt

#endif
