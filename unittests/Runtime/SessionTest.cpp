// The runtime through its ABI, with no SLUICE_* variable set.

#include "Program.h"
#include "Seeds.h"
#include "sluice/Runtime/Tentative.h"
#include <atomic>
#include <cfenv>
#include <csetjmp>
#include <gtest/gtest.h>
#include <omp.h>
#include <thread>

using namespace sluice::rt;
using namespace sluice::rt::test;

/// This thread's allocations fail once this many more have succeeded, until as
/// many as FailuresLeft have failed.
static thread_local unsigned AllocationsLeft, FailuresLeft;

extern "C" void *realNew(size_t Size) __asm__("__real__Znwm");
extern "C" void *wrappedNew(size_t Size) __asm__("__wrap__Znwm");

void *wrappedNew(size_t Size) {
  if (FailuresLeft && !(AllocationsLeft && AllocationsLeft--)) {
    --FailuresLeft;
    throw std::bad_alloc();
  }
  return realNew(Size);
}

static void expectSameResult(unsigned Seed) {
  Program P = Program::random(Seed);
  EXPECT_TRUE(P.runInOrder() == P.runOffloaded()) << "seed " << Seed;
  EXPECT_EQ(sluice_pending, 0);
}

TEST(Session, GivesTheResultOfRandomPrograms) {
  for (unsigned Seed = 0; Seed != numSeeds(400) && !HasFailure(); ++Seed) {
    omp_set_num_threads(Seed % 4 ? 1 : 3);
    expectSameResult(1000000 + Seed);
  }
}

TEST(Session, RunsAheadOfReductionsAndGoesBack) {
  unsigned NumThatRanAhead = 0, Count = numSeeds(200);
  for (unsigned Seed = 0; Seed != Count && !HasFailure(); ++Seed) {
    omp_set_num_threads(Seed % 4 ? 1 : 3);
    Program P = Program::solver(Seed);
    EXPECT_TRUE(P.runInOrder() == P.runOffloaded()) << "seed " << Seed;
    EXPECT_EQ(sluice_pending, 0);
    NumThatRanAhead += P.NumRunAhead != 0;
  }
  EXPECT_GT(NumThatRanAhead, Count / 5);
}

TEST(Session, GivesTheOriginalsALapAndKeepsTheResult) {
  Program P({1, 40, 50});
  P.NumSteps = 200;
  P.NumRotating = 2;
  P.stencil(1, 0, 1).Kernel.Work = 200;
  P.probe(1);
  EXPECT_TRUE(P.runInOrder() == P.runOffloaded());
  EXPECT_GT(P.NumFallbacks, 0U);
}

TEST(Session, ServesSeveralThreadsAndParallelRegions) {
  std::thread Other([] {
    for (unsigned Seed = 0; Seed != 10; ++Seed)
      expectSameResult(Seed);
  });
#pragma omp parallel for num_threads(2)
  for (unsigned Seed = 10; Seed < 30; ++Seed)
    expectSameResult(Seed);
  Other.join();
}

namespace {

/// A nest b[i] = f(a[i]) that is heavy enough to be held back.
class Deferral : public testing::Test {
protected:
  Deferral() {
    Copy.read(Copy.addStream());
    Copy.write(Copy.addStream());
    Copy.Kernel.Work = 10000;
  }

  std::vector<int64_t> arguments(int64_t From = 0, int64_t To = Length) {
    return Copy.arguments(
        Memory, {{{}, {1, 1, Length}}, {{From, {0, 0, 1}}, {To, {0, 0, 1}}}});
  }
  bool hasRun() const { return Memory[Length + 5]; }

  static constexpr int64_t Length = 100;
  Cell Memory[4 * Length] = {};
  Nest Copy;
  sluice_region Region = {SLUICE_ABI_VERSION, 0, "test.c:1"};
};

} // namespace

TEST_F(Deferral, RunsTheQueueOnlyForARealConflict) {
  sluice_region_begin(&Region);
  ASSERT_TRUE(Copy.launch(arguments().data()));
  sluice_touch(&Memory[0], sizeof(Cell), 0);
  sluice_touch(&Memory[2 * Length], sizeof(Cell), 1);
  EXPECT_FALSE(hasRun());
  sluice_touch(&Memory[Length - 1], sizeof(Cell), 1);
  EXPECT_TRUE(hasRun());
  EXPECT_EQ(sluice_pending, 0);
  sluice_region_end(&Region);
}

TEST_F(Deferral, RunsOnlyWhatATouchNeedsOfAHeavyLaunch) {
  Copy.Kernel.Work = 100000;
  sluice_region_begin(&Region);
  Copy.launch(arguments().data());
  sluice_touch(&Memory[Length + 9], sizeof(Cell), 1);
  EXPECT_NE(std::exchange(Memory[Length + 9], 7), 0U);
  EXPECT_FALSE(hasRun());
  sluice_region_end(&Region);
  EXPECT_TRUE(hasRun());
  EXPECT_EQ(Memory[Length + 9], 7U);
}

