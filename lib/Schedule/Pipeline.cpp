// Builds a pipeline: unrolls the region into versions, drops what no result
// needs while it gathers halos, and then assigns lags.

#include "sluice/Schedule/Pipeline.h"
#include "sluice/Schedule/Interior.h"
#include "sluice/Support/Diagnostics.h"

using namespace sluice;
using namespace sluice::schedule;
using namespace sluice::stream;

/// Keeps every sum of taps far inside 32 bits, and the pipeline small.
constexpr int32_t MaxTap = 4096;
constexpr uint64_t MaxStages = 1 << 16;

template <typename Combiner>
static Tap zip(Tap A, const Tap &B, Combiner Combine) {
  std::transform(A.begin(), A.end(), B.begin(), A.begin(), Combine);
  return A;
}

static Tap plus(const Tap &A, const Tap &B) { return zip(A, B, std::plus()); }
static Tap minus(const Tap &A, const Tap &B) { return zip(A, B, std::minus()); }
static Tap least(const Tap &A, const Tap &B) {
  return zip(A, B, [](int32_t X, int32_t Y) { return std::min(X, Y); });
}
static Tap greatest(const Tap &A, const Tap &B) {
  return zip(A, B, [](int32_t X, int32_t Y) { return std::max(X, Y); });
}

Reach Reach::shifted(const Tap &By) const {
  return {plus(Lo, By), plus(Hi, By)};
}

Reach Reach::joined(const Reach &Other) const {
  return {least(Lo, Other.Lo), greatest(Hi, Other.Hi)};
}

VersionId Stage::versionOf(NodeId Load) const {
  auto Found = llvm::partition_point(
      Reads, [&](const Read &R) { return R.Load < Load; });
  assert(Found != Reads.end() && Found->Load == Load && "not a needed load");
  return Found->Version;
}

Reach Pipeline::halo() const {
  Reach All;
  for (const Version &V : Versions)
    All = All.joined(V.Halo);
  for (const Stage &S : Stages)
    All = All.joined(S.Halo);
  return All;
}

Tap Pipeline::latency() const {
  Tap Latest = {};
  for (const Buffer &B : Buffers)
    if (B.LiveOut != NoVersion)
      Latest = greatest(Latest, Versions[B.LiveOut].Lag);
  return Latest;
}

/// Why K cannot be a stage of a pipeline of this rank, or null.
static const char *obstacleOf(const Kernel &K, unsigned Rank) {
  if (K.Ordered)
    return "its iterations depend on each other";
  if (!K.Accumulators.empty())
    return "the host needs its result at once";
  if (K.Rank != Rank || !Rank)
    return "it has fewer loops than the other nests";
  for (const Node &N : K.Nodes) {
    if (llvm::any_of(N.Offset,
                     [](int32_t O) { return O < -MaxTap || O > MaxTap; }))
      return "it reaches too far";
    for (unsigned Dim = K.firstDim(); Dim < NumDims; ++Dim)
      if (N.Opcode == Op::Store && !K.Streams[N.Index].varies(Dim))
        return "one of its stores ignores a loop counter";
  }
  return nullptr;
}

static void assignRoles(Pipeline &P) {
  for (unsigned Step = 0; Step < P.Asked.Depth; ++Step) {
    std::vector<unsigned> Roles;
    for (const Array &A : P.Region.Arrays) {
      if (Step && A.Next) {
        Roles.push_back(P.Roles.back()[*A.Next]);
        continue;
      }
      P.Buffers.push_back({Step, unsigned(Roles.size()), A.Ty});
      Roles.push_back(P.Buffers.size() - 1);
    }
    P.Roles.push_back(std::move(Roles));
  }
}

