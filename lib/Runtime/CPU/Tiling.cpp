// A trip streams a window along the outermost axis through each strip of the
// grid. The window is as long as the trip's skew and must fit a cache. A deeper
// trip means fewer of them but thinner strips, whose skewed sides are fetched
// twice. The model counts that traffic, in trips through main memory.

#include "CPU/Tiling.h"
#include <cmath>

using namespace sluice::rt;

/// Shorter rows waste vector lanes and defeat the prefetcher.
constexpr int64_t ShortestRow = 256, WidestVector = 64;
/// Enough that calling a kernel costs little beside running it.
constexpr double CellsInCall = 2048;
/// The kernel of a recurrence hides its latency by running rows together: six
/// or eight, or fewer if it is long.
constexpr double RowsInWavefront = 24;
/// Other data, and uneven use of its sets, take a part of each cache. The
/// last one is also shared, perhaps with programs that we cannot see.
constexpr double ShareOfL2 = 0.6;
constexpr double ShareOfL3 = 0.3;
/// For each sweep, in trips through main memory.
constexpr double CostOfArithmetic = 0.25;
constexpr double CostOfL3 = 0.08;
constexpr double CostOfL3InThickTiles = 0.02;
constexpr double CostOfSeam = 0.5;
/// No prefetcher foresees where the next row of a strip starts. In the time
/// that a sweep waits there, so much of each array could have come from memory.
constexpr double RowStartInBytes = 512;
/// Nor where the next plane of a tile starts. Each part of a plane is long
/// enough for that wait, and the rows at its sides, to cost little.
constexpr double StreamInBytes = 128 * RowStartInBytes;

double sluice::rt::roomInLastCache(const Caches &Sizes, unsigned NumBands) {
  return std::min(ShareOfL3, 2 * ShareOfL3 / NumBands) * Sizes.L3InBytes;
}

namespace {

struct Candidate {
  Tiling Choice;
  double Cost = HUGE_VAL;
};

class Model {
public:
  Model(const Stretch &C, const sluice_region &Region, const Caches &Sizes,
        unsigned NumThreads)
      : C(C), Region(Region), Sizes(Sizes), NumThreads(NumThreads) {}

  Tiling choose() {
    constexpr uint32_t MaxTrips = 96;
    uint32_t Most = Region.Unroll ? 1 : std::min(C.NumSweeps, MaxTrips);
    for (uint32_t Trips = 1; Trips <= std::max(Most, 1U); ++Trips)
      for (unsigned Axis = C.StreamAxis; Axis != NumDims; ++Axis)
        if (Axis == C.StreamAxis || (NumThreads > 1 && C.Divisible[Axis]))
          tryBands({Trips, {}, Axis});
    return Best.Choice;
  }

private:
  double skewOf(const Tiling &T, unsigned Axis) const {
    return double(C.Skew[Axis]) / T.NumTrips;
  }

  int64_t extentIn(const Tiling &T, unsigned Axis) const {
    return divideUp(extentOf(C.Grid, Axis),
                    Axis == T.BandAxis ? T.NumBands : 1);
  }

  /// The length that the region's options give an axis, or 0.
  int64_t forcedLength(unsigned Axis) const {
    return Axis && C.Tileable[Axis] ? Region.Tile[InnerDim - Axis] : 0;
  }

  void tryBands(Tiling T) {
    if (C.Divisible[T.BandAxis]) {
      // A band shrinks from both sides, and should keep a good part of itself.
      double Narrowest = 3 * skewOf(T, T.BandAxis) + 1;
      if (T.BandAxis == InnerDim && !Region.Tile[0])
        Narrowest = std::max<double>(Narrowest, ShortestRow);
      T.NumBands = std::clamp<double>(extentOf(C.Grid, T.BandAxis) / Narrowest,
                                      1, NumThreads);
    }
    if (C.StreamAxis == InnerDim || !C.Tileable[InnerDim] ||
        forcedLength(InnerDim))
      return tryRows(T, forcedLength(InnerDim));
    tryRows(T, 0);
    for (int64_t Strips = 2;; Strips *= 2) {
      int64_t Length = divideUp(extentIn(T, InnerDim), Strips);
      if (Length < ShortestRow)
        break;
      tryRows(T, divideUp(Length, WidestVector) * WidestVector);
    }
  }

  void tryRows(Tiling T, int64_t RowLength) {
    T.Tile[InnerDim] = RowLength;
    tryCache(T, ShareOfL2 * Sizes.L2InBytes, /*InL3=*/false);
    tryCache(T, roomInLastCache(Sizes, T.NumBands), /*InL3=*/true);
  }