TEST_F(Deferral, GivesWayToALongHostLoop) {
  sluice_region_begin(&Region);
  Copy.launch(arguments().data());
  for (unsigned I = 0; I != 1000; ++I)
    sluice_touch(&Memory[0], sizeof(Cell), 0);
  EXPECT_EQ(sluice_pending, 0);
  sluice_region_end(&Region);
}

TEST_F(Deferral, RunsAtOnceOutsideARegion) {
  EXPECT_TRUE(Copy.launch(arguments().data()));
  EXPECT_TRUE(hasRun());
}

TEST_F(Deferral, ForgetsARegionThatWasLeftByLongjmp) {
  static std::jmp_buf Outside;
  static void (*volatile Enter)(sluice_region *) = [](sluice_region *R) {
    // Its frame lies well below that of the launch.
    __asm__ volatile("" : : "r"(__builtin_alloca(4096)));
    sluice_region_begin(R);
    std::longjmp(Outside, 1);
  };
  if (!setjmp(Outside))
    Enter(&Region);
  Copy.launch(arguments().data());
  EXPECT_TRUE(hasRun());
}

TEST_F(Deferral, RefusesOverlappingArraysAndWatches) {
  EXPECT_FALSE(Copy.launch(arguments(0, Length - 1).data()));
  Copy.Kernel.NumWatches = 1;
  for (int64_t At : {Length - 1, Length}) {
    std::vector<int64_t> Args = arguments();
    Args.end()[-2] = reinterpret_cast<intptr_t>(&Memory[At]);
    Args.end()[-1] = sizeof(Cell);
    EXPECT_EQ(Copy.launch(Args.data()), At != Length);
  }
}

TEST_F(Deferral, LeavesASmallNestToTheOriginalLoop) {
  Copy.Kernel.Work = 2;
  EXPECT_FALSE(Copy.launch(arguments().data()));
}

TEST_F(Deferral, QueuesAStatementWithACopyOfItsInput) {
  Nest Source(SLUICE_KERNEL_HOST_STATEMENT);
  Source.write(Source.addStream());
  Source.read(Source.addStream());
  std::vector<int64_t> Args =
      Source.arguments(Memory, {UnitBox, {{Length}, {3 * Length}}});
  Source.runInOrder(Args.data());
  const Cell Expected = std::exchange(Memory[Length], 0);

  sluice_region_begin(&Region);
  Copy.launch(arguments().data());
  EXPECT_TRUE(Source.launch(Args.data()));
  sluice_touch(&Memory[3 * Length], sizeof(Cell), 1);
  Memory[3 * Length] = 7;
  EXPECT_FALSE(hasRun());
  sluice_region_end(&Region);
  EXPECT_EQ(Memory[Length], Expected);
}

TEST_F(Deferral, InspectsComputedIndicesOnceForEachRoundingMode) {
  Copy.indexTable(false, 16);
  std::vector<int64_t> Args = arguments();
  Args[ArgumentLayout(Copy.Kernel).Tables] =
      reinterpret_cast<intptr_t>(&Memory[3 * Length]);
  std::vector<sluice_access> Plain(
      Copy.Kernel.Accesses, Copy.Kernel.Accesses + Copy.Kernel.NumAccesses);
  for (sluice_access &A : Plain)
    A.Flags &= ~SLUICE_ACCESS_INDEXES;
  Copy.Kernel.Accesses = Plain.data();
  for (unsigned I = 0; I != 3; ++I)
    EXPECT_TRUE(Copy.launch(Args.data(), 0));
  EXPECT_EQ(Copy.NumInspections, 1U);
  std::fesetround(FE_UPWARD);
  Copy.launch(Args.data(), 0);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(Copy.NumInspections, 2U);
}

TEST_F(Deferral, InspectsAgainOnlyAfterTheIndicesChange) {
  Copy.indexTable(false, 16);
  std::vector<int64_t> Args = arguments();
  Args[ArgumentLayout(Copy.Kernel).Tables] =
      reinterpret_cast<intptr_t>(&Memory[3 * Length]);
  sluice_region_begin(&Region);
  for (unsigned I = 0; I != 3; ++I)
    EXPECT_TRUE(Copy.launch(Args.data()));
  EXPECT_EQ(Copy.NumInspections, 1U);
  sluice_touch(&Memory[1], sizeof(Cell), 1);
  Copy.launch(Args.data());
  EXPECT_EQ(Copy.NumInspections, 2U);
  sluice_sync();
  Copy.launch(Args.data());
  EXPECT_EQ(Copy.NumInspections, 3U);
  for (uint64_t Uninspected : {0, 1}) {
    Copy.Kernel.UninspectedScalars = Uninspected;
    ++Args.back();
    Copy.launch(Args.data());
    EXPECT_EQ(Copy.NumInspections, 4U);
  }
  sluice_region_end(&Region);
}

