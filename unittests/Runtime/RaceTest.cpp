#include "Race.h"
#include "gtest/gtest.h"

using namespace sluice::rt;

namespace {
/// A time loop of two nests, on a clock of its own.
struct Loop {
  /// Returns the seconds that the steps take.
  double run(unsigned NumSteps) {
    double Start = Now;
    for (unsigned Step = 0; Step != NumSteps; ++Step)
      for (const char &Nest : Nests)
        launch(&Nest);
    flush();
    return Now - Start;
  }
  void launch(const void *Nest) {
    if (Sides.approach(Nest, Doubts) || NumWaiting == 2 * Depth)
      flush();
    if (Sides.enter(Work, !NumWaiting) == Race::Kernels)
      ++NumWaiting;
    else
      Now += Work * OriginalPace;
  }
  void flush() {
    Now +=
        NumWaiting * Work * KernelPace * (NumWaiting > 2 ? 1 : CostOfOneStep);
    if (NumWaiting && !NumPageFaults) {
      NumPageFaults = long(FaultsInSeconds * 1e6);
      Now += FaultsInSeconds;
    }
    NumWaiting = 0;
  }
  double best(unsigned NumSteps) const {
    return 2 * NumSteps * Work * std::min(KernelPace, OriginalPace);
  }

  double Work, KernelPace, OriginalPace;
  Race::Doubt Doubts = Race::Doubt::None;
  unsigned Depth = 64, NumWaiting = 0;
  /// Of kernels that cannot cascade; and of the first that run.
  double CostOfOneStep = 1, FaultsInSeconds = 0;
  double Now = 100;
  long NumPageFaults = 0, NumReadings = 0;
  char Nests[2] = {};
  Race Sides{[this] {
    ++NumReadings;
    return Race::Usage{Now, NumPageFaults};
  }};
};
} // namespace

TEST(Race, DropsSlowKernels) {
  for (double Loss : {1.3, 3.0, 10.0}) {
    Loop L = {2e6, 2e-11 * Loss, 2e-11};
    EXPECT_LT(L.run(4000), 1.1 * L.best(4000)) << Loss;
    EXPECT_EQ(L.Sides.leader(), Race::Originals);
  }
}

TEST(Race, CostsFastKernelsLittle) {
  for (double Work : {2e5, 5e6, 1e9})
    for (unsigned NumSteps : {500, 20000}) {
      Loop L = {Work, 1e-11, 1e-10};
      EXPECT_LT(L.run(NumSteps), 1.05 * L.best(NumSteps)) << Work;
      EXPECT_EQ(L.Sides.leader(), Race::Kernels);
    }
}

TEST(Race, LeavesAShortLoopOfLargeStepsAlone) {
  Loop L = {1e9, 1e-11, 1e-10};
  EXPECT_NEAR(L.run(128), L.best(128), 1e-9);
}

TEST(Race, JudgesDoubtfulKernelsEarly) {
  for (double Loss : {1.1, 1.25, 2.0, 3.0}) {
    Loop Slow = {1e9, 1e-10 * Loss, 1e-10, Race::Doubt::Slight};
    EXPECT_LT(Slow.run(24), 1.1 * Slow.best(24)) << Loss;
  }
  Loop Fast = {1e9, 1e-11, 1e-10, Race::Doubt::Slight};
  EXPECT_NEAR(Fast.run(128), Fast.best(128), 1e-9);
}

TEST(Race, JudgesStepsThatCannotCascade) {
  Loop L = {1e9, 3e-11, 2e-11};
  L.Depth = 1;
  EXPECT_LT(L.run(24), 1.1 * L.best(24));
  EXPECT_EQ(L.Sides.leader(), Race::Originals);
}

TEST(Race, SeesTheCascadeBetweenTwoRareNests) {
  constexpr unsigned NumRounds = 6;
  const char Residual = 0;
  for (unsigned NumSteps : {10, 100}) {
    Loop L = {1e8, 1e-11, 1e-10, Race::Doubt::Slight};
    const double Start = L.Now;
    for (unsigned Round = 0; Round != NumRounds; ++Round) {
      L.run(NumSteps);
      L.launch(&Residual);
      L.flush();
    }
    EXPECT_LT(L.Now - Start, 1.06 * L.best(NumRounds * NumSteps)) << NumSteps;
  }
}

TEST(Race, KeepsKernelsThatWinOnlyInACascade) {
  Loop L = {1e9, 4e-11, 1e-10, Race::Doubt::Slight};
  L.CostOfOneStep = 3;
  EXPECT_LT(L.run(48), 1.1 * L.best(48));
  EXPECT_EQ(L.Sides.leader(), Race::Kernels);
}

TEST(Race, DoesNotBlameKernelsForNewPages) {
  Loop L = {1e9, 1e-11, 1e-10, Race::Doubt::Slight};
  L.FaultsInSeconds = 1;
  EXPECT_NEAR(L.run(48), L.best(48) + 1, 1e-9);
}

TEST(Race, TakesKernelsBackOnceTheyAreFaster) {
  Loop L = {2e6, 4e-11, 2e-11};
  L.run(300);
  ASSERT_EQ(L.Sides.leader(), Race::Originals);
  L.KernelPace = 5e-12;
  L.run(4000);
  EXPECT_EQ(L.Sides.leader(), Race::Kernels);
}

TEST(Race, DoesNotJudgeByTheLeadersBestLap) {
  Loop L = {5e6, 2e-11, 1e-10};
  L.Depth = 2;
  L.run(20);
  L.KernelPace = 3e-11;
  L.OriginalPace = 2.5e-11;
  L.run(500);
  EXPECT_EQ(L.Sides.leader(), Race::Originals);
}

TEST(Race, JudgesKernelsUnderGraveDoubtThatLookFast) {
  Loop Slow = {1e9, 3e-11, 2e-11, Race::Doubt::Grave};
  EXPECT_LT(Slow.run(24), 1.1 * Slow.best(24));
  Loop Fast = {1e9, 3e-11, 1e-10, Race::Doubt::Grave};
  EXPECT_LT(Fast.run(128), 1.05 * Fast.best(128));
}

TEST(Race, SeldomReadsTheClockOnceItHasSettled) {
  Loop L = {2e5, 1e-11, 1e-10};
  L.Depth = 1;
  L.run(20000);
  EXPECT_LT(L.NumReadings, 80);
}