  void tryCache(Tiling T, double SizeInBytes, bool InL3) {
    const unsigned Stream = C.StreamAxis;
    double Row = T.Tile[InnerDim] ? T.Tile[InnerDim] : extentIn(T, InnerDim);
    double Cells = SizeInBytes / C.BytesInCell;
    if (T.Tile[InnerDim])
      Cells *= std::min(1.0, Row / C.RowPeriod);
    // A job reads about as far to each side as it is skewed against the last.
    auto Reach = [&](unsigned Axis) {
      return std::ceil(double(C.Skew[Axis]) / std::max(C.NumSweeps - 1, 1U));
    };
    // A window beyond the second cache moves in tiles that fit it, and are
    // thick enough that one job finds most of its input left there by the last.
    const double CellsInL2 = ShareOfL2 * Sizes.L2InBytes / C.BytesInCell;
    bool Thick = InL3 && !Stream && C.Tileable[1];
    const double CellsInStream = StreamInBytes / C.StrideInBytes;
    double Planes = Thick ? std::max(8.0, 2 * Reach(Stream)) : 1;
    // Where jobs trail each other by less than a plane, as those of one step on
    // a staggered grid do, it matters more that they meet in the second cache.
    if (Thick && C.NumSweeps > 1 && C.Skew[Stream] < C.NumSweeps - 1)
      Planes =
          std::clamp(std::floor(CellsInL2 /
                                std::min(CellsInStream, Row * extentIn(T, 1))) -
                         1,
                     1.0, Planes);
    if (InL3 && Stream == 1) {
      const double Best = std::max(8.0, 4 * Reach(Stream)),
                   Fitting = std::floor(CellsInL2 / Row) - 2 * Reach(Stream);
      Thick = Fitting >= Best / 2;
      Planes = Thick ? std::min(Best, Fitting) : Best;
    }
    if (C.HasRecurrence && Stream == 1)
      Planes = std::max(Planes, RowsInWavefront);
    if (Stream == InnerDim)
      Planes = CellsInCall;
    double Window = skewOf(T, Stream) + Reach(Stream) + Planes;
    double Slice = Stream == InnerDim ? 1 : Row, Needed = Slice;
    if (!Stream) {
      int64_t Rows = extentIn(T, 1);
      if (C.Tileable[1]) {
        double Fitting = std::max(1.0, Cells / (Window * Row) - 2 * Reach(1));
        if (Thick)
          Fitting = std::min(
              Fitting,
              std::max({8 * Reach(1) + 1, CellsInStream / Row,
                        CellsInL2 / ((Planes + 2 * Reach(Stream)) * Row) -
                            2 * Reach(1)}));
        int64_t Skewed = Rows + int64_t(skewOf(T, 1));
        if (forcedLength(1))
          Rows = T.Tile[1] = forcedLength(1);
        else if (Fitting < Rows)
          Rows = T.Tile[1] = divideUp(Skewed, divideUp(Skewed, Fitting));
      }
      Slice *= Rows;
      Needed *= Rows + 2 * Reach(1);
    }
    T.Tile[Stream] = streamLength(Slice, Planes, Cells / Needed - Window);

    double Traffic = T.NumTrips;
    for (unsigned A = Stream + 1; A != NumDims; ++A)
      if (T.Tile[A])
        Traffic *= 1 + (skewOf(T, A) + Reach(A) +
                        (A == InnerDim ? ShortestRow / 4 : 0)) /
                           T.Tile[A];
    if (Window * Needed > 1.1 * Cells)
      Traffic += C.NumSweeps * (2 - Cells / (Window * Needed));
    // Seams run later, from memory.
    double Seams =
        (T.NumBands - 1) * skewOf(T, T.BandAxis) / extentOf(C.Grid, T.BandAxis);
    double CostOfCache = Thick ? CostOfL3InThickTiles : InL3 ? CostOfL3 : 0;
    double CostOfRows =
        T.Tile[InnerDim] ? RowStartInBytes / (Row * C.StrideInBytes) : 0;
    double Cost =
        Traffic + C.NumSweeps * (CostOfCache + CostOfRows + CostOfArithmetic +
                                 CostOfSeam * Seams);
    Cost /= T.NumBands;
    if (T.BandAxis != Stream)
      Cost *= 1.1;
    if (Cost < Best.Cost)
      Best = {T, Cost};
  }

  int64_t streamLength(double CellsInSlice, double Least,
                       double SpareSlices) const {
    if (int64_t Forced = forcedLength(C.StreamAxis))
      return Forced;
    double Cells = std::max(CellsInCall, 0.5 * Sizes.L1InBytes / C.BytesInCell);
    // A row has ends to pay for as well, and streams as fast from the L2.
    if (C.StreamAxis == InnerDim)
      Cells *= 4;
    // Between two calls the processor stops fetching ahead.
    constexpr double RowsInCall = 4;
    if (C.StreamAxis == 1)
      Cells = std::max(Cells, RowsInCall * CellsInSlice);
    double Length = std::min(std::ceil(Cells / CellsInSlice), 1 + SpareSlices);
    Length = std::max(Length, Least);
    if (C.HasRecurrence && C.StreamAxis == 1)
      Length = std::ceil(Length / RowsInWavefront) * RowsInWavefront;
    if (Region.Tile[0])
      Length = std::min<double>(Length, Region.Tile[0]);
    if (C.StreamAxis == InnerDim)
      return divideUp(Length, WidestVector) * WidestVector;
    return Length;
  }

  const Stretch &C;
  const sluice_region &Region;
  const Caches &Sizes;
  unsigned NumThreads;
  Candidate Best;
};

} // namespace

Tiling sluice::rt::chooseTiling(const Stretch &C, const sluice_region &Region,
                                const Caches &Sizes, unsigned NumThreads) {
  return Model(C, Region, Sizes, NumThreads).choose();
}