TEST_F(Deferral, WorkersShareTheCallersRoundingAndErrno) {
  static std::atomic<unsigned> NumWorkers, NumRoundingUp;
  NumWorkers = NumRoundingUp = 0;
  // Enough to start threads in a process that has done nothing yet.
  Copy.Kernel.Work = 10000000;
  omp_set_num_threads(2);
  std::vector<int64_t> Args = Copy.arguments(
      Memory, {{{}, {1, 10, 10}}, {{0, {0, 10, 1}}, {Length, {0, 10, 1}}}});
  errno = EBADF;
  Copy.launch(Args.data());
  EXPECT_EQ(errno, EBADF);

  Copy.Kernel.Flags = SLUICE_KERNEL_SETS_ERRNO;
  static std::thread::id Caller;
  Caller = std::this_thread::get_id();
  Copy.Kernel.Run = [](const int64_t *, const Box *, int64_t *) {
    // The caller would do the work of a worker that is late.
    if (std::this_thread::get_id() == Caller) {
      for (unsigned Tries = 0; !NumWorkers && Tries != 10000; ++Tries)
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
      return;
    }
    ++NumWorkers;
    NumRoundingUp += std::fegetround() == FE_UPWARD;
    errno = EDOM;
  };
  std::fesetround(FE_UPWARD);
  sluice_region_begin(&Region);
  Copy.launch(Args.data());
  sluice_touch(&errno, sizeof errno, 0);
  EXPECT_EQ(errno, EDOM);
  sluice_region_end(&Region);
  std::fesetround(FE_TONEAREST);
  EXPECT_GT(NumWorkers, 0U);
  EXPECT_EQ(NumRoundingUp, NumWorkers);
}

TEST_F(Deferral, FoldsByOneTreeOnAnyNumberOfThreads) {
  Copy.Kernel.Flags = SLUICE_KERNEL_FIXED_TREE;
  Copy.accumulate().Kernel.Combine = [](int64_t *Sum, const int64_t *Part) {
    *Sum = *Sum / 3 + *Part;
  };
  std::vector<int64_t> Sums;
  for (int NumThreads : {1, 2, 3}) {
    omp_set_num_threads(NumThreads);
    std::vector<int64_t> Args = arguments();
    ASSERT_TRUE(Copy.launch(Args.data()));
    Sums.push_back(Args.back());
  }
  EXPECT_EQ(Sums, std::vector<int64_t>(3, Sums[0]));
}

static void failEachAllocation(Program &P) {
  std::vector<Cell> Expected = P.runInOrder();
  Expected.resize(P.initialMemory().size());
  for (unsigned Failures : {1U, ~0U})
    for (unsigned Successes = 0, Failed = 1; Failed; ++Successes)
      std::thread([&] {
        std::vector<Cell> Memory = P.initialMemory();
        std::vector<std::pair<Nest *, std::vector<int64_t>>> Launches;
        P.forEachLaunch(Memory.data(), [&](Nest &N, int64_t *Args, unsigned) {
          Launches.push_back(
              {&N, {Args, Args + ArgumentLayout(N.Kernel).NumWords}});
        });
        AllocationsLeft = Successes;
        FailuresLeft = Failures;
        sluice_region_begin(&P.Region);
        for (auto &[N, Args] : Launches) {
          if (N == &P.Nests.front())
            sluice_step();
          N->launch(Args.data());
        }
        sluice_region_end(&P.Region);
        Failed = Failures - std::exchange(FailuresLeft, 0);
        EXPECT_TRUE(Memory == Expected) << Successes << " allocations";
        EXPECT_TRUE(Failed || Successes > 50);
      }).join();
}

TEST(Session, SurvivesEveryFailedAllocation) {
  Program P({1, 24, 12});
  P.NumSteps = 3;
  P.Region.Unroll = P.Region.Tile[1] = 2;
  P.stencil(1, 0, 1);
  P.source(1);
  P.lookUp(0, 1, 0);
  failEachAllocation(P);
}

TEST(Session, SurvivesEveryFailedAllocationWhileAhead) {
  Program P({1, 12, 6});
  P.NumSteps = P.SaltPeriod = 4;
  P.Region.Unroll = P.Region.Tile[1] = 3;
  P.stencil(1, 0, 1, SLUICE_KERNEL_TAKES_ANY_DATA).accumulate();
  P.runOffloaded();
  EXPECT_EQ(P.NumRunAhead, 1U);
  failEachAllocation(P);
}

TEST(Rows, FitsEvenlySpacedPointersOnly) {
  char Block[100], *Pointers[] = {nullptr, Block + 90, Block + 60, Block + 30};
  const sluice_view Table = {reinterpret_cast<intptr_t>(Pointers),
                             {0, sizeof(char *), 0}};
  const Box Rows = {{0, 1, 0}, {1, 4, 1}};
  sluice_view Found;
  ASSERT_TRUE(sluice_rows_match(&Table, &Rows, &Found, 1));
  EXPECT_EQ(Found.Stride[1], -30);
  EXPECT_EQ(Found.Base, reinterpret_cast<intptr_t>(Block) + 120);
  ++Pointers[3];
  EXPECT_FALSE(sluice_rows_match(&Table, &Rows, &Found, 0));
  EXPECT_FALSE(sluice_rows_match(&Table, &Rows, &Found, 1));
}
