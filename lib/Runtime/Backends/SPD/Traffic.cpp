#include "Traffic.h"
#include "Geometry/Liveness.h"

using namespace sluice;
using namespace sluice::spd;

void spd::dropDeadStores(Cascade &C, const sluice_batch &Batch, uint32_t Next) {
  for (HostBuffer &B : C.Buffers) {
    std::vector<HostBuffer::Use> Live;
    Box Written;
    for (const HostBuffer::Use &U : B.Writes) {
      if (U.Cells.empty())
        continue;
      if (auto Cells = rt::footprintOf(B.View, runtimeBox(U.Cells),
                                       B.ElementSizeInBytes);
          Cells && rt::isDead(*Cells, Batch, Next))
        continue;
      Live.push_back(U);
      Written = Written.joined(U.Cells);
    }
    B.Writes = std::move(Live);
    B.Written = runtimeBox(Written);
  }
}

Box spd::cellsNeeded(const HostBuffer &B) {
  Box All;
  for (const HostBuffer::Use &U : B.Reads)
    All = All.joined(U.Cells);
  return All;
}

Box spd::overwrittenFirst(const Cascade &C, unsigned Buffer) {
  rt::DeadOnEntry Dead;
  // A launch's loads come before its stores.
  for (const Launch &L : C.Launches)
    for (bool Stores : {false, true})
      for (const Launch::Access &A : L.Accesses)
        if (A.Buffer == Buffer &&
            Stores == bool(A.Flags & SLUICE_ACCESS_WRITES))
          Dead.add(runtimeBox(A.Cells), A.Flags);
  return frameBox(Dead.cells());
}

std::vector<Box> spd::without(Box All, const Box &Hole) {
  std::vector<Box> Parts;
  rt::forEachSlab(
      runtimeBox(All), runtimeBox(All.intersected(Hole)),
      [&](const rt::Box &Slab) { Parts.push_back(frameBox(Slab)); });
  return Parts;
}
