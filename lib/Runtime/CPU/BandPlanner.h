// Finds the part of each job that one thread can run by skewed tiles.
//
// A piece keeps only iterations whose predecessors all lie in the pieces of the
// same band, or have run already. So bands are independent, and nothing in them
// waits for what is left over. Each piece then gets the least skew that puts
// every iteration in the same tile as its predecessors or a later one.
//
//   job 3      ..######....######..      # the pieces of two bands
//   job 2      .########..########.      . left over: the seam between them,
//   job 1      ####################        and here a periodic edge

#ifndef SLUICE_LIB_RUNTIME_CPU_BANDPLANNER_H
#define SLUICE_LIB_RUNTIME_CPU_BANDPLANNER_H

#include "CPU/Graph.h"

namespace sluice::rt {

using Lengths = std::array<int64_t, NumDims>;
using AxisSet = std::array<bool, NumDims>;

/// Some iterations of a job. Position + Skew decides their tile.
struct Piece {
  uint32_t Job;
  Box Positions;
  Lengths Skew = {};
};

constexpr int64_t FarAway = int64_t(1) << 61;
constexpr Box Everywhere = {{-FarAway, -FarAway, -FarAway},
                            {FarAway, FarAway, FarAway}};

/// The positions of P that lie in a tile.
inline Box partIn(const Box &Tile, const Piece &P) {
  Box Part;
  for (unsigned A = 0; A != NumDims; ++A) {
    Part.Lo[A] = std::max(Tile.Lo[A] - P.Skew[A], P.Positions.Lo[A]);
    Part.Hi[A] = std::min(Tile.Hi[A] - P.Skew[A], P.Positions.Hi[A]);
  }
  return Part;
}

/// The positions within To that depend on some of From.
Box dependents(const Meeting &M, Box From, const Box &To);

class BandPlanner {
public:
  /// Pending is in job order, and all that comes before it has run. Only Axes
  /// are cut and skewed. Grid is where most of the work lies.
  BandPlanner(const Graph &G, const std::vector<Piece> &Pending,
              const Box &Grid, AxisSet Axes, const Box &Band = Everywhere);

  /// What the band keeps of the next pending piece; perhaps nothing.
  const Piece &next();

private:
  template <typename Function> void forEachSource(uint32_t Job, Function Visit);
  void cutOut(Box &Kept, const Box &Unwanted) const;
  void shrink(Piece &P);
  bool keepsOrder(const Piece &P, const Box &Whole) const;
  void skew(Piece &P);

  const Graph &G;
  const std::vector<Piece> &Pending;
  AxisSet Axes;
  Box Band;
  /// A dependence that points further back, as a periodic edge does, would skew
  /// the next job by most of the grid. It is cut off instead.
  Lengths LongestLag;
  std::vector<Piece> Kept;
  /// For each job from the first pending one on, its first piece.
  std::vector<uint32_t> FirstPiece;
};

} // namespace sluice::rt

#endif
