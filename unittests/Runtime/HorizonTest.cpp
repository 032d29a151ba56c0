#include "Horizon.h"
#include "sluice/Runtime/Choice.h"
#include "sluice/Runtime/Tentative.h"
#include "gtest/gtest.h"
#include <cmath>

using namespace sluice::rt;

/// After steps 1 to 5, each of which gives its hints.
template <typename Function> static Horizon after(Function GiveHints) {
  Horizon End;
  for (unsigned Step = 1; Step <= 5; ++Step) {
    GiveHints(Step);
    End.note(Step);
  }
  return End;
}

TEST(Horizon, TrustsACountOnlyWhileItFalls) {
  EXPECT_EQ(after([](unsigned T) { sluice_steps_left(60 - T); }).likely(), 55);
  const Horizon Later = after([](unsigned) {});
  EXPECT_EQ(Later.likely(), std::nullopt);
  EXPECT_EQ(Later.atMost(), HUGE_VAL);
}

TEST(Horizon, FollowsAResidualToItsLimit) {
  // Step 20 leaves the first residual that is under the limit.
  auto Halve = [](unsigned T) { sluice_step_test(2.0 / (1 << T), 1e-6); };
  EXPECT_EQ(after(Halve).likely(), 15);
  EXPECT_EQ(after([&](unsigned T) {
              Halve(T);
              sluice_steps_at_most(12 - T);
            }).likely(),
            7);
  for (double Limit : {0.5, 0.0, -1.0, double(NAN)})
    EXPECT_EQ(after([&](unsigned T) { sluice_step_test(T, Limit); }).likely(),
              std::nullopt);
}
