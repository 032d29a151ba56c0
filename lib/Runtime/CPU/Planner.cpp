#include "CPU/Planner.h"
#include "CPU/FoldedJobs.h"
#include "CPU/Relay.h"
#include "CPU/SingleLaunch.h"
#include "CPU/Tiling.h"
#include <cmath>
#include <numeric>
#include <utility>

using namespace sluice::rt;

/// The bytes between the ends of the footprints, counted once.
template <typename Range>
static double bytesSpannedBy(const Range &Geometries) {
  std::vector<std::pair<int64_t, int64_t>> Spans;
  for (const auto *S : Geometries)
    for (const Footprint &F : S->Footprints)
      if (!isLooseTable(F))
        Spans.emplace_back(F.First, F.End);
  std::sort(Spans.begin(), Spans.end());
  double Bytes = 0;
  int64_t Reached = INT64_MIN;
  for (auto [First, End] : Spans)
    if (End > Reached) {
      Bytes += End - std::max(First, Reached);
      Reached = End;
    }
  return Bytes;
}

double sluice::rt::bytesReachedBy(
    const std::vector<const LaunchGeometry *> &Geometries) {
  return bytesSpannedBy(Geometries);
}

static int64_t rowPeriodOf(const PlacedLaunch &S) {
  constexpr int64_t PageInBytes = 4096;
  int64_t Period = 1;
  for (const Footprint &F : S.Footprints)
    if (const int64_t *Stride = F.View.Stride;
        writes(F) && Stride[InnerDim] > 0 && Stride[InnerDim - 1] > 0)
      Period = std::max(Period, std::gcd(Stride[InnerDim - 1], PageInBytes) /
                                    Stride[InnerDim]);
  return Period;
}

static int64_t widestStrideOf(const PlacedLaunch &S) {
  int64_t Widest = 1;
  for (const Footprint &F : S.Footprints)
    if (writes(F))
      Widest = std::max(Widest, std::abs(F.View.Stride[InnerDim]));
  return Widest;
}

template <typename Element> static void keepDistinct(std::vector<Element> &V) {
  std::sort(V.begin(), V.end());
  V.erase(std::unique(V.begin(), V.end()), V.end());
}

/// Whether B continues A along one axis, so that together they are a box.
static bool continues(const Box &A, const Box &B) {
  unsigned Equal = 0, Adjacent = 0;
  for (unsigned D = 0; D != NumDims; ++D) {
    Equal += A.Lo[D] == B.Lo[D] && A.Hi[D] == B.Hi[D];
    Adjacent += A.Hi[D] == B.Lo[D];
  }
  return Equal == NumDims - 1 && Adjacent;
}

namespace {

class Planner {
public:
  Planner(const sluice_batch &Batch, const LaunchGeometry *const *Geometries,
          const Caches &Sizes, unsigned NumThreads)
      : Batch(Batch), G(Geometries, Batch.NumJobs), Sizes(Sizes),
        NumThreads(NumThreads) {}

  std::optional<Plan> plan() {
    if (isSparse())
      return std::nullopt;
    for (uint32_t J = 0; J != Batch.NumJobs; ++J)
      Result.Placements.push_back(G.shapeOf(J).Where);
    planJobs(0, Batch.NumJobs);
    if (HasWindows) {
      Result.Launches = G.nodes();
      for (uint32_t J = 0; J != Batch.NumJobs; ++J)
        Result.LaunchOfJob.push_back(G.nodeOf(J));
    }
    return std::move(Result);
  }

private:
  struct Survey {
    uint32_t NumJobs = 0;
    Lengths Skew = {};
  };

  /// Whether the domains lie far apart. The tiles between them would be
  /// visited.
  bool isSparse() const {
    constexpr double MaxSparseness = 1024, FewCells = 1 << 16;
    for (unsigned A = 0; A != NumDims; ++A) {
      double Lo = HUGE_VAL, Hi = -HUGE_VAL, Longest = 0;
      for (const PlacedLaunch &Node : G.nodes()) {
        Lo = std::min<double>(Lo, Node.Domain.Lo[A]);
        Hi = std::max<double>(Hi, Node.Domain.Hi[A]);
        Longest = std::max<double>(Longest, extentOf(Node.Domain, A));
      }
      if (Hi - Lo > MaxSparseness * Longest + FewCells)
        return true;
    }
    return false;
  }

