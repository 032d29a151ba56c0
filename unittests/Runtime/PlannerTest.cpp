// Plans for machines with tiny caches and many threads. The tasks of a phase
// run on one thread in both orders, so a missed dependence always shows.

#include "CPU/Planner.h"
#include "CPU/Tiling.h"
#include "Program.h"
#include "Queue.h"
#include "Seeds.h"
#include <gtest/gtest.h>

using namespace sluice::rt;
using namespace sluice::rt::test;

namespace {

struct Outcome {
  uint32_t Depth = 0;
  /// The share of all iterations that runs in tiles, and the most tasks.
  double TiledShare = 0;
  size_t Width = 0, NumTiledPhases = 0;
};

} // namespace

static Plan oneTaskAtATime(Plan Parallel, bool Backwards) {
  Plan Serial = {Parallel.Placements};
  for (std::vector<Task> &Tasks : Parallel.Phases) {
    if (Backwards)
      std::reverse(Tasks.begin(), Tasks.end());
    for (const Task &T : Tasks)
      Serial.Phases.push_back({T});
  }
  return Serial;
}

static Outcome measure(const Plan &Made) {
  Outcome Result = {Made.Depth};
  double All = 0;
  for (const std::vector<Task> &Tasks : Made.Phases)
    for (const Task &T : Tasks)
      for (const Piece &P : T.Pieces) {
        All += volumeOf(P.Positions);
        if (T.Tile != Lengths{}) {
          Result.TiledShare += volumeOf(P.Positions);
          Result.Width = std::max(Result.Width, Tasks.size());
        }
      }
  Result.TiledShare /= All;
  for (const std::vector<Task> &Tasks : Made.Phases)
    Result.NumTiledPhases += Tasks.front().Tile != Lengths{};
  return Result;
}

/// Plans all launches that could be queued as one batch, and checks the result.
static Outcome check(Program &P, unsigned NumThreads,
                     Caches Sizes = {1 << 10, 8 << 10, 32 << 10}) {
  std::vector<Cell> Memory = P.initialMemory();
  GeometryCache Geometries;
  Queue Jobs;
  P.forEachLaunch(Memory.data(), [&](Nest &N, int64_t *Args, unsigned Step) {
    const int64_t WholeTable[] = {0, N.tableSizeInBytes()};
    LaunchGeometry &S = Geometries.get(N.Kernel, Args, {WholeTable});
    if (!S.Failure.empty() || N.Kernel.NumAccumulators || N.General)
      return;
    Jobs.push(makeJob(N.Kernel, Args, S, 0, Step), S, 0);
    N.runInOrder(Args);
  });
  const std::vector<Cell> Expected = Memory;
  if (Jobs.empty())
    return {};
  sluice_batch Batch = {&P.Region, 1, Jobs.jobs(), Jobs.size(), 0};
  std::optional<Plan> Made =
      makePlan(Batch, Jobs.geometries(), Sizes, NumThreads);
  if (!Made)
    return {};
  for (bool Backwards : {false, true}) {
    const std::vector<Cell> Initial = P.initialMemory();
    std::copy(Initial.begin(), Initial.end(), Memory.begin());
    oneTaskAtATime(*Made, Backwards).run(Batch.Jobs, Jobs.done());
    EXPECT_TRUE(Memory == Expected);
  }
  return measure(*Made);
}

TEST(Planner, KeepsEveryDependenceOfRandomPrograms) {
  unsigned Seeds = numSeeds(500), Cascaded = 0, Shared = 0;
  for (unsigned Seed = 0; Seed != Seeds; ++Seed) {
    Program P = Program::random(Seed);
    Outcome Result = check(P, 1 + Seed % 5);
    ASSERT_FALSE(HasFailure()) << "seed " << Seed;
    Cascaded += Result.Depth > 1;
    Shared += Result.Width > 1;
  }
  EXPECT_GT(Cascaded, Seeds / 2);
  EXPECT_GT(Shared, Seeds / 3);
}

