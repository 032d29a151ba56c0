// Hardware that is written in SPD. A design says only how far along a stream
// each tap lies, and SPD's compiler balances the delays; so there are no lags.

#include "sluice/Schedule/Description.h"
#include "sluice/Stream/Flows.h"
#include "sluice/Support/Reasons/Hardware.def"

using namespace llvm;
using namespace sluice;
using namespace sluice::schedule;
using namespace sluice::stream;

constexpr double MaxCellsInBuffer = 1 << 25;
/// For rank 2 and for rank 3: where the arrays show no size, and at most.
constexpr Frame::Extents UsualPitch[] = {{0, 0, 256}, {0, 32, 64}};
constexpr int64_t MaxKnownPitch[] = {4096, 128};

/// How much further the flows of K can carry an error, passing each store once.
/// A grid is not cut where a recurrence moves.
static int32_t spreadOfFlows(const Kernel &K, unsigned Dim, int Side) {
  std::map<NodeId, int32_t> ByStore;
  for (const Flow &F : findFlows(K))
    if (!F.Recurs)
      ByStore[F.Store] = std::max(ByStore[F.Store], -Side * F.Distance[Dim]);
  int64_t Sum = 0;
  for (int32_t Distance : make_second_range(ByStore))
    Sum += Distance;
  return std::min<double>(Sum, MaxCellsInBuffer);
}

/// Follows the errors of a strip's cut edge through the stages. The host turns
/// off iterations that would store outside the strip, as their cells would wrap
/// into the next row; so a stage spreads errors by the whole span of its taps.
static int32_t spreadOfErrors(const Pipeline &P, unsigned Dim, int Side) {
  std::vector<int32_t> Errors(P.Versions.size());
  int32_t Farthest = 0;
  for (const Stage &S : P.Stages) {
    int32_t Before = 0, Ahead = 0, Behind = 0;
    for (const Read &R : S.Reads) {
      Before = std::max(Before, Errors[R.Version]);
      Ahead = std::max(Ahead, Side * R.Offset[Dim]);
    }
    for (const Write &W : S.Writes) {
      Before = std::max(Before, Errors[W.Old]);
      Ahead = std::max(Ahead, Side * W.Offset[Dim]);
      Behind = std::max(Behind, -Side * W.Offset[Dim]);
    }
    int32_t After = std::min<double>(Before + Ahead + Behind +
                                         spreadOfFlows(P.bodyOf(S), Dim, Side),
                                     MaxCellsInBuffer);
    for (const Write &W : S.Writes)
      Errors[W.New] = After;
    Farthest = std::max(Farthest, After);
  }
  return Farthest;
}

/// The greatest size of a dimension that constant strides show, or 0.
static int64_t knownExtent(const Pipeline &P, unsigned Dim) {
  int64_t Extent = 0;
  for (unsigned Call : P.StageCalls)
    for (const Stream &S : P.Bodies[Call].Streams) {
      int64_t Outer = S.StrideInBytes[Dim - 1].value_or(0);
      int64_t Inner = S.StrideInBytes[Dim].value_or(0);
      if (Inner > 0 && Outer > Inner)
        Extent = std::max(Extent, Outer / Inner);
    }
  return Extent;
}

static Error layOut(Schedule &S, const Frame::Extents &Asked) {
  Frame::Extents Usual = UsualPitch[S.hasRows()];
  for (unsigned Dim = 0; Dim < NumDims; ++Dim) {
    S.Tile.Before[Dim] = spreadOfErrors(S.P, Dim, -1);
    S.Tile.After[Dim] = spreadOfErrors(S.P, Dim, 1);
    if (int64_t Known = Dim ? knownExtent(S.P, Dim) : 0)
      Usual[Dim] = std::min(Known, MaxKnownPitch[S.hasRows()]);
  }
  unsigned Outer = S.P.firstDim();
  S.Tile.cutStrips(Outer, Asked, Usual);
  double Cells = 1.0 + S.Tile.Before[Outer] + S.Tile.After[Outer];
  for (unsigned Dim = Outer + 1; Dim < NumDims; ++Dim)
    Cells *= S.Tile.Pitch[Dim];
  return Cells > MaxCellsInBuffer
             ? refuse(Reason::LineBufferTooLarge, S.P.Where)
             : Error::success();
}

Description schedule::describeSPD(unsigned Lanes, const Frame::Extents &Pitch) {
  Description On{"fpga", {Abilities::Staged}};
  On.Takes.IsInterruptible = On.Takes.HasSideResults = true;
  On.Takes.StoresTwice = On.Takes.KeepsOrder = true;
  On.Takes.MaxTap = INT32_MAX;
  On.Sizes = [=](const Pipeline &) -> SmallVector<TileSize> {
    return {{int(Lanes)}};
  };
  On.LayOut = [=](Schedule &S) { return layOut(S, Pitch); };
  On.Depths = {1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64};
  On.NeedsTimeLoop = false;
  return On;
}