  bool isSweep(const PlacedLaunch &S) const {
    return volumeOf(S.Domain) >= GreatestVolume / 4;
  }

  void chooseGrid(uint32_t First, uint32_t End) {
    GreatestVolume = 0;
    Grid = {};
    for (uint32_t J = First; J != End; ++J)
      GreatestVolume = std::max(GreatestVolume, volumeOf(G.shapeOf(J).Domain));
    for (uint32_t J = First; J != End; ++J)
      if (isSweep(G.shapeOf(J)))
        Grid = hull(Grid, G.shapeOf(J).Domain);
  }

  /// Where the jobs after a cascade's last sweep start, if they add up to half
  /// a sweep, as the coarser levels of a multigrid do; or else End.
  uint32_t startOfTail(uint32_t First, uint32_t End) const {
    uint32_t Start = End;
    double Volume = 0;
    for (; Start != First && !isSweep(G.shapeOf(Start - 1)); --Start)
      Volume += volumeOf(G.shapeOf(Start - 1).Domain);
    return Volume >= GreatestVolume / 2 ? Start : End;
  }

  void planJobs(uint32_t Start, uint32_t Stop) {
    chooseGrid(Start, Stop);
    AxisSet Outermost = {};
    Outermost[outerDimOf(Grid)] = true;
    for (uint32_t First = Start, End; First != Stop; First = End) {
      Survey Along = survey(wholeJobs(First, Stop), Outermost);
      End = First + std::max(Along.NumJobs, 1U);
      uint32_t Tail = startOfTail(First, End);
      planCascade(First, Tail, Along.Skew);
      if (Tail == End)
        continue;
      planJobs(Tail, End);
      chooseGrid(Start, Stop);
    }
  }

  std::vector<Piece> wholeJobs(uint32_t First, uint32_t End) const {
    std::vector<Piece> Pieces;
    for (uint32_t J = First; J != End; ++J)
      Pieces.push_back({J, G.shapeOf(J).Domain});
    return Pieces;
  }

  /// How far the jobs can be skewed along these axes. A sweep that suddenly
  /// loses much of itself, such as one after a scatter, ends the cascade.
  Survey survey(const std::vector<Piece> &Jobs, AxisSet Axes) const {
    BandPlanner Trial(G, Jobs, Grid, Axes);
    Survey Found;
    double LastShare = 1;
    for (; Found.NumJobs != Jobs.size(); ++Found.NumJobs) {
      const Piece &P = Trial.next();
      const PlacedLaunch &S = G.shapeOf(P.Job);
      if (!isSweep(S))
        continue;
      double Share = volumeOf(P.Positions) / volumeOf(S.Domain);
      if (!Share ||
          (!Batch.Region->Unroll && Share < std::max(0.7 * LastShare, 0.25)))
        break;
      LastShare = Share;
      for (unsigned A = 0; A != NumDims; ++A)
        Found.Skew[A] = std::max(Found.Skew[A], P.Skew[A]);
    }
    return Found;
  }

  Stretch describe(const std::vector<Piece> &Jobs, const Lengths &Skew) const {
    Stretch C = {Grid, outerDimOf(Grid), {}, {}, Skew};
    C.Tileable[C.StreamAxis] = true;
    for (unsigned A = C.StreamAxis + 1; A != NumDims; ++A) {
      AxisSet Alone = {};
      Alone[A] = true;
      Survey Along = survey(Jobs, Alone);
      C.Tileable[A] = Along.NumJobs == Jobs.size();
      C.Skew[A] = Along.Skew[A];
    }
    C.Divisible = C.Tileable;
    std::vector<const PlacedLaunch *> Sweeps;
    for (const Piece &P : Jobs) {
      const PlacedLaunch &S = G.shapeOf(P.Job);
      for (unsigned A = 0; A != NumDims; ++A)
        C.Divisible[A] &= S.Ordering[A] == Order::Free ||
                          extentOf(S.Domain, A) < extentOf(Grid, A) / 4;
      if (!isSweep(S))
        continue;
      Sweeps.push_back(&S);
      C.HasRecurrence |= isOrdered(S.Ordering);
      C.RowPeriod = std::max(C.RowPeriod, rowPeriodOf(S));
      C.StrideInBytes = std::max(C.StrideInBytes, widestStrideOf(S));
    }
    C.NumSweeps = Sweeps.size();
    keepDistinct(Sweeps);
    C.BytesInCell = std::max(1.0, bytesSpannedBy(Sweeps) / volumeOf(Grid));
    return C;
  }

