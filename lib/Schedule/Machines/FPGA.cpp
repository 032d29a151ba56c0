// An FPGA that runs OpenCL. A single work-item sweeps a strip row by row, one
// beat of neighbouring cells in each tick.

#include "sluice/Schedule/Description.h"
#include "sluice/Support/Reasons/Target.def"
#include <cmath>

using namespace llvm;
using namespace sluice;
using namespace sluice::schedule;
using namespace sluice::stream;
using Channel = ChainStorage::Channel;

/// Line buffers and channels of one nest or chain may hold this much: most of
/// the block RAM of a mid-range FPGA.
constexpr int64_t MaxBufferedInBytes = 4 << 20;
/// Where only rows are buffered, and where planes are.
constexpr Frame::Extents RowPitch = {0, 0, 512}, PlanePitch = {0, 32, 64};
/// A beat is one of OpenCL's vector types.
constexpr unsigned MaxLanes = 16, DefaultLanes = 8, BeatInBytes = 32;
constexpr size_t MaxUnrolledNodes = 1024;
/// Limits of a chain that nobody asked for. Nodes count once for each lane.
constexpr size_t MaxStages = 16, MaxNodes = 4096;
constexpr double MinEfficiency = 0.6;
/// Taps of a nest that are further apart are two streams in all but name.
constexpr int64_t MaxSpan = 4096;

static unsigned chooseLanes(const Options &Opts, size_t NumNodes,
                            unsigned WidestInBytes) {
  if (Opts.VectorLength)
    return std::min(Opts.VectorLength, MaxLanes);
  unsigned Lanes = std::min(DefaultLanes, BeatInBytes / WidestInBytes);
  while (Lanes > 1 && Lanes * NumNodes > MaxUnrolledNodes)
    Lanes /= 2;
  return Lanes;
}

/// MaxAge is the furthest that anything looks back.
static void cutStrips(Frame &Tile, const Tap &MaxAge, const Options &Opts) {
  Frame::Extents Asked = {};
  for (auto [Pitch, Given] : zip(reverse(Asked), Opts.Pitch))
    Pitch = Given;
  unsigned Outermost = MaxAge[0] ? 0 : MaxAge[1] ? 1 : InnerDim;
  Tile.cutStrips(Outermost, Asked, Outermost ? RowPitch : PlanePitch);
}

/// For each version, a channel to each reader, with the ages that it needs.
static std::vector<std::vector<Channel>> findReaders(const Schedule &S) {
  std::vector<std::vector<Channel>> Paths(S.Lines.size());
  auto Use = [&](unsigned Kernel, VersionId V, const Tap &Age) {
    if (Paths[V].empty() || Paths[V].back().To != Kernel)
      Paths[V].push_back({V, 0, Kernel, 0, INT64_MAX, 0});
    Channel &C = Paths[V].back();
    int64_t Cells = S.Tile.cellsIn(Age);
    C.ReceivedAge =
        std::min<int64_t>(C.ReceivedAge, alignDown(Cells, S.Tile.Lanes));
    C.OldestAge = std::max(C.OldestAge, Cells);
  };
  for (auto [Index, Each] : enumerate(S.P.Stages)) {
    for (const Read &R : Each.Reads)
      Use(Index + 1, R.Version, S.ageOf(R.Version, S.lagOf(Each), R.Offset));
    for (const Write &W : Each.Writes)
      Use(Index + 1, W.Old, S.ageOf(W.Old, S.lagOf(Each), W.Offset));
  }
  for (const Buffer &B : S.P.Buffers)
    if (B.LiveOut != NoVersion)
      Use(S.P.Stages.size() + 1, B.LiveOut, S.ageOf(B.LiveOut, S.Tile.After));
  return Paths;
}

static Error layOutChain(Schedule &S, const Options &Opts) {
  size_t NumStages = S.P.Stages.size();
  if (NumStages == 1 && !S.P.Region.Repeats)
    return refuse(Reason::NoTimeLoop, S.P.Where);
  Tap MaxAge = {};
  for (const Schedule::Line &L : S.Lines)
    MaxAge = greatest(MaxAge, L.Age);
  cutStrips(S.Tile, MaxAge, Opts);

  ChainStorage &Chain = S.Storage.emplace<ChainStorage>();
  for (auto [V, Path] : zip(S.P.Versions, findReaders(S))) {
    // A beat must pass a reader before any later one needs it.
    for (size_t I = Path.size(); I-- > 1;)
      Path[I - 1].ReceivedAge =
          std::min(Path[I - 1].ReceivedAge, Path[I].ReceivedAge);
    unsigned Source = V.Stage ? *V.Stage + 1 : 0;
    int64_t Kept = 0;
    for (Channel &C : Path) {
      C.From = std::exchange(Source, C.To);
      C.SentAge = std::min(Kept, C.ReceivedAge);
      Kept = alignDown(C.OldestAge, S.Tile.Lanes);
      Chain.Channels.push_back(C);
      Chain.BufferedInBytes +=
          (C.OldestAge - C.SentAge) * bytesOf(S.P.typeOf(C.Version));
    }
  }
  bool IsModest =
      NumStages <= MaxStages &&
      size_t(S.P.nodesInStep()) * S.Depth * S.Tile.Lanes <= MaxNodes &&
      (S.Depth == 1 || S.Tile.efficiency() >= MinEfficiency);
  S.Fits =
      Chain.BufferedInBytes <= MaxBufferedInBytes && (Opts.Unroll || IsModest);
  // A single stage is no better than its nest.
  S.Cost = NumStages > 1 ? 1.0 / S.Depth : HUGE_VAL;
  return Error::success();
}

