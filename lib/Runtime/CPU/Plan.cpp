#include "CPU/Plan.h"
#include "CPU/Machine.h"
#include "CPU/WindowChoice.h"
#include "Devices/Connection.h"
#include "Devices/Services.h"
#include <cerrno>

using namespace sluice::rt;

Box sluice::rt::spaceOf(const Task &T) {
  Box Space = {};
  for (const Piece &P : T.Pieces)
    Space = hull(Space, shifted(P.Positions, P.Skew));
  return Space;
}

Box sluice::rt::nextIn(const Box &Whole, const Lengths &Size, Box Own) {
  for (unsigned A = NumDims; A--;) {
    const bool Fits = Own.Hi[A] < Whole.Hi[A];
    Own.Lo[A] = Fits ? Own.Hi[A] : Whole.Lo[A];
    Own.Hi[A] = std::min(Own.Lo[A] + Size[A], Whole.Hi[A]);
    if (Fits)
      return Own;
  }
  return {};
}

Box sluice::rt::firstIn(Box Whole, const Lengths &Size) {
  for (unsigned A = 0; A != NumDims; ++A)
    Whole.Hi[A] = std::min(Whole.Lo[A] + Size[A], Whole.Hi[A]);
  return Whole;
}

/// Visits the parts of Whole that T's tiles make along one axis. Jobs of
/// different shapes leave most of their hull empty, and that is left out.
template <typename Function>
static void forEachCut(const Task &T, const Box &Whole, unsigned Axis,
                       const Function &Visit) {
  Box Used = {};
  for (const Piece &P : T.Pieces)
    Used = hull(Used, intersect(shifted(P.Positions, P.Skew), Whole));
  Lengths Size;
  for (unsigned A = 0; A != NumDims; ++A)
    Size[A] = A == Axis && T.Tile[A] ? T.Tile[A] : extentOf(Used, A);
  for (Box Own = firstIn(Used, Size); !isEmpty(Own);
       Own = nextIn(Used, Size, Own))
    Visit(Own);
}

/// A skewed tile depends only on tiles that are no later on any axis. So those
/// on a diagonal are independent. Returns false if no two threads could run.
template <typename Function>
static bool runStaggered(const Task &T, const Box &Space, const Function &Run) {
  Lengths Length, Count;
  for (unsigned A = 0; A != NumDims; ++A) {
    Length[A] = T.Tile[A] ? T.Tile[A] : extentOf(Space, A);
    Count[A] = divideUp(extentOf(Space, A), Length[A]);
  }
  const unsigned Along = T.StreamAxis, Across = (Along + 1) % NumDims,
                 Third = (Along + 2) % NumDims;
  const int64_t NumThreads =
      std::min<int64_t>({T.NumStaggered, Count[Along], Count[Across]});
  if (NumThreads == 1)
    return false;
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
    return intersect(Tile, Space);
  };
  for (int64_t Turn = 0; Turn != NumTurns + NumThreads - 1; ++Turn)
    runTasks(NumThreads, NumThreads, [&](unsigned Thread) {
      if (Thread <= Turn && Turn - Thread < NumTurns)
        Run(TileOf(Turn - Thread, Thread));
    });
  return true;
}

void Plan::runTiles(const Task &T, const Box &Space, const sluice_job *Jobs,
                    const Progress *Done) const {
  const unsigned Along = T.StreamAxis;
  auto Run = [&](const Box &Tile) {
    for (const Piece &P : T.Pieces) {
      const __int128 Skew = P.Skew[Along];
      if (P.Positions.Hi[Along] + Skew <= Tile.Lo[Along] ||
          P.Positions.Lo[Along] + Skew >= Tile.Hi[Along])
        continue;
      if (const Box Part = partIn(Tile, P); !isEmpty(Part))
        Placements[P.Job].run(Jobs[P.Job], Part, Done[P.Job]);
    }
  };
  if (isEmpty(Space) || runStaggered(T, Space, Run))
    return;
  forEachCut(T, Space, (Along + 1) % NumDims, [&](const Box &Slab) {
    forEachCut(T, Slab, (Along + 2) % NumDims,
               [&](const Box &Strip) { forEachCut(T, Strip, Along, Run); });
  });
}

/// For each task its window, or null. It may be shorter than Tasks.
static std::vector<std::unique_ptr<Window>>
openWindows(const Plan &Whole, const std::vector<Task> &Tasks,
            const sluice_job *Jobs, const Progress *Done) {
  std::vector<std::unique_ptr<Window>> Windows;
  // Which products LLVM moves a negation into depends on the form of the code.
  if (Tasks.empty() || !Tasks.front().MayHaveWindow ||
      floatModeFlags() & SLUICE_JOB_OTHER_ROUNDING)
    return Windows;
  const int Saved = errno;
  try {
    for (const Task &T : Tasks)
      Windows.push_back(openWindow(Whole, T, Tasks.size(), Jobs, Done));
  } catch (const std::bad_alloc &) {
    Windows.clear();
  }
  errno = Saved;
  return Windows;
}

void Plan::run(const sluice_job *Jobs, const Progress *Done) const {
  for (const std::vector<Task> &Tasks : Phases) {
    const auto Windows = openWindows(*this, Tasks, Jobs, Done);
    runTasks(Tasks.size(), Tasks.size(), [&](unsigned T) {
      if (T < Windows.size() && Windows[T])
        runWithWindow(*this, Tasks[T], *Windows[T], Jobs, Done);
      else
        runTiles(Tasks[T], spaceOf(Tasks[T]), Jobs, Done);
    });
    size_t NumFolded = 0;
    for (size_t T = 0; T != Windows.size(); ++T)
      if (Windows[T] && Tasks[T].Record.Lead >= 0)
        NumFolded = std::max(NumFolded, Windows[T]->folded().numFoldedPieces());
    if (NumFolded)
      services().Count("folded_launches", NumFolded, SLUICE_COUNT_SUM);
  }
}