  /// A recurrence allows no bands, but threads can follow each other through
  /// neighbouring strips. They meet after each tile, which must be worth that.
  void stagger(Tiling &T, const Stretch &C, double Work) const {
    const unsigned Along = C.StreamAxis, Across = Along + 1;
    if (NumThreads == 1 || Across == NumDims || !C.Tileable[Across])
      return;
    T.NumStaggered = NumThreads;
    if (Batch.Region->Tile[0]) {
      T.Tile[Across] = T.Tile[Across] ? T.Tile[Across] : Batch.Region->Tile[0];
      return;
    }
    // A strip must hold a wavefront, and most turns must have all threads busy.
    constexpr int64_t ShortestRow = 128, FewestRows = 12, TilesForThread = 2;
    const int64_t Width = extentOf(Grid, Across) + C.Skew[Across] / T.NumTrips,
                  Length = extentOf(Grid, Along),
                  NumTiles = threadsWorthIt(Work / T.NumTrips);
    T.NumStaggered = std::max<int64_t>(
        1, std::min<int64_t>(
               {NumThreads,
                Width / (Across == InnerDim ? ShortestRow : FewestRows),
                Length / T.Tile[Along] / TilesForThread,
                int64_t(std::sqrt(NumTiles / TilesForThread))}));
    if (T.NumStaggered == 1)
      return;
    int64_t NumStrips = T.Tile[Across] ? divideUp(Width, T.Tile[Across]) : 1;
    NumStrips = divideUp(NumStrips, T.NumStaggered) * T.NumStaggered;
    T.Tile[Across] = divideUp(Width, NumStrips);
    T.Tile[Along] *= divideUp(Length * NumStrips, NumTiles * T.Tile[Along]);
  }

  void shareRecurrence(Tiling &T, const Stretch &C,
                       const std::vector<Piece> &Jobs) const {
    double Work = 0;
    for (const Piece &P : Jobs)
      Work += G.shapeOf(P.Job).Work;
    Tiling Strips = T;
    stagger(Strips, C, Work);
    if (!tryRelay(T, C, Work, Strips.NumStaggered, *Batch.Region, Sizes,
                  NumThreads))
      T = Strips;
  }

  void planCascade(uint32_t First, uint32_t End, const Lengths &Skew) {
    std::vector<Piece> Jobs = wholeJobs(First, End);
    Stretch C = describe(Jobs, Skew);
    if (!C.NumSweeps)
      return planInOrder(Jobs);
    Tiling T = chooseTiling(C, *Batch.Region, Sizes, NumThreads);
    if (T.NumBands == 1 && C.HasRecurrence)
      shareRecurrence(T, C, Jobs);
    T.MayHaveWindow =
        T.NumStaggered == 1 && T.NumRelayed == 1 &&
        std::any_of(Jobs.begin(), Jobs.end(), [&](const Piece &P) {
          return foldedCodeOf(*Batch.Jobs[P.Job].Kernel);
        });

    // Trips start with a step, unless there are too few.
    std::vector<uint32_t> Starts;
    for (uint32_t J = First; J != End; ++J)
      if (J == First || Batch.Jobs[J].Step != Batch.Jobs[J - 1].Step)
        Starts.push_back(J);
    if (Starts.size() < T.NumTrips) {
      Starts.assign(1, First);
      for (uint32_t J = First + 1; J != End; ++J)
        if (isSweep(G.shapeOf(J)))
          Starts.push_back(J);
    }
    size_t NumStarts = Starts.size();
    Starts.push_back(End);
    for (size_t Trip = 0; Trip != T.NumTrips; ++Trip)
      planTrip(wholeJobs(Starts[Trip * NumStarts / T.NumTrips],
                         Starts[(Trip + 1) * NumStarts / T.NumTrips]),
               T);
  }

