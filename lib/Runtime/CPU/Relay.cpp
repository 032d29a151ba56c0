#include "CPU/Relay.h"

using namespace sluice::rt;

/// Threads meet after each phase, in the time of so many operations.
constexpr double WorkForOneMeeting = 50000;
/// Staggered strips hand over a cache line in each row, and so reach about this
/// share of their threads' speed.
constexpr double YieldOfStrips = 0.7;
/// Of a grid beyond the cache, so that it does not wait for memory.
constexpr uint32_t FewestSweepsInTrip = 4;

bool sluice::rt::tryRelay(Tiling &T, const Stretch &C, double Work,
                          unsigned NumStaggered, const sluice_region &Region,
                          const Caches &Sizes, unsigned NumThreads) {
  if (Region.Unroll || C.StreamAxis == InnerDim)
    return false;
  const double Bytes = C.BytesInCell * volumeOf(C.Grid);
  const int64_t Length = extentOf(C.Grid, C.StreamAxis);
  const double Meeting = Region.Tile[0] ? 0 : WorkForOneMeeting;
  // The first band shrinks by the skew, and the last grows.
  const double Uneven = C.Skew[C.StreamAxis] / (4.0 * Length);
  const uint32_t Fewest = 2 * Bytes > Sizes.L3InBytes ? FewestSweepsInTrip : 1;
  double Best = Work / std::max(1.0, YieldOfStrips * NumStaggered);
  for (uint32_t Depth = Fewest; Depth <= C.NumSweeps / T.NumTrips; ++Depth)
    for (unsigned Bands = 2; Bands <= NumThreads && Bands <= Length; ++Bands) {
      const double InPhase =
          Work * Depth / C.NumSweeps * (1.0 / Bands + Uneven);
      const double Cost =
          (divideUp(C.NumSweeps, Depth) + Bands - 1) * (InPhase + Meeting);
      if (Cost < Best) {
        Best = Cost;
        T.NumRelayed = Bands;
        T.ShareOfGroup = double(Depth) / C.NumSweeps;
      }
    }
  if (T.NumRelayed == 1)
    return false;
  T.NumTrips = 1;
  // Each end of a band cuts a wavefront short, and so would tiles.
  if (!Region.Tile[0] && Bytes <= T.NumRelayed * Sizes.L2InBytes)
    T.Tile[C.StreamAxis] = Length + C.Skew[C.StreamAxis];
  return true;
}

std::vector<std::vector<Task>> sluice::rt::relay(const Task &Whole,
                                                 const Tiling &T) {
  const unsigned Axis = Whole.StreamAxis;
  Box Space = {};
  double Volume = 0, Before = 0;
  for (const Piece &P : Whole.Pieces) {
    Space = hull(Space, shifted(P.Positions, P.Skew));
    Volume += volumeOf(P.Positions);
  }
  const std::vector<Task> Idle(T.NumRelayed, {{}, Whole.Tile, Axis});
  std::vector<std::vector<Task>> Phases;
  for (const Piece &P : Whole.Pieces) {
    const size_t Group =
        (Before + volumeOf(P.Positions) / 2) / (T.ShareOfGroup * Volume);
    Before += volumeOf(P.Positions);
    Phases.resize(std::max(Phases.size(), Group + T.NumRelayed), Idle);
    for (unsigned B = 0; B != T.NumRelayed; ++B) {
      const Box Band =
          shifted(partOf(Space, Axis, B, T.NumRelayed), P.Skew, -1);
      if (const Box Own = intersect(P.Positions, Band); !isEmpty(Own))
        Phases[Group + B][B].Pieces.push_back({P.Job, Own, P.Skew});
    }
  }
  return Phases;
}
