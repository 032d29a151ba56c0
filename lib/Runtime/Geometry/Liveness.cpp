#include "Geometry/Liveness.h"

using namespace sluice;
using namespace sluice::rt;

/// Whether Cells is a part of the same array as Store, and inside it.
static bool covers(const Footprint &Store, const Footprint &Cells) {
  if (!isSureStore(Store.Flags) || isTable(Store) ||
      Store.SizeInBytes != Cells.SizeInBytes ||
      !std::equal(Store.View.Stride, std::end(Store.View.Stride),
                  Cells.View.Stride))
    return false;
  int64_t First = addressOf(Cells.View, Cells.Box.Lo);
  std::optional<Point> At = cellAt(Store, First);
  if (!At || addressOf(Store.View, *At) != First)
    return false;
  for (unsigned D = 0; D < NumDims; ++D)
    if (Cells.Box.Hi[D] - Cells.Box.Lo[D] > Store.Box.Hi[D] - (*At)[D])
      return false;
  return true;
}

bool rt::isDead(const Footprint &Cells, const sluice_batch &Batch,
                uint32_t Next) {
  for (; Next < Batch.NumJobs; ++Next) {
    const sluice_job &Job = Batch.Jobs[Next];
    bool IsCovered = false;
    for (uint32_t I = 0; I < Job.NumFootprints; ++I) {
      const Footprint &F = Job.Footprints[I];
      if ((!writes(F) || isTable(F)) && meet(F, Cells))
        return false;
      IsCovered = IsCovered || covers(F, Cells);
    }
    if (IsCovered)
      return true;
  }
  return false;
}

void DeadOnEntry::add(const Box &Cells, uint32_t Flags) {
  if (!(Flags & SLUICE_ACCESS_WRITES))
    Read.push_back(Cells);
  else if (isSureStore(Flags) && volumeOf(Cells) > volumeOf(Largest) &&
           std::all_of(Read.begin(), Read.end(), [&](const Box &Earlier) {
             return isEmpty(intersect(Earlier, Cells));
           }))
    Largest = Cells;
}