Description schedule::describeChain(const Options &Opts) {
  Description On{"fpga", deviceAbilities(), {Sweep::Raster}};
  On.Sizes = [=](const Pipeline &P) -> SmallVector<TileSize> {
    unsigned Widest = 1;
    for (const Buffer &B : P.Buffers)
      Widest = std::max(Widest, bytesOf(B.Ty));
    return {{int(chooseLanes(Opts, P.nodesInStep(), Widest))}};
  };
  On.LayOut = [=](Schedule &S) { return layOutChain(S, Opts); };
  On.Depths = {1, 2, 3, 4, 6, 8};
  On.AskedDepth = Opts.Unroll;
  On.NeedsTimeLoop = false;
  On.TooDeep = Reason::ChainTooLarge;
  On.NoGain = Reason::NoChainFits;
  return On;
}

/// For each stream with such accesses, the reach of their taps.
/// Live is Kernel::liveIn or liveOut.
template <auto Live> static std::map<unsigned, Reach> cellsOf(const Kernel &K) {
  std::map<unsigned, Reach> Cells;
  for (unsigned Stream = 0; Stream < K.Streams.size(); ++Stream)
    if (auto Box = (K.*Live)(Stream))
      Cells[Stream] = {Box->Lo, Box->Hi};
  return Cells;
}

static bool isNear(const Reach &Taps) {
  return all_of(seq(NumDims), [&](unsigned Dim) {
    return int64_t(Taps.Hi[Dim]) - Taps.Lo[Dim] <= MaxSpan;
  });
}

static NestSchedule sweepNest(const Kernel &K, const Options &Opts,
                              unsigned Lanes, std::map<unsigned, Reach> Lines) {
  Frame Tile{K.Rank, Lanes};
  for (const auto &[Stream, Taps] : Lines)
    Tile.Before = greatest(Tile.Before, Taps.span());
  cutStrips(Tile, Tile.Before, Opts);
  return {Tile, std::move(Lines)};
}

NestSchedule schedule::scheduleNest(const Kernel &K, const Options &Opts) {
  if (!K.Rank || K.Ordered)
    return sweepNest(K, Opts, 1, {});
  bool KeepsOrder =
      any_of(K.Accumulators, [](const Accumulator &A) { return !A.Fold; });
  unsigned Widest = 1;
  for (const Stream &S : K.Streams)
    Widest = std::max(Widest, bytesOf(S.Ty));
  unsigned Lanes = KeepsOrder ? 1 : chooseLanes(Opts, K.Nodes.size(), Widest);

  std::map<unsigned, Reach> Lines, Written = cellsOf<&Kernel::liveOut>(K);
  for (const auto &[Stream, Taps] : cellsOf<&Kernel::liveIn>(K))
    if (Taps.Lo != Taps.Hi && isNear(Taps) && !Written.count(Stream) &&
        K.Streams[Stream].varies(InnerDim))
      Lines[Stream] = Taps;
  NestSchedule Plan = sweepNest(K, Opts, Lanes, Lines);
  int64_t Bytes = 0;
  for (const auto &[Stream, Taps] : Lines)
    Bytes += Plan.Tile.cellsIn(Taps.span()) * bytesOf(K.Streams[Stream].Ty);
  // Strips change the order of the iterations.
  if (Bytes > MaxBufferedInBytes || (KeepsOrder && Plan.Tile.Pitch[InnerDim]))
    return sweepNest(K, Opts, Lanes, {});
  return Plan;
}

std::optional<NestSchedule> schedule::schedulePipedNest(const Kernel &K,
                                                        unsigned PacketInBytes,
                                                        const Options &Opts) {
  // The host moves every cell of a pipe's streams, and nothing else comes back.
  if (K.Rank != 1 || K.Ordered || !K.Accumulators.empty() ||
      any_of(K.Nodes, [](const Node &N) {
        return N.isIndirect() || (N.isTap() && N.Mask != NoNode) ||
               (N.Opcode == Op::Sqrt && N.SetsErrno);
      }))
    return std::nullopt;
  std::map<unsigned, Reach> Read = cellsOf<&Kernel::liveIn>(K);
  std::map<unsigned, Reach> Written = cellsOf<&Kernel::liveOut>(K);
  auto BytesPerLane = [&](const std::map<unsigned, Reach> &Streams) {
    unsigned Bytes = 0;
    for (const auto &[Stream, Taps] : Streams)
      Bytes += bytesOf(K.Streams[Stream].Ty);
    return Bytes;
  };
  unsigned Bytes = std::max(BytesPerLane(Read), BytesPerLane(Written));
  if (Read.empty() || Written.empty() || Bytes > PacketInBytes ||
      !all_of(make_second_range(Read), isNear) ||
      any_of(make_second_range(Written),
             [](const Reach &Taps) { return Taps.Lo != Taps.Hi; }))
    return std::nullopt;
  unsigned Lanes = std::min(bit_floor(PacketInBytes / Bytes),
                            chooseLanes(Opts, K.Nodes.size(), 1));
  NestSchedule Plan = sweepNest(K, Opts, Lanes, Read);
  Plan.Piped = std::move(Written);
  return Plan;
}
