// Decides a nest's lanes, line buffers and packets.

#include "Nest.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::fpga;
using namespace sluice::stream;
using schedule::Reach;

/// Taps that are further apart are two streams in all but name.
static constexpr int64_t MaxSpan = 4096;

/// For each stream with such accesses, the reach of their taps.
static std::map<unsigned, Reach> tapsOf(const Kernel &K, Op Opcode) {
  std::map<unsigned, Reach> Taps;
  for (const Node &N : K.Nodes)
    if (N.Opcode == Opcode) {
      Reach Own = Reach().shifted(N.Offset);
      Reach &All = Taps.emplace(N.Index, Own).first->second;
      All = All.joined(Own);
    }
  return Taps;
}

static bool isNear(const Reach &Taps) {
  return all_of(seq(NumDims), [&](unsigned Dim) {
    return int64_t(Taps.Hi[Dim]) - Taps.Lo[Dim] <= MaxSpan;
  });
}

static Tap spanOf(const Reach &Taps) {
  return {Taps.span(0), Taps.span(1), Taps.span(2)};
}

static NestPlan planWith(const Kernel &K, const Options &Opts, unsigned Lanes,
                         std::map<unsigned, Reach> Lines) {
  Reach Longest;
  for (const auto &[Stream, Taps] : Lines)
    Longest = Longest.joined({{}, spanOf(Taps)});
  return {{K.Rank, Lanes, Opts, Longest.Hi, {}, Longest.Hi}, std::move(Lines)};
}

static bool fits(const Kernel &K, const NestPlan &Plan) {
  int64_t Bytes = 0;
  for (const auto &[Stream, Taps] : Plan.Lines)
    Bytes += Plan.Shape.cellsIn(spanOf(Taps)) * bytesOf(K.Streams[Stream].Ty);
  return Bytes <= MaxBufferedInBytes;
}

NestPlan fpga::planNest(const Kernel &K, const Options &Opts) {
  if (!K.Rank || K.Ordered)
    return planWith(K, Opts, 1, {});
  bool KeepsOrder =
      any_of(K.Accumulators, [](const Accumulator &A) { return !A.Fold; });
  unsigned Widest = 1;
  for (const stream::Stream &S : K.Streams)
    Widest = std::max(Widest, bytesOf(S.Ty));
  unsigned Lanes = KeepsOrder ? 1 : chooseLanes(Opts, K.Nodes.size(), Widest);

  std::map<unsigned, Reach> Lines, Written = tapsOf(K, Op::Store);
  for (const auto &[Stream, Taps] : tapsOf(K, Op::Load))
    if (Taps.Lo != Taps.Hi && isNear(Taps) && !Written.count(Stream) &&
        K.Streams[Stream].varies(InnerDim))
      Lines[Stream] = Taps;
  NestPlan Plan = planWith(K, Opts, Lanes, Lines);
  // Strips change the order of the iterations.
  if (!fits(K, Plan) || (KeepsOrder && Plan.Shape.hasStrips()))
    return planWith(K, Opts, Lanes, {});
  return Plan;
}

/// The host moves every cell of a pipe's streams, and nothing else comes back.
static bool needsOnlyPipes(const Kernel &K) {
  return K.Rank == 1 && !K.Ordered && K.Accumulators.empty() &&
         none_of(K.Nodes, [](const Node &N) {
           return N.isIndirect() || (N.isTap() && N.Mask != NoNode) ||
                  (N.Opcode == Op::Sqrt && N.SetsErrno);
         });
}

static unsigned bytesPerLane(const Kernel &K,
                             const std::map<unsigned, Reach> &Streams) {
  unsigned Bytes = 0;
  for (const auto &[Stream, Taps] : Streams)
    Bytes += bytesOf(K.Streams[Stream].Ty);
  return Bytes;
}

/// The widest cells come first, so that all are aligned.
static std::vector<PipePort> layOut(const Kernel &K, unsigned Lanes,
                                    const std::map<unsigned, Reach> &Streams) {
  std::vector<PipePort> Ports;
  uint32_t Offset = 0;
  for (unsigned Size : {8, 4, 2, 1})
    for (const auto &[Stream, Taps] : Streams)
      if (bytesOf(K.Streams[Stream].Ty) == Size) {
        Ports.push_back(
            {Stream, Offset, Taps.Hi[InnerDim], Taps.span(InnerDim)});
        Offset += Lanes * Size;
      }
  return Ports;
}

std::optional<NestPlan> fpga::planPipedNest(const Kernel &K,
                                            const Options &Opts) {
  std::map<unsigned, Reach> Read = tapsOf(K, Op::Load);
  std::map<unsigned, Reach> Written = tapsOf(K, Op::Store);
  if (!needsOnlyPipes(K) || Read.empty() || Written.empty() ||
      !all_of(make_second_range(Read), isNear) ||
      any_of(make_second_range(Written),
             [](const Reach &Taps) { return Taps.Lo != Taps.Hi; }))
    return std::nullopt;
  unsigned Bytes = std::max(bytesPerLane(K, Read), bytesPerLane(K, Written));
  if (Bytes > PacketInBytes)
    return std::nullopt;
  unsigned Lanes = std::min(bit_floor(PacketInBytes / Bytes),
                            chooseLanes(Opts, K.Nodes.size(), 1));
  NestPlan Plan = planWith(K, Opts, Lanes, Read);
  Plan.Inputs = layOut(K, Lanes, Read);
  Plan.Outputs = layOut(K, Lanes, Written);
  return Plan;
}
