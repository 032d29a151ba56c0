// Chooses pitches and lanes.

#include "Frame.h"

using namespace sluice;
using namespace sluice::fpga;

/// Innermost first: where only rows are buffered, and where planes are.
static constexpr int64_t RowPitch[] = {512}, PlanePitch[] = {64, 32};
/// A beat is one of OpenCL's vector types.
static constexpr unsigned MaxLanes = 16;
static constexpr unsigned BeatInBytes = 32, DefaultLanes = 8;
static constexpr size_t MaxUnrolledNodes = 1024;

Frame::Frame(unsigned Rank, unsigned Lanes, const Options &Opts,
             const Tap &Before, const Tap &After, const Tap &MaxAge)
    : Rank(Rank), Lanes(Lanes), Before(Before), After(After) {
  unsigned Outermost = 0;
  while (Outermost < InnerDim && !MaxAge[Outermost])
    ++Outermost;
  for (unsigned Dim = Outermost + 1; Dim < NumDims; ++Dim) {
    unsigned Index = InnerDim - Dim;
    int64_t Margins = int64_t(Before[Dim]) + After[Dim];
    Pitch[Dim] =
        Index < Opts.Pitch.size()
            ? std::max<int64_t>(Opts.Pitch[Index], Margins + 1)
            : std::max((Outermost ? RowPitch : PlanePitch)[Index], 2 * Margins);
  }
  Pitch[InnerDim] = llvm::alignTo(Pitch[InnerDim], Lanes);
}

double Frame::efficiency() const {
  double Share = 1;
  for (unsigned Dim = 0; Dim < NumDims; ++Dim)
    if (Pitch[Dim])
      Share *= double(owned(Dim)) / Pitch[Dim];
  return Share;
}

int64_t Frame::cellsIn(const Tap &Age) const {
  // Saturates far above any budget, and far below an overflow.
  constexpr double Huge = int64_t(1) << 36;
  return std::min(Huge,
                  (double(Age[0]) * Pitch[1] + Age[1]) * Pitch[2] + Age[2]);
}

unsigned fpga::chooseLanes(const Options &Opts, size_t NumNodes,
                           unsigned WidestInBytes) {
  if (Opts.VectorLength)
    return std::min(Opts.VectorLength, MaxLanes);
  unsigned Lanes = std::min(DefaultLanes, BeatInBytes / WidestInBytes);
  while (Lanes > 1 && Lanes * NumNodes > MaxUnrolledNodes)
    Lanes /= 2;
  return Lanes;
}