  void planTrip(std::vector<Piece> Pending, Tiling T) {
    std::vector<int64_t> Borders, Middles;
    for (unsigned B = 1; B < T.NumBands; ++B) {
      Box Band = partOf(Grid, T.BandAxis, B, T.NumBands);
      Borders.push_back(Band.Lo[T.BandAxis]);
      if (B + 1 < T.NumBands)
        Middles.push_back(Borders.back() + extentOf(Band, T.BandAxis) / 2);
    }
    Pending = planBands(Pending, T, Borders);
    HasWindows |= std::exchange(T.MayHaveWindow, false);
    // Bands from middle to middle take one seam each. The graph does not order
    // the slabs of a single job, so those of a recurrence stay in line.
    if (!Middles.empty() &&
        std::none_of(Pending.begin(), Pending.end(), [&](const Piece &P) {
          return isOrdered(G.shapeOf(P.Job).Ordering);
        }))
      Pending = planBands(Pending, T, Middles);
    planInOrder(Pending);
  }

  /// Adds a phase with a task for each band, and returns what is left.
  std::vector<Piece> planBands(const std::vector<Piece> &Pending,
                               const Tiling &T,
                               const std::vector<int64_t> &Borders) {
    AxisSet Axes;
    for (unsigned A = 0; A != NumDims; ++A)
      Axes[A] = T.Tile[A] || (A == T.BandAxis && !Borders.empty());
    std::vector<Task> Tasks;
    std::vector<Piece> Left;
    for (size_t B = 0; B <= Borders.size(); ++B) {
      Box Band = Everywhere;
      if (B)
        Band.Lo[T.BandAxis] = Borders[B - 1];
      if (B != Borders.size())
        Band.Hi[T.BandAxis] = Borders[B];
      BandPlanner Own(G, Pending, Grid, Axes, Band);
      Task New = {{},
                  T.Tile,
                  outerDimOf(Grid),
                  T.NumStaggered,
                  T.MayHaveWindow,
                  Batch.Region->Tile[0] != 0};
      for (const Piece &Whole : Pending) {
        const Piece &Kept = Own.next();
        if (!isEmpty(Kept.Positions))
          New.Pieces.push_back(Kept);
        forEachSlab(
            intersect(Whole.Positions, Band), Kept.Positions,
            [&](const Box &Slab) { Left.push_back({Whole.Job, Slab}); });
      }
      if (!New.Pieces.empty())
        Tasks.push_back(std::move(New));
    }
    if (T.NumRelayed > 1 && !Tasks.empty())
      for (std::vector<Task> &Phase : relay(Tasks.front(), T))
        addPhase(std::move(Phase));
    else if (!Tasks.empty())
      addPhase(std::move(Tasks));
    return inJobOrder(Left);
  }

  void addPhase(std::vector<Task> Tasks) {
    for (const Task &T : Tasks)
      Result.Depth = std::max(Result.Depth, depthOf(T));
    Result.Phases.push_back(std::move(Tasks));
  }

  /// Also joins the two halves of each seam.
  static std::vector<Piece> inJobOrder(const std::vector<Piece> &Pieces) {
    std::vector<std::pair<uint32_t, const Piece *>> Sorted;
    for (const Piece &P : Pieces)
      Sorted.emplace_back(P.Job, &P);
    std::sort(Sorted.begin(), Sorted.end());
    std::vector<Piece> Joined;
    for (auto [Job, P] : Sorted)
      if (!Joined.empty() && Joined.back().Job == Job &&
          continues(Joined.back().Positions, P->Positions))
        Joined.back().Positions = hull(Joined.back().Positions, P->Positions);
      else
        Joined.push_back(*P);
    return Joined;
  }

