#include "CPU/WindowRace.h"
#include <cmath>

using namespace sluice::rt;

namespace {
/// Takes laps from the front of a stretch of tiles.
struct Racer {
  Box take(int64_t Length) {
    Box Part = Left;
    Left.Lo[Axis] = Part.Hi[Axis] = Left.Lo[Axis] + Length;
    return Part;
  }
  double paceOf(int64_t Length, bool InWindow);

  WindowTrack &Track;
  Box Left;
  const unsigned Axis;
  /// At each end of a lap: a tile that fills the window, or empties it.
  const int64_t Untimed;
};
} // namespace

/// Seconds for an operation.
double Racer::paceOf(int64_t Length, bool InWindow) {
  const Box All = take(Length + 2 * Untimed);
  Box Part = All;
  Part.Hi[Axis] = Part.Lo[Axis];
  auto Advance = [&](int64_t By) {
    Part.Lo[Axis] = Part.Hi[Axis];
    Part.Hi[Axis] += By;
    InWindow ? Track.runWindowUntil(Part.Hi[Axis]) : Track.runInPlace(Part);
  };
  if (InWindow)
    Track.startWindow(All);
  Advance(Untimed);
  const double Start = Track.seconds();
  Advance(Length);
  const double Pace = (Track.seconds() - Start) / Track.workIn(Part);
  Advance(Untimed);
  return Pace;
}

/// The better of two laps counts, as either may be disturbed.
Box sluice::rt::raceWindow(WindowTrack &Track, const Task &T, int64_t Thickness,
                           const Box &Tiles) {
  constexpr int64_t NumLaps = 2, LapsInStretch = 24;
  constexpr double WorkInLap = 3e7;
  // A window costs its memory too, and the laps are not exact.
  constexpr double Handicap = 1.02, ClearLead = 1.25;
  const unsigned Axis = T.StreamAxis;
  // In a line, every tile fills the window and empties it.
  Racer Own = {Track, Tiles, Axis, Axis == InnerDim ? 0 : Thickness};
  const int64_t Length = extentOf(Tiles, Axis),
                Unit = std::max(Thickness, T.Tile[Axis]);
  int64_t Ramp = 0;
  for (const Piece &P : T.Pieces)
    Ramp = std::max(Ramp, P.Skew[Axis]);
  int64_t Lap = std::min<double>(Length * WorkInLap / Track.workIn(Tiles),
                                 double(Length) / LapsInStretch);
  Lap = divideUp(std::max(Lap, 2 * Unit), Thickness) * Thickness;
  if (Axis == InnerDim)
    Lap = std::min(Lap, (Length - Ramp) / (2 * NumLaps));
  if (Lap < 1 || Ramp + 2 * NumLaps * (Lap + 2 * Own.Untimed) > Length) {
    T.Record.IsRuledOut = true;
    T.Record.Lead = -1;
    return Tiles;
  }
  Track.runInPlace(Own.take(Ramp));
  double Paces[2] = {HUGE_VAL, HUGE_VAL};
  for (bool InWindow : {false, true, false, true})
    // A window that leads after a fair chance for the other way needs no more.
    if (!InWindow || Paces[0] <= ClearLead * Paces[1])
      Paces[InWindow] = std::min(Paces[InWindow], Own.paceOf(Lap, InWindow));
  if (double Lead = std::log(Paces[0] / Paces[1] / Handicap);
      std::isfinite(Lead))
    T.Record.Lead += Lead;
  return Own.Left;
}
