// A pipeline laid out on a work-group.
//
// A work-group is a tile. It marches along the outermost dimension, one row or
// plane in each tick, with a barrier between ticks. A version that a later tick
// reads is kept in a ring of rows or planes in local memory. Live-in versions
// are read where they lie, as a pass never writes there.

#ifndef SLUICE_LIB_EMIT_WORKGROUPS_TILES_H
#define SLUICE_LIB_EMIT_WORKGROUPS_TILES_H

#include "sluice/Emit/WorkGroups.h"

namespace sluice::emit {

struct TileShape {
  /// Cells in a row, which is a work-item each; and rows of cells and of
  /// work-items. Below rank 3 there is one row.
  int Width = 1, Height = 1, Rows = 1;
};

struct Tiling {
  Tiling(schedule::Pipeline Graph, TileShape Shape);

  /// The writes of a stage that have the same offset, which one iteration
  /// serves.
  struct Part {
    unsigned Stage = 0;
    std::vector<schedule::Write> Writes;
    std::vector<schedule::Read> Reads;
    std::vector<bool> Needed;
    /// The cells that a result needs of it.
    schedule::Reach Halo;
    /// It defines row or plane X - Lag in tick X.
    int Lag = 0;
    /// Whether a tile in the interior needs it.
    bool RunsInside = false;

    const stream::Tap &offset() const { return Writes.front().Offset; }
    /// From its cell to the one that R reads.
    stream::Tap distanceOf(const schedule::Read &R) const;
  };

  bool hasRows() const { return P.Rank == stream::NumDims; }
  /// The ticks since a version's cell at this distance from Reader's appeared.
  int ageOf(schedule::VersionId V, const Part &Reader,
            const stream::Tap &Distance) const;
  /// Whether the step after the last overwrites it before any read.
  bool isOverwrittenNext(unsigned Buffer) const;
  unsigned localInBytes() const;
  /// The share of a tile's cells that it owns; 0 if there are none.
  double efficiency() const;

  schedule::Pipeline P;
  TileShape Shape;
  unsigned March;
  std::vector<Part> Parts;
  /// For each version: its part's lag; the rows or planes of its ring, if it
  /// has one; and whether a tile in the interior reads it.
  std::vector<int> Lags, Slots;
  std::vector<bool> IsReadInside;
  /// Cells of a tile before those that it owns, and those.
  stream::Tap Margin = {}, Owned = {};
  /// A tile that owns [Begin, End) runs the ticks from Begin + FirstTick to
  /// End + LastTick.
  int FirstTick = 0, LastTick = 0;

private:
  void findParts();
  void assignLags();
};

/// The cascade worth having for the module's region.
llvm::Expected<Tiling> chooseTiling(const TargetContext &Context,
                                    const stream::Module &M,
                                    llvm::StringRef Target);

/// Adds a Pipeline function with its plan. M is the module as it was given.
void printCascade(Dialect D, Program &Into, const Tiling &T,
                  const stream::Module &M);

} // namespace sluice::emit

#endif