  uint32_t depthOf(const Task &T) const {
    uint32_t Depth = 0;
    const sluice_job *Last = nullptr;
    for (const Piece &P : T.Pieces) {
      const sluice_job &Job = Batch.Jobs[P.Job];
      if (!isSweep(G.shapeOf(P.Job)))
        continue;
      Depth += !Last || Last->Step != Job.Step;
      Last = &Job;
    }
    return Depth;
  }

  /// Runs the pieces one after another, and large ones on several threads.
  void planInOrder(const std::vector<Piece> &Pieces) {
    bool LastIsSerial = false;
    for (const Piece &P : Pieces) {
      const PlacedLaunch &S = G.shapeOf(P.Job);
      double Work = S.Work * volumeOf(P.Positions) / volumeOf(S.Domain);
      Split Parts = splitFreely(P.Positions, S.Ordering,
                                std::min(NumThreads, threadsWorthIt(Work)));
      bool Serial = Parts.NumParts == 1;
      if (!Serial || !LastIsSerial)
        Result.Phases.emplace_back(Parts.NumParts);
      for (int64_t I = 0; I != Parts.NumParts; ++I)
        Result.Phases.back()[I].Pieces.push_back(
            {P.Job, partOf(P.Positions, Parts.Dim, I, Parts.NumParts)});
      LastIsSerial = Serial;
    }
  }

  const sluice_batch &Batch;
  const Graph G;
  const Caches &Sizes;
  unsigned NumThreads;
  double GreatestVolume = 0;
  Box Grid = {};
  bool HasWindows = false;
  Plan Result;
};

} // namespace

/// Planning compares all pairs of footprints.
constexpr double WorkForOnePair = 200, MostFootprints = 4096;

bool sluice::rt::paysOnlyIfReused(const sluice_batch &Batch,
                                  const LaunchGeometry *const *Geometries) {
  // Where two see the same memory in different shapes, the solver must search.
  // That takes as long as 50 pairs, and such a plan saves only a part.
  constexpr double WorkForOneSearch = 200 * WorkForOnePair;
  if (isTuned(*Batch.Region))
    return false;
  std::vector<const LaunchGeometry *> Distinct(Geometries,
                                               Geometries + Batch.NumJobs);
  double Work = 0;
  for (const LaunchGeometry *S : Distinct)
    Work += S->Work;
  keepDistinct(Distinct);
  std::vector<const Footprint *> All;
  for (const LaunchGeometry *S : Distinct)
    for (const Footprint &F : S->Footprints)
      All.push_back(&F);
  double NumFootprints = All.size();
  if (NumFootprints > MostFootprints ||
      NumFootprints * NumFootprints * WorkForOnePair > Work)
    return true;
  for (const Footprint *F : All) {
    for (const Footprint *G : All)
      if ((writes(*F) || writes(*G)) && boundsMeet(*F, *G) &&
          !std::equal(F->View.Stride, F->View.Stride + NumDims, G->View.Stride))
        Work -= WorkForOneSearch;
    if (Work < 0)
      return true;
  }
  return false;
}

std::optional<Plan>
sluice::rt::makePlan(const sluice_batch &Batch,
                     const LaunchGeometry *const *Geometries,
                     const Caches &Sizes, unsigned NumThreads) {
  std::vector<const LaunchGeometry *> Distinct(Geometries,
                                               Geometries + Batch.NumJobs);
  double Work = 0, NumFootprints = 0;
  for (const LaunchGeometry *S : Distinct)
    Work += S->Work;
  keepDistinct(Distinct);
  for (const LaunchGeometry *S : Distinct)
    NumFootprints += S->Footprints.size();

  if (NumFootprints > MostFootprints)
    return std::nullopt;
  if (!isTuned(*Batch.Region) &&
      (NumFootprints * NumFootprints * WorkForOnePair > Work ||
       (NumThreads == 1 && bytesSpannedBy(Distinct) <= Sizes.L2InBytes)))
    return std::nullopt;
  return Planner(Batch, Geometries, Sizes, NumThreads).plan();
}