/// Appends a stage with all its accesses. Version B is the live-in of buffer B,
/// and LiveOut follows each buffer's latest version.
static void addStage(Pipeline &P, unsigned Step, unsigned CallIndex) {
  const Kernel &K = P.Bodies[CallIndex];
  auto BufferOf = [&](const Node &N) {
    return P.Roles[Step][P.Region.Calls[CallIndex].Arrays[N.Index]];
  };
  auto Latest = [&](unsigned B) {
    return P.Buffers[B].LiveOut == NoVersion ? B : P.Buffers[B].LiveOut;
  };
  Stage S{Step, CallIndex};
  // Every load sees the arrays as they were before the nest.
  for (auto [Id, N] : llvm::enumerate(K.Nodes)) {
    if (N.isTap())
      for (unsigned Dim = 0; Dim < NumDims; ++Dim)
        P.Buffers[BufferOf(N)].Varies[Dim] |= K.Streams[N.Index].varies(Dim);
    if (N.Opcode == Op::Load)
      S.Reads.push_back({NodeId(Id), Latest(BufferOf(N)), N.Offset});
  }
  for (auto [Id, N] : llvm::enumerate(K.Nodes)) {
    if (N.Opcode != Op::Store)
      continue;
    unsigned B = BufferOf(N);
    Write W{NodeId(Id), VersionId(P.Versions.size()), Latest(B), N.Offset};
    const Node &Value = K.Nodes[N.Operands[0]];
    if (Value.Opcode == Op::Load && Value.Mask == NoNode &&
        Value.Offset == N.Offset &&
        P.Buffers[BufferOf(Value)].Varies == P.Buffers[B].Varies)
      W.Wire = S.versionOf(N.Operands[0]);
    if (P.Asked.Shape == Form::Interior && N.Mask == NoNode)
      W.Old = NoVersion;
    if (W.Old == NoVersion && W.Wire != NoVersion) {
      P.Buffers[B].LiveOut = W.Wire;
      continue;
    }
    P.Buffers[B].LiveOut = W.New;
    P.Versions.push_back({B});
    S.Writes.push_back(W);
  }
  P.Stages.push_back(std::move(S));
}

/// Walks back from the results. Drops the accesses and stages that they do not
/// need, and returns the halo of each version that they do.
static std::vector<std::optional<Reach>> gatherHalos(Pipeline &P) {
  std::vector<std::optional<Reach>> Halos(P.Versions.size());
  auto Widen = [](std::optional<Reach> &Halo, const Reach &By) {
    Halo = Halo ? Halo->joined(By) : By;
  };
  for (const Buffer &B : P.Buffers)
    if (B.LiveOut != NoVersion)
      Halos[B.LiveOut] = Reach();
  for (Stage &S : llvm::reverse(P.Stages)) {
    std::optional<Reach> Halo;
    std::vector<NodeId> Stores;
    for (const Write &W : llvm::reverse(S.Writes)) {
      if (!Halos[W.New])
        continue;
      Stores.push_back(W.Store);
      Widen(Halo, Halos[W.New]->shifted(minus({}, W.Offset)));
      if (W.Old != NoVersion)
        Widen(Halos[W.Old], *Halos[W.New]);
    }
    S.Halo = Halo.value_or(Reach());
    S.Needed = P.bodyOf(S).slice(Stores);
    llvm::erase_if(S.Writes, [&](Write &W) { return !S.Needed[W.Store]; });
    llvm::erase_if(S.Reads, [&](Read &R) { return !S.Needed[R.Load]; });
    for (const Read &R : S.Reads)
      Widen(Halos[R.Version], S.Halo.shifted(R.Offset));
  }
  llvm::erase_if(P.Stages, [](const Stage &S) { return S.Writes.empty(); });
  return Halos;
}

/// Keeps only the versions that have a halo.
static void renumber(Pipeline &P, llvm::ArrayRef<std::optional<Reach>> Halos) {
  std::vector<VersionId> NewIds;
  std::vector<Version> Kept;
  for (auto [V, Halo] : llvm::zip(P.Versions, Halos)) {
    NewIds.push_back(Halo ? Kept.size() : NoVersion);
    if (Halo)
      Kept.push_back({V.Buffer, std::nullopt, *Halo});
  }
  P.Versions = std::move(Kept);
  auto Rename = [&](VersionId &V) { V = V == NoVersion ? V : NewIds[V]; };
  for (auto [Index, B] : llvm::enumerate(P.Buffers)) {
    B.LiveIn = NewIds[Index];
    Rename(B.LiveOut);
  }
  for (auto [Index, S] : llvm::enumerate(P.Stages)) {
    for (Read &R : S.Reads)
      Rename(R.Version);
    for (Write &W : S.Writes) {
      for (VersionId *V : {&W.New, &W.Old, &W.Wire})
        Rename(*V);
      P.Versions[W.New].Stage = Index;
    }
  }
}

