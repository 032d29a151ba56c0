#include "Liveness.h"

using namespace sluice;
using namespace sluice::spd;

static bool isSureStore(uint32_t Flags) {
  return Flags & SLUICE_ACCESS_WRITES && !(Flags & SLUICE_ACCESS_CONDITIONAL);
}

/// Whether Cells is a part of the same array as Store, and inside it.
static bool covers(const rt::Footprint &Store, const rt::Footprint &Cells) {
  if (!isSureStore(Store.Flags) || rt::isTable(Store) ||
      Store.SizeInBytes != Cells.SizeInBytes ||
      !std::equal(Store.View.Stride, std::end(Store.View.Stride),
                  Cells.View.Stride))
    return false;
  int64_t First = rt::addressOf(Cells.View, Cells.Box.Lo);
  std::optional<rt::Point> At = rt::cellAt(Store, First);
  if (!At || rt::addressOf(Store.View, *At) != First)
    return false;
  for (unsigned D = 0; D < NumDims; ++D)
    if (Cells.Box.Hi[D] - Cells.Box.Lo[D] > Store.Box.Hi[D] - (*At)[D])
      return false;
  return true;
}

static bool isDead(const rt::Footprint &Cells, const sluice_batch &Batch,
                   uint32_t Next) {
  for (; Next < Batch.NumJobs; ++Next) {
    const sluice_job &Job = Batch.Jobs[Next];
    bool IsCovered = false;
    for (uint32_t I = 0; I < Job.NumFootprints; ++I) {
      const rt::Footprint &F = Job.Footprints[I];
      if ((!rt::writes(F) || rt::isTable(F)) && rt::meet(F, Cells))
        return false;
      IsCovered = IsCovered || covers(F, Cells);
    }
    if (IsCovered)
      return true;
  }
  return false;
}

void spd::dropDeadStores(Cascade &C, const sluice_batch &Batch, uint32_t Next) {
  for (HostBuffer &B : C.Buffers) {
    std::vector<HostBuffer::Use> Live;
    Box Written;
    for (const HostBuffer::Use &U : B.Writes) {
      if (U.Cells.empty())
        continue;
      if (auto Cells = rt::footprintOf(B.View, runtimeBox(U.Cells),
                                       B.ElementSizeInBytes);
          Cells && isDead(*Cells, Batch, Next))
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
  Box Largest;
  std::vector<Box> Read;
  for (const Launch &L : C.Launches) {
    for (const Launch::Access &A : L.Accesses)
      if (A.Buffer == Buffer && !(A.Flags & SLUICE_ACCESS_WRITES))
        Read.push_back(A.Cells);
    for (const Launch::Access &A : L.Accesses)
      if (A.Buffer == Buffer && isSureStore(A.Flags) &&
          A.Cells.volume() > Largest.volume() &&
          std::all_of(Read.begin(), Read.end(), [&](const Box &Cells) {
            return Cells.intersected(A.Cells).empty();
          }))
        Largest = A.Cells;
  }
  return Largest;
}

std::vector<Box> spd::without(Box All, const Box &Hole) {
  std::vector<Box> Parts;
  rt::forEachSlab(
      runtimeBox(All), runtimeBox(All.intersected(Hole)),
      [&](const rt::Box &Slab) { Parts.push_back(frameBox(Slab)); });
  return Parts;
}
