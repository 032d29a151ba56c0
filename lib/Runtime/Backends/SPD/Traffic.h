// Which cells a cascade need not move. In Laplace, each step overwrites the
// interior of `out` before it reads it. So no trip needs its old cells, and
// only the last gives the new ones.

#ifndef SLUICE_RUNTIME_BACKENDS_SPD_TRAFFIC_H
#define SLUICE_RUNTIME_BACKENDS_SPD_TRAFFIC_H

#include "Cascade.h"

namespace sluice::spd {

/// Forgets the stores that the jobs from Next on overwrite before they read
/// them. Those jobs run whatever happens, if need be on the CPU.
void dropDeadStores(Cascade &C, const sluice_batch &Batch, uint32_t Next);

/// A box around the cells that are read.
Box cellsNeeded(const HostBuffer &B);

/// The largest box that a launch stores before any reads it.
Box overwrittenFirst(const Cascade &C, unsigned Buffer);

/// Boxes that share no cell, and have those of All that are not in Hole.
std::vector<Box> without(Box All, const Box &Hole);

} // namespace sluice::spd

#endif