/// The reads of S, with those of old versions that other stages define.
static std::vector<Read> inputsOf(const Pipeline &P, const Stage &S) {
  std::vector<Read> Inputs = S.Reads;
  for (const Write &W : S.Writes)
    if (W.Old != NoVersion &&
        P.Versions[W.Old].Stage != unsigned(&S - P.Stages.data()))
      Inputs.push_back({W.Store, W.Old, W.Offset});
  return Inputs;
}

static void assignLags(Pipeline &P) {
  auto Lanes = int32_t(P.Asked.Lanes);
  // For each version, the least and greatest lag at which it is read.
  std::vector<std::optional<Reach>> Uses(P.Versions.size());
  for (Stage &S : P.Stages) {
    std::vector<Read> Inputs = inputsOf(P, S);
    for (const Read &R : Inputs)
      S.Lag = greatest(S.Lag, plus(P.Versions[R.Version].Lag, R.Offset));
    S.Lag[InnerDim] = llvm::alignTo(S.Lag[InnerDim], Lanes);
    for (const Write &W : S.Writes)
      P.Versions[W.New].Lag = minus(S.Lag, W.Offset);
    for (const Read &R : Inputs) {
      Reach Use = Reach().shifted(minus(S.Lag, R.Offset));
      Uses[R.Version] = Uses[R.Version].value_or(Use).joined(Use);
    }
  }
  for (auto [V, Use] : llvm::zip(P.Versions, Uses)) {
    if (!Use)
      continue;
    if (!V.Stage) {
      V.Lag = Use->Lo;
      V.Lag[InnerDim] -= V.Lag[InnerDim] % Lanes;
    }
    V.Delay = minus(Use->Hi, V.Lag);
  }
}

llvm::Expected<Pipeline> schedule::buildPipeline(const Module &M,
                                                 const Request &Asked,
                                                 const llvm::DebugLoc &Where) {
  assert(M.Regions.size() == 1 && Asked.Depth && Asked.Lanes &&
         "a pipeline has one region, and steps and lanes");
  Pipeline P{Asked, 0, M.Regions.front()};
  if (Asked.Depth > 1 && !P.Region.Repeats)
    return refuse(Reason::NoTimeLoop, Where);
  if (uint64_t(Asked.Depth) * P.Region.Calls.size() > MaxStages)
    return refuse(Reason::CascadeTooDeep, Where, {std::to_string(Asked.Depth)});
  for (const Call &C : P.Region.Calls)
    P.Rank = std::max(P.Rank, M.Kernels[C.Kernel].Rank);

  std::vector<unsigned> Fused;
  for (auto [Index, C] : llvm::enumerate(P.Region.Calls)) {
    const Kernel &K = M.Kernels[C.Kernel];
    const char *Obstacle = obstacleOf(K, P.Rank);
    if (Obstacle && !Asked.SetsCallsAside)
      return refuse(Reason::CannotFuse, Where, {K.Location, Obstacle});
    (Obstacle ? P.CallsAside : Fused).push_back(Index);
    P.Bodies.push_back(Asked.Shape == Form::Interior && !Obstacle
                           ? specializeToInterior(K)
                           : K);
  }

  assignRoles(P);
  for (unsigned B = 0; B < P.Buffers.size(); ++B)
    P.Versions.push_back({B});
  for (unsigned Step = 0; Step < Asked.Depth; ++Step)
    for (unsigned CallIndex : Fused)
      addStage(P, Step, CallIndex);
  renumber(P, gatherHalos(P));
  if (P.Versions.empty())
    return refuse(Reason::NothingToFuse, Where);
  assignLags(P);
  return std::move(P);
}
