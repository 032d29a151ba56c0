#include "CPU/WindowRace.h"
#include "gtest/gtest.h"

using namespace sluice::rt;

namespace {
/// A stretch of tiles on a clock of its own. It checks that each position runs
/// once and in order, and that the window is empty whenever it is left.
struct Stretch final : WindowTrack {
  Stretch(unsigned Axis, int64_t Length, double WindowPace)
      : WindowPace(WindowPace) {
    T.StreamAxis = Axis;
    T.Tile[Axis] = Thickness + 3;
    T.Pieces.emplace_back().Skew[Axis] = Ramp;
    Tiles.Hi[Axis] = Length;
  }

  void advance(int64_t Position, double Pace) {
    EXPECT_GE(Position, Next);
    if (Next <= Disturbed && Disturbed < Position)
      Now += 1e6;
    Now += double(Position - Next) * Pace;
    Next = Position;
  }
  void runInPlace(const Box &Part) override {
    EXPECT_GE(Next, WindowEnd);
    EXPECT_EQ(Part.Lo[T.StreamAxis], Next);
    advance(Part.Hi[T.StreamAxis], PlainPace);
  }
  void startWindow(const Box &Part) override {
    EXPECT_GE(Next, WindowEnd);
    EXPECT_EQ(Part.Lo[T.StreamAxis], Next);
    WindowEnd = Part.Hi[T.StreamAxis];
    WindowStart = Next;
    ++NumStarts;
  }
  void runWindowUntil(int64_t Position) override {
    EXPECT_LE(Position, WindowEnd);
    EXPECT_TRUE(Position == WindowEnd ||
                (Position - WindowStart) % Thickness == 0);
    if (Next == WindowStart && Position != Next)
      Now += SecondsToFill;
    advance(Position, WindowPace);
  }
  double workIn(const Box &Part) override { return 1e6 * volumeOf(Part); }
  double seconds() override { return Now; }

  /// Returns whether the window is to run the rest.
  bool race() {
    Next = WindowEnd = NumStarts = 0;
    const Box Left = raceWindow(*this, T, Thickness, Tiles);
    EXPECT_GE(Next, WindowEnd);
    EXPECT_EQ(Left.Lo[T.StreamAxis], Next);
    EXPECT_LE(Next, Tiles.Hi[T.StreamAxis]);
    EXPECT_EQ(Left.Hi[T.StreamAxis], Tiles.Hi[T.StreamAxis]);
    return T.Record.Lead >= 0;
  }

  static constexpr int64_t Thickness = 4, Ramp = 23;
  Task T;
  Box Tiles = UnitBox;
  double WindowPace, PlainPace = 1, SecondsToFill = 0, Now = 100;
  int64_t Disturbed = -1, Next = 0, WindowStart = 0, WindowEnd = 0,
          NumStarts = 0;
};
} // namespace

TEST(WindowRace, TakesTheWindowOnlyIfItIsFaster) {
  for (unsigned Axis = 0; Axis != NumDims; ++Axis)
    for (int64_t Length : {130, 301, 4000})
      for (double Pace : {0.5, 0.9, 0.99, 1.0, 3.0})
        EXPECT_EQ(Stretch(Axis, Length, Pace).race(), Pace < 0.95)
            << Axis << " " << Length << " " << Pace;
}

TEST(WindowRace, EndsEarlyOnAClearLead) {
  Stretch Clear(1, 4000, 0.5), Close(1, 4000, 0.9);
  Clear.race();
  Close.race();
  EXPECT_EQ(Clear.NumStarts, 1);
  EXPECT_EQ(Close.NumStarts, 2);
  EXPECT_LT(Close.Next, 400);
}

TEST(WindowRace, DoesNotTimeTheFillingOfTheWindow) {
  Stretch S(0, 300, 0.9);
  S.SecondsToFill = 1000;
  EXPECT_TRUE(S.race());
}

TEST(WindowRace, OutlastsOneDisturbedLap) {
  for (double Pace : {0.9, 1.1, 3.0})
    for (int64_t Position = 0; Position != 200; ++Position) {
      Stretch S(1, 4000, Pace);
      S.Disturbed = Position;
      EXPECT_EQ(S.race(), Pace < 1) << Pace << " " << Position;
    }
}

TEST(WindowRace, AddsUpItsRuns) {
  Stretch S(1, 4000, 0.7);
  EXPECT_TRUE(S.race());
  S.WindowPace = 1.2;
  EXPECT_TRUE(S.race());
  EXPECT_FALSE(S.race());
}

TEST(WindowRace, LearnsNothingFromAClockThatStands) {
  Stretch S(1, 4000, 0);
  S.PlainPace = 0;
  S.race();
  EXPECT_EQ(S.T.Record.Lead, 0);
}

TEST(WindowRace, RulesOutAStretchThatIsTooShort) {
  Stretch S(1, 100, 0.5);
  EXPECT_FALSE(S.race());
  EXPECT_TRUE(S.T.Record.IsRuledOut);
  EXPECT_EQ(S.Next, 0);
}
