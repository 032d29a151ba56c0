#include "CPU/Plan.h"
#include "CPU/Machine.h"

using namespace sluice::rt;

/// A box around the skewed positions that lie in Within.
static Box usedPartOf(const Task &T, const Box &Within) {
  Box Used = {};
  for (const Piece &P : T.Pieces)
    Used = hull(Used, intersect(shifted(P.Positions, P.Skew), Within));
  return Used;
}

/// A skewed tile depends only on tiles that are no later on any axis. So those
/// on a diagonal are independent.
static void runTask(const Task &T, const Placement *Placements,
                    const sluice_job *Jobs, const Progress *Done) {
  Box Space = {};
  for (const Piece &P : T.Pieces)
    Space = hull(Space, shifted(P.Positions, P.Skew));
  if (isEmpty(Space))
    return;
  Lengths Length, Count;
  for (unsigned A = 0; A != NumDims; ++A) {
    Length[A] = T.Tile[A] ? T.Tile[A] : extentOf(Space, A);
    Count[A] = divideUp(extentOf(Space, A), Length[A]);
  }
  const unsigned Along = T.StreamAxis, Across = (Along + 1) % NumDims,
                 Third = (Along + 2) % NumDims;
  const int64_t NumThreads =
      std::min<int64_t>({T.NumStaggered, Count[Along], Count[Across]});
  const int64_t InStrip = Count[Along] * Count[Third],
                NumTurns = InStrip * divideUp(Count[Across], NumThreads);
  auto TileOf = [&](int64_t Turn, unsigned Thread) {
    Lengths Index;
    Index[Along] = Turn % Count[Along];
    Index[Third] = Turn % InStrip / Count[Along];
    Index[Across] = Turn / InStrip * NumThreads + Thread;
    Box Tile;
    for (unsigned A = 0; A != NumDims; ++A) {
      Tile.Lo[A] = Space.Lo[A] + Index[A] * Length[A];
      Tile.Hi[A] = Tile.Lo[A] + Length[A];
    }
    return Tile;
  };
  auto Run = [&](const Box &Tile) {
    for (const Piece &P : T.Pieces) {
      const __int128 Skew = P.Skew[Along];
      if (P.Positions.Hi[Along] + Skew <= Tile.Lo[Along] ||
          P.Positions.Lo[Along] + Skew >= Tile.Hi[Along])
        continue;
      Box Part = intersect(shifted(Tile, P.Skew, -1), P.Positions);
      if (!isEmpty(Part))
        Placements[P.Job].run(Jobs[P.Job], Part, Done[P.Job]);
    }
  };
  if (NumThreads > 1) {
    for (int64_t Turn = 0; Turn != NumTurns + NumThreads - 1; ++Turn)
      runTasks(NumThreads, NumThreads, [&](unsigned Thread) {
        if (Thread <= Turn && Turn - Thread < NumTurns)
          Run(TileOf(Turn - Thread, Thread));
      });
    return;
  }
  // Jobs of different shapes leave most of their hull empty.
  auto Cut = [&](Box Part, unsigned A, const auto &Visit) {
    const Box Used = usedPartOf(T, Part);
    if (isEmpty(Used))
      return;
    for (Part.Lo[A] += (Used.Lo[A] - Part.Lo[A]) / Length[A] * Length[A];
         Part.Lo[A] < Used.Hi[A]; Part.Lo[A] = Part.Hi[A]) {
      Part.Hi[A] = Part.Lo[A] + Length[A];
      Visit(Part);
    }
  };
  Cut(Space, Across, [&](const Box &Slab) {
    Cut(Slab, Third, [&](const Box &Strip) { Cut(Strip, Along, Run); });
  });
}

void Plan::run(const sluice_job *Jobs, const Progress *Done) const {
  for (const std::vector<Task> &Tasks : Phases)
    runTasks(Tasks.size(), Tasks.size(), [&](unsigned T) {
      runTask(Tasks[T], Placements.data(), Jobs, Done);
    });
}
