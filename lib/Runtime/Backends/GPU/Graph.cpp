// Each launch joins the lane in which it could start first. It waits for the
// launch before it there, and for the last one that it conflicts with in each
// other lane, unless that follows from the rest.

#include "Graph.h"
#include <algorithm>
#include <array>

using namespace sluice::gpu;

static constexpr size_t NumLanes = 4;
/// Of waiting for another lane, in launches.
static constexpr size_t CrossingCost = 2;

std::vector<Predecessors> sluice::gpu::orderLaunches(
    size_t Count, const std::function<bool(size_t, size_t)> &Conflict) {
  // A launch of each lane, counted from 1, or 0 for none.
  using Launches = std::array<size_t, NumLanes>;
  struct Placed {
    size_t Lane = 0, End = 0;
    /// The last of each lane that have ended once it has.
    Launches Behind = {};
  };
  std::vector<Placed> All(Count + 1);
  std::vector<Predecessors> Result(Count);
  Launches Tails = {};
  for (size_t Next = 1; Next <= Count; ++Next) {
    Launches Needed = {};
    for (size_t Earlier = Next - 1; Earlier; --Earlier)
      if (size_t &Last = Needed[All[Earlier].Lane];
          !Last && Conflict(Earlier - 1, Next - 1))
        Last = Earlier;

    Placed &New = All[Next] = {0, SIZE_MAX};
    for (size_t Lane = 0; Lane != NumLanes; ++Lane) {
      const Placed &Tail = All[Tails[Lane]];
      size_t Start = Tail.End;
      for (size_t Other = 0; Other != NumLanes; ++Other)
        if (Needed[Other] > Tail.Behind[Other])
          Start = std::max(Start, All[Needed[Other]].End + CrossingCost);
      if (Start + 1 < New.End)
        New = {Lane, Start + 1};
    }

    Needed[New.Lane] = Tails[New.Lane];
    std::sort(Needed.rbegin(), Needed.rend());
    for (size_t Earlier : Needed) {
      if (Earlier <= New.Behind[All[Earlier].Lane])
        continue;
      Result[Next - 1].push_back(Earlier - 1);
      for (size_t Lane = 0; Lane != NumLanes; ++Lane)
        New.Behind[Lane] =
            std::max(New.Behind[Lane], All[Earlier].Behind[Lane]);
    }
    New.Behind[New.Lane] = Tails[New.Lane] = Next;
  }
  return Result;
}