/// A swapped stencil with more parts, which must not end the cascade.
template <typename Function> static void expectCascade(Function AddParts) {
  for (Lengths Size : {Lengths{1, 160, 40}, Lengths{96, 40, 10}})
    for (unsigned NumThreads : {1, 3}) {
      SCOPED_TRACE(testing::Message()
                   << Size[0] << " planes on " << NumThreads);
      Program P(Size);
      P.NumRotating = 2;
      P.NumSteps = P.Region.Unroll = 4;
      P.Region.Tile[0] = P.Region.Tile[1] = 8;
      P.stencil(1, 0, 1);
      AddParts(P);
      Outcome Result = check(P, NumThreads);
      EXPECT_EQ(Result.Depth, 4U);
      EXPECT_EQ(Result.Width, NumThreads);
      EXPECT_GT(Result.TiledShare, 0.7);
    }
}

TEST(Planner, CascadesThroughSourcesAndProbes) {
  expectCascade([](Program &P) {
    P.source(1);
    P.probe(1);
  });
}

TEST(Planner, FoldsAFlatSweepOverOtherArrays) {
  LaunchGeometry Grid, Flat;
  Grid.Domain = {{0, 1, 1}, {1, 99, 99}};
  Grid.Footprints = {*footprintOf({0, {0, 400, 4}}, Grid.Domain, 4)};
  Flat.Domain = {{}, {1, 1, 10000}};
  Flat.Footprints = {*footprintOf({1 << 20, {0, 0, 4}}, Flat.Domain, 4)};
  Grid.Footprints[0].Flags = Flat.Footprints[0].Flags = SLUICE_ACCESS_WRITES;
  EXPECT_TRUE(
      contains({{}, {1, 102, 100}}, placeLaunches({&Grid, &Flat})[1].Domain));
}

TEST(Planner, CascadesThroughBoundaryNests) {
  for (bool BothEnds : {false, true})
    expectCascade([&](Program &P) { P.ghosts(1, 1, BothEnds); });
}

TEST(Planner, CascadesThroughPeriodicEdges) {
  expectCascade([](Program &P) {
    P.periodic(2, 1, 1);
    P.stencil(1, 2, 0);
  });
}

TEST(Planner, CascadesThroughAFlatCopy) {
  expectCascade([](Program &P) {
    P.NumRotating = 1;
    P.flatCopy(0, 1);
  });
}

TEST(Planner, CascadesACoarserLevelOnItsOwnGrid) {
  for (unsigned NumThreads : {1, 3}) {
    Program P({96, 40, 10});
    P.NumSteps = 1;
    P.Region.Tile[0] = P.Region.Tile[1] = 8;
    P.stencil(1, 0, 1);
    for (unsigned Sweep = 0; Sweep != 5; ++Sweep) {
      P.stencil(2 + Sweep % 2, Sweep ? 3 - Sweep % 2 : 1, 1);
      P.coarsen();
    }
    Outcome Result = check(P, NumThreads);
    EXPECT_GE(Result.NumTiledPhases, 2U);
    EXPECT_GT(Result.TiledShare, 0.8);
  }
}

TEST(Planner, CascadesARecurrence) {
  Program P({1, 200, 50});
  P.stencil(0, 0, 2).Kernel.Work = 100;
  EXPECT_GT(check(P, 1).Depth, 1U);
}

TEST(Planner, RelaysTheSweepsOfARecurrence) {
  for (Lengths Size : {Lengths{1, 200, 50}, Lengths{96, 10, 10}})
    for (unsigned NumThreads : {2, 3}) {
      Program P(Size);
      P.NumSteps = 16;
      P.stencil(0, 0, 2).Kernel.Work = 1000;
      P.ghosts(0, 1, /*BothEnds=*/false);
      EXPECT_EQ(check(P, NumThreads).Width, NumThreads);
    }
}

