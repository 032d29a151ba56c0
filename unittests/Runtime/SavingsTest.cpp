#include "Devices/Savings.h"
#include <gtest/gtest.h>

using namespace sluice::rt;

namespace {

/// A step takes the CPU a second and the GPU nothing, and moving takes 3.
struct SavingsTest : testing::Test {
  double steps(uint64_t Count) {
    Sample.Step += Sample.NumSteps = Count;
    Sample.Seconds = Count;
    Sample.WarmSeconds = Count * WarmShare;
    if (Sample.EndsInSync)
      Paid = 0;
    return Saved.add(Sample, {0, 3, 0}, Paid, Regret);
  }
  void enterAgain() {
    ++Sample.Entry;
    Sample.Step = Paid = Regret = 0;
  }

  Savings Saved;
  CpuSample Sample = {0, 0, /*Entry=*/1};
  double Paid = 0, Regret = 0, WarmShare = 1;
};

TEST_F(SavingsTest, FollowTheCount) {
  Sample.Hints.Left = 100;
  EXPECT_EQ(steps(8), 97);
  Sample.Hints.Left = 2;
  EXPECT_EQ(steps(98), -1);
}

TEST_F(SavingsTest, TakeAnUnfinishedFirstStepToBeHalfDone) {
  Sample.Hints.Left = 3;
  Sample.IsMidStep = true;
  EXPECT_EQ(steps(1), 3);
}

TEST_F(SavingsTest, LeaveOutFirstTouches) {
  Sample.Hints.Left = 100;
  WarmShare = 0.25;
  EXPECT_EQ(steps(8), 22);
  Sample.Hints.Left = 92;
  WarmShare = 1;
  EXPECT_EQ(steps(8), 89);
}

TEST_F(SavingsTest, GuessAtALoopWithoutACount) {
  EXPECT_EQ(steps(1), 29);
  EXPECT_EQ(steps(99), 97);
  Sample.Hints.AtMost = 4;
  enterAgain();
  EXPECT_EQ(steps(1), 1);
}

TEST_F(SavingsTest, RememberThatALoopWasShort) {
  steps(2);
  enterAgain();
  EXPECT_EQ(steps(1), -2);
}

TEST_F(SavingsTest, AreNoneIfEachStepTakesTheDataBack) {
  Sample.Hints.Left = 100;
  Sample.EndsInSync = true;
  EXPECT_LT(steps(1), 0);
}

} // namespace
