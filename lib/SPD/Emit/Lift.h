// Makes a boundary nest a nest over the grid, whose domain is one cell thick:
//
//   for (j) { u[0][j] = u[1][j];      ->   part 0:  u[i][j] = u[i + 1][j]
//             u[n][j] = edge[j]; }         part 1:  u[i][j] = edge[i][j]
//
// The parts may run one after the other, as no store of a stream kernel reaches
// a load. The host finds where each lies, and sets its attribute bit there.

#ifndef SLUICE_LIB_SPD_EMIT_LIFT_H
#define SLUICE_LIB_SPD_EMIT_LIFT_H

#include "sluice/SPD/Interface.h"
#include "sluice/Stream/IR.h"

namespace sluice::spd {

struct Lifted {
  /// The original's streams, and then one for each array of the grid.
  stream::Kernel Kernel;
  std::vector<unsigned> Arrays;
  Placement Where;
};

/// One for each part of the call; none if a result needs two parts. Arrays
/// outside the grid lie elsewhere for each part, so R gets copies of them.
std::vector<Lifted> lift(const stream::Kernel &K, const stream::Call &C,
                         unsigned Rank, stream::Region &R);

} // namespace sluice::spd

#endif