TEST(Planner, DoesNotClaimToCascadeAcrossAScatter) {
  Program P({1, 100, 40});
  P.Region.Unroll = P.NumSteps;
  P.stencil(0, 0, 0);
  P.scatter(0);
  EXPECT_EQ(check(P, 1).Depth, 1U);
}

TEST(Planner, LeavesAloneWhatFitsTheCache) {
  Program P({1, 100, 40});
  P.stencil(1, 0, 1).Kernel.Work = 100;
  EXPECT_EQ(check(P, 1, {32 << 10, 1 << 20, 8 << 20}).Depth, 0U);
  EXPECT_GT(check(P, 1).Depth, 1U);
}

TEST(Tiling, AvoidsStripsThatUseAPartOfTheCacheSets) {
  constexpr int64_t CellsInPage = 1024;
  // 24 steps on 18 arrays of floats, and no third cache.
  Stretch C = {{{0, 0, 0}, {1, 2048, 2048}},
               1,
               {false, true, true},
               {},
               {0, 23, 23},
               72,
               24};
  C.StrideInBytes = 4;
  auto Strip = [&] {
    int64_t Length =
        chooseTiling(C, {}, {32 << 10, 512 << 10, 512 << 10}, 1).Tile[InnerDim];
    return Length ? Length : extentOf(C.Grid, InnerDim);
  };
  EXPECT_LT(Strip(), CellsInPage);
  C.RowPeriod = CellsInPage;
  EXPECT_GE(Strip(), CellsInPage);
}

TEST(Tiling, PrefersLongRowsInTheLastCacheToShortOnesInTheSecond) {
  // 48 steps of radius 2 on four arrays of floats.
  Stretch C = {{{0, 0, 0}, {1, 3000, 3000}},
               1,
               {false, true, true},
               {},
               {0, 94, 94},
               16,
               48};
  C.StrideInBytes = 4;
  Tiling T = chooseTiling(C, {}, {32 << 10, 512 << 10, 32 << 20}, 1);
  EXPECT_EQ(T.NumTrips, 1U);
  EXPECT_EQ(T.Tile, (Lengths{0, 8, 0}));
  EXPECT_GT(
      chooseTiling(C, {}, {32 << 10, 512 << 10, 512 << 10}, 1).Tile[InnerDim],
      0);
}

TEST(Tiling, ThinsTheTilesOfJobsThatShareTheirPlanes) {
  // 24 steps on six arrays of floats, of one nest and then of two.
  Stretch C = {{{0, 0, 0}, {200, 200, 200}},
               0,
               {true, true, true},
               {},
               {23, 23, 23},
               24,
               24};
  C.StrideInBytes = 4;
  auto Planes = [&] {
    return chooseTiling(C, {}, {32 << 10, 512 << 10, 32 << 20}, 1).Tile[0];
  };
  EXPECT_EQ(Planes(), 8);
  C.NumSweeps = 48;
  EXPECT_EQ(Planes(), 1);
}

TEST(Planner, TakesItsAxesFromALaunchAlongRows) {
  auto Sweep = [](Box Domain, sluice_view View) {
    LaunchGeometry S;
    S.Domain = Domain;
    S.Footprints.push_back({View, Domain, sizeof(Cell)});
    S.Footprints.back().Flags = SLUICE_ACCESS_WRITES;
    EXPECT_TRUE(setBounds(S.Footprints.back()));
    return S;
  };
  const LaunchGeometry Down = Sweep({{}, {1, 100, 100}}, {4096, {0, 4, 400}}),
                       Along = Sweep({{}, {1, 98, 98}}, {4096, {0, 400, 4}});
  const std::vector<PlacedLaunch> Placed = placeLaunches({&Down, &Along});
  EXPECT_EQ(Placed[0].Where.DimOf[InnerDim], InnerDim - 1);
  EXPECT_EQ(Placed[1].Where.DimOf[InnerDim], InnerDim);
}
