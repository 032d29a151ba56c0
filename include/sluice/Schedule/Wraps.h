// Periodic edges, for a target that sees the grid as a torus. Its host sends
// each side's cells beyond the other side too, so a far cell is a neighbour:
//
//   i >= 1 ? a[i - 1] : a[i + n - 1]   ->   i >= 1 ? a[i - 1] : a[i - 1]
//   a[0][j] = a[n - 2][j]              ->   a[i][j] = a[i - 2][j]
//
// These are guesses. The host checks each against the real addresses.

#ifndef SLUICE_SCHEDULE_WRAPS_H
#define SLUICE_SCHEDULE_WRAPS_H

#include "sluice/Stream/IR.h"

namespace sluice::schedule {

/// In a window, a load is replaced by one of the same cell, give or take whole
/// periods.
struct Wrap {
  unsigned Stream = 0, NewStream = 0;
  stream::Tap From = {}, To = {};
  stream::Window Where;
};

struct Unwrapped {
  stream::Kernel Body;
  /// If a stream and a tap has any, they cover all its uses.
  std::vector<Wrap> Wraps;
  std::array<bool, stream::NumDims> Periodic = {};
};

/// Of a region's call over the whole grid. The body's nodes have new numbers.
Unwrapped unwrapIndices(const stream::Module &M, const stream::Call &C);

/// The parts of a boundary nest, each also with the loads that its stores need
/// from the opposite face of a grid of this rank.
std::vector<stream::Boundary> joinFaces(const stream::Module &M,
                                        const stream::Call &C, unsigned Rank);

} // namespace sluice::schedule

#endif
