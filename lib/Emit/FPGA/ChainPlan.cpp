// Lays a pipeline out in channels, and chooses its depth.

#include "Chain.h"
#include "sluice/Support/Diagnostics.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::fpga;
using namespace sluice::schedule;

/// Limits of a chain that nobody asked for. Nodes count once for each lane.
static constexpr size_t MaxStages = 16, MaxNodes = 4096;
static constexpr double MinEfficiency = 0.6;

Tap Chain::lagOf(unsigned Kernel) const {
  return Kernel == writer() ? P.latency() : P.Stages[Kernel - 1].Lag;
}

Tap Chain::ageOf(unsigned Kernel, VersionId V, const Tap &Offset) const {
  Tap Age = lagOf(Kernel);
  for (unsigned Dim = 0; Dim < NumDims; ++Dim)
    Age[Dim] -= Offset[Dim] + P.Versions[V].Lag[Dim];
  return Age;
}

/// Calls Visit with a kernel, a version that it reads and its age, in the order
/// of the kernels.
template <typename Fn> static void forEachUse(const Chain &C, Fn Visit) {
  auto Use = [&](unsigned Kernel, VersionId V, const Tap &Offset) {
    if (V != NoVersion)
      Visit(Kernel, V, C.ageOf(Kernel, V, Offset));
  };
  for (auto [Index, S] : enumerate(C.P.Stages)) {
    for (const Read &R : S.Reads)
      Use(Index + 1, R.Version, R.Offset);
    for (const Write &W : S.Writes)
      Use(Index + 1, W.Old, W.Offset);
  }
  for (const Buffer &B : C.P.Buffers)
    Use(C.writer(), B.LiveOut, {});
}

static Frame frameOf(const Chain &C, unsigned Lanes, const Options &Opts) {
  Reach Clocks, Ages;
  for (const Version &V : C.P.Versions)
    Clocks = Clocks.joined(V.Halo.shifted(V.Lag));
  forEachUse(C, [&](unsigned, VersionId, const Tap &Age) {
    Ages = Ages.joined({{}, Age});
  });
  Tap Before = {-Clocks.Lo[0], -Clocks.Lo[1], -Clocks.Lo[2]};
  return {C.P.Rank, Lanes, Opts, Before, C.P.latency(), Ages.Hi};
}

/// Path has a version's readers, each with the ages that it needs itself.
static void route(MutableArrayRef<Channel> Path, unsigned Source,
                  unsigned Lanes) {
  // A beat must pass a reader before any later one needs it.
  for (size_t I = Path.size(); I-- > 1;)
    Path[I - 1].ReceivedAge =
        std::min(Path[I - 1].ReceivedAge, Path[I].ReceivedAge);
  int64_t Kept = 0;
  for (Channel &C : Path) {
    C.From = std::exchange(Source, C.To);
    C.SentAge = std::min(Kept, C.ReceivedAge);
    Kept = alignDown(C.OldestAge, Lanes);
  }
}

Chain::Chain(Pipeline Graph, unsigned Lanes, const Options &Opts)
    : P(std::move(Graph)), Shape(frameOf(*this, Lanes, Opts)) {
  std::vector<std::vector<Channel>> Paths(P.Versions.size());
  forEachUse(*this, [&](unsigned Kernel, VersionId V, const Tap &Age) {
    if (Paths[V].empty() || Paths[V].back().To != Kernel)
      Paths[V].push_back({V, 0, Kernel, 0, INT64_MAX, 0});
    Channel &C = Paths[V].back();
    int64_t Cells = Shape.cellsIn(Age);
    C.ReceivedAge = std::min<int64_t>(C.ReceivedAge, alignDown(Cells, Lanes));
    C.OldestAge = std::max(C.OldestAge, Cells);
  });
  for (auto [V, Path] : zip(P.Versions, Paths)) {
    route(Path, V.Stage ? *V.Stage + 1 : 0, Lanes);
    append_range(Channels, Path);
  }
}

int64_t Chain::bufferedInBytes() const {
  int64_t Bytes = 0;
  for (const Channel &C : Channels)
    Bytes += (C.OldestAge - C.SentAge) * bytesOf(P.typeOf(C.Version));
  return Bytes;
}

static size_t nodesOf(const Pipeline &P) {
  size_t Nodes = 0;
  for (const Stage &S : P.Stages)
    Nodes += count(S.Needed, true);
  return Nodes;
}

/// A stage computes only what its stores need.
static Error checkErrno(const Pipeline &P, const DebugLoc &Where) {
  for (const Stage &S : P.Stages)
    for (auto [N, IsNeeded] : zip(P.bodyOf(S).Nodes, S.Needed))
      if (!IsNeeded && N.Opcode == stream::Op::Sqrt && N.SetsErrno)
        return refuse(
            Reason::CannotFuse, Where,
            {P.bodyOf(S).Location, "it takes a square root only to set errno"});
  return Error::success();
}

Expected<Chain> fpga::chooseChain(const TargetContext &Context,
                                  const stream::Module &M) {
  auto Build = [&](unsigned Depth) {
    return buildPipeline(M, {Form::Exact, Depth, 1, true}, Context.Where);
  };
  Expected<Pipeline> Step = Build(1);
  if (!Step)
    return Step.takeError();
  if (Error E = checkErrno(*Step, Context.Where))
    return std::move(E);
  unsigned Widest = 1;
  for (const Buffer &B : Step->Buffers)
    Widest = std::max(Widest, bytesOf(B.Ty));
  unsigned Lanes = chooseLanes(Context.Opts, nodesOf(*Step), Widest);

  unsigned Asked = Context.Opts.Unroll;
  SmallVector<unsigned> Depths = {8, 6, 4, 3, 2, 1};
  if (Asked || !Step->Region.Repeats)
    Depths = {Step->Region.Repeats ? Asked : 1};
  for (unsigned Depth : Depths) {
    Expected<Pipeline> P = Build(Depth);
    if (!P)
      return P.takeError();
    if (P->Stages.size() == 1 && !Step->Region.Repeats)
      return refuse(Reason::NoTimeLoop, Context.Where);
    Chain C(std::move(*P), Lanes, Context.Opts);
    bool IsModest = C.P.Stages.size() <= MaxStages &&
                    nodesOf(C.P) * Lanes <= MaxNodes &&
                    (Depth == 1 || C.Shape.efficiency() >= MinEfficiency);
    if (C.bufferedInBytes() <= MaxBufferedInBytes &&
        (Asked || (IsModest && C.P.Stages.size() > 1)))
      return std::move(C);
  }
  return Asked ? refuse(Reason::ChainTooLarge, Context.Where)
               : refuse(Reason::NoChainFits, Context.Where);
}
