#include "CPU/WindowChoice.h"
#include "CPU/Machine.h"
#include "CPU/Tiling.h"
#include "CPU/WindowRace.h"
#include "Geometry/Arguments.h"
#include "Race.h"
#include "Settings.h"
#include <cmath>

using namespace sluice::rt;

/// In cycles for a vector: what a window saves of an access that is unaligned,
/// shared between rows or in a crowded set; and what a copy costs each way.
constexpr double CostOfAccess = 0.5, CostOfCopy = 1.5;
/// For a cell that goes by itself; and for a row of a piece or of a contact.
constexpr double CostOfCell = 1, CostOfRow = 40;
/// In operations: a run that repays the preparations, and all runs that repay a
/// race.
constexpr double LeastWork = 2e7, WorkBeforeRace = 2e8;
/// The windows take at most this share of the arrays, or what is always
/// allowed.
constexpr double ShareOfArrays = 0.125, AlwaysAllowedInBytes = 1 << 20;

static bool isForced() { return settings().Folds == Folding::Always; }

static bool isDense(const FoldedArray &A) {
  return A.View.Stride[InnerDim] == A.ElementSizeInBytes;
}

/// Whether the rows that it walks at once fill a set of the first cache.
static bool isCrowded(const FoldedShape &S) {
  constexpr int64_t WayInBytes = 4096, FewestWays = 8;
  const sluice_kernel &K = *S.Job->Kernel;
  std::vector<int64_t> Rows;
  for (uint32_t A = 0; A != K.NumAccesses; ++A) {
    const sluice_access &Access = K.Accesses[A];
    Rows.push_back(addressOf(viewOf(S.Job->Args, Access.Stream),
                             Point{Access.Tap[0], Access.Tap[RowDim], 0}));
  }
  std::sort(Rows.begin(), Rows.end());
  Rows.erase(std::unique(Rows.begin(), Rows.end()), Rows.end());
  return std::any_of(Rows.begin(), Rows.end(), [&](int64_t First) {
    return std::count_if(Rows.begin(), Rows.end(), [&](int64_t Other) {
             return (uint64_t(Other) - First) % WayInBytes < LineInBytes;
           }) >= FewestWays;
  });
}

/// In cycles, for each vector of its core.
static double savingOf(const FoldedJobs &All, const FoldedShape &S) {
  const sluice_kernel &K = *S.Job->Kernel;
  const bool IsCrowded = isCrowded(S);
  const auto Store = std::find_if(S.Streams.begin(), S.Streams.end(),
                                  std::mem_fn(&FoldedShape::Stream::IsStored));
  // Its own kernel aligns a store. Among planes, the wait for the rows hides
  // what an odd pitch costs.
  auto IsUnaligned = [&](const sluice_access &Access, int64_t SizeInBytes) {
    if (K.Rank == NumDims || Store == S.Streams.end())
      return Access.Tap[InnerDim] != 0;
    const uint64_t Apart =
        addressOf(viewOf(S.Job->Args, Access.Stream), Access.Tap) -
        uint64_t(addressOf(All.Arrays[Store->Array].View, Store->Stored));
    return Apart % (All.Lanes * SizeInBytes) != 0;
  };
  double Saved = 0;
  for (const FoldedShape::Stream &Each : S.Streams)
    for (uint32_t I = 0; I != K.NumAccesses; ++I) {
      const sluice_access &Access = K.Accesses[I];
      if (Access.Stream != Each.Index)
        continue;
      if (!isDense(All.Arrays[Each.Array]) ||
          Access.Flags == (SLUICE_ACCESS_CONDITIONAL | SLUICE_ACCESS_WRITES))
        Saved += All.Lanes * CostOfAccess;
      else if (IsCrowded ||
               IsUnaligned(Access, All.Arrays[Each.Array].ElementSizeInBytes) ||
               (Access.Tap[RowDim] && S.Code->NumRows > 1))
        Saved += CostOfAccess;
    }
  return Saved;
}

static bool mayGain(const FoldedJobs &All, const Task &T, const Window &W) {
  auto RowsIn = [](const Box &B) {
    return isEmpty(B) ? 0 : volumeOf(B) / extentOf(B, InnerDim);
  };
  std::vector<double> Savings;
  for (const FoldedShape &S : All.Shapes)
    Savings.push_back(S.Code ? savingOf(All, S) : 0);
  // A strip that is narrower than its skew is mostly sides.
  constexpr double MostCopies = 2;
  if (W.copiesOfCell() > MostCopies)
    return false;
  // Less than this for each operation would not repay the race.
  constexpr double LeastGain = 0.025;
  double Gain = 0;
  for (size_t I = 0; I != T.Pieces.size(); ++I) {
    const FoldedShape &S = All.Shapes[All.ShapeOfPiece[I]];
    const Box &Positions = T.Pieces[I].Positions,
              Core = intersect(Positions, S.Core);
    Gain += (Savings[All.ShapeOfPiece[I]] * volumeOf(Core) -
             LeastGain * workOf(*S.Job->Kernel, Positions)) /
                All.Lanes -
            CostOfRow * RowsIn(Core) * W.numStrips(InnerDim);
    for (const FoldedShape::Contact &C : S.Contacts) {
      const Box Cells = dependents(C.Cells, Positions, C.Cells.To);
      Gain -=
          CostOfRow * RowsIn(Cells) +
          (C.Writes ? CostOfCell : CostOfCopy / All.Lanes) * volumeOf(Cells);
    }
  }
  for (const FoldedArray &A : All.Arrays) {
    const double Each = isDense(A) && !A.HasConditionalStores
                            ? CostOfCopy / All.Lanes
                            : CostOfCell;
    Gain -=
        Each * W.copiesOfCell() * (volumeOf(A.Reached) + volumeOf(A.Written));
  }
  return Gain > 0;
}

