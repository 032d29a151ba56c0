// An order for all iterations of a batch. It depends only on the geometries of
// the jobs, so a time loop can use it again and again.

#ifndef SLUICE_LIB_RUNTIME_CPU_PLAN_H
#define SLUICE_LIB_RUNTIME_CPU_PLAN_H

#include "CPU/BandPlanner.h"

namespace sluice::rt {

/// What the runs of a task have shown of its window (WindowChoice.h).
struct WindowRecord {
  bool IsRuledOut = false;
  /// The operations of all runs, and how many of those could have had one.
  double Work = 0;
  uint64_t NumRuns = 0;
  /// The logarithms of its speed over that without it, added up.
  double Lead = 0;
};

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
  /// Whether it may run in a window (Window.h), and the user chose its tile.
  bool MayHaveWindow = false, HasForcedTile = false;
  mutable WindowRecord Record = {};
};

/// A box around the skewed positions.
Box spaceOf(const Task &T);

/// The boxes of one size that make up Whole, in an order that skewed tiles
/// allow. An empty one follows the last.
Box firstIn(Box Whole, const Lengths &Size);
Box nextIn(const Box &Whole, const Lengths &Size, Box Own);

struct Plan {
  /// For each job.
  std::vector<Placement> Placements;
  /// Phases run in order, and the tasks of one at the same time.
  std::vector<std::vector<Task>> Phases;
  /// The most time steps that share a tile.
  uint32_t Depth = 1;
  /// Only if a task has a window: the distinct launches, and that of each job.
  std::vector<PlacedLaunch> Launches;
  std::vector<uint32_t> LaunchOfJob;

  /// Done has the iterations of each job that have run already.
  void run(const sluice_job *Jobs, const Progress *Done) const;
  /// Runs the skewed positions of T that lie in Space, without a window.
  void runTiles(const Task &T, const Box &Space, const sluice_job *Jobs,
                const Progress *Done) const;
};

} // namespace sluice::rt

#endif