static double workIn(const Box &Tiles, const Task &T, const sluice_job *Jobs) {
  double Work = 0;
  for (const Piece &P : T.Pieces)
    Work += workOf(*Jobs[P.Job].Kernel, partIn(Tiles, P));
  return Work;
}

/// A plan that runs again and again races ever more rarely.
static bool isRaceDue(const WindowRecord &Record) {
  return !isForced() && !(Record.NumRuns & (Record.NumRuns - 1));
}

static double roomInBytes(const FoldedJobs &All, size_t NumTasks) {
  double Bytes = 0;
  for (const FoldedArray &A : All.Arrays)
    Bytes += volumeOf(A.Reached) * A.ElementSizeInBytes;
  // The tiles are chosen for so much, without the padding of the rows.
  constexpr double Padded = 1.25;
  return std::max(AlwaysAllowedInBytes,
                  std::min(isForced() ? HUGE_VAL : ShareOfArrays * Bytes,
                           Padded * roomInLastCache(caches(), NumTasks)));
}

std::unique_ptr<Window> sluice::rt::openWindow(const Plan &Whole, const Task &T,
                                               size_t NumTasks,
                                               const sluice_job *Jobs,
                                               const Progress *Done) {
  WindowRecord &Record = T.Record;
  if (Record.IsRuledOut || settings().Folds == Folding::Never)
    return nullptr;
  const double Work = workIn(spaceOf(T), T, Jobs);
  if ((Record.Work += Work) < WorkBeforeRace && !isForced())
    return nullptr;
  ++Record.NumRuns;
  if (Record.Lead < 0 && !isRaceDue(Record))
    return nullptr;
  Record.IsRuledOut = true;
  if (Work < LeastWork && !isForced())
    return nullptr;
  std::optional<FoldedJobs> Folded =
      foldJobs(T.Pieces, T.StreamAxis, Jobs, [&](uint32_t J) {
        return &Whole.Launches[Whole.LaunchOfJob[J]];
      });
  if (!Folded)
    return nullptr;
  const double Room = roomInBytes(*Folded, NumTasks);
  auto W = std::make_unique<Window>(Whole, T, std::move(*Folded), Jobs, Done);
  if (!W->fit(Room, caches(), /*KeepsTile=*/T.HasForcedTile) ||
      (!isForced() && !mayGain(W->folded(), T, *W)) ||
      !W->folded().areReadable())
    return nullptr;
  W->allocate();
  Record.IsRuledOut = false;
  return W;
}

namespace {
class TaskTrack final : public WindowTrack {
public:
  TaskTrack(const Plan &Whole, const Task &T, Window &W, const sluice_job *Jobs,
            const Progress *Done)
      : Whole(Whole), T(T), W(W), Jobs(Jobs), Done(Done) {}

  void runInPlace(const Box &Tiles) override {
    Whole.runTiles(T, Tiles, Jobs, Done);
  }
  void startWindow(const Box &Tiles) override { W.start(Tiles); }
  void runWindowUntil(int64_t Position) override { W.runUntil(Position); }
  double workIn(const Box &Tiles) override { return ::workIn(Tiles, T, Jobs); }
  double seconds() override { return Race::usageOfThread().Seconds; }

private:
  const Plan &Whole;
  const Task &T;
  Window &W;
  const sluice_job *Jobs;
  const Progress *Done;
};
} // namespace

void sluice::rt::runWithWindow(const Plan &Whole, const Task &T, Window &W,
                               const sluice_job *Jobs, const Progress *Done) {
  TaskTrack Track(Whole, T, W, Jobs, Done);
  const Box Space = spaceOf(T);
  Lengths Size = W.stripSize();
  Size[T.StreamAxis] = extentOf(Space, T.StreamAxis);
  const Box First = firstIn(Space, Size);
  Box Left = First;
  if (isRaceDue(T.Record))
    Left = raceWindow(Track, T, W.thickness(), First);
  auto Finish = [&](const Box &Tiles) {
    if (T.Record.Lead < 0)
      return Track.runInPlace(Tiles);
    W.start(Tiles);
    W.runUntil(Tiles.Hi[T.StreamAxis]);
  };
  Finish(Left);
  forEachSlab(Space, First, Finish);
}
