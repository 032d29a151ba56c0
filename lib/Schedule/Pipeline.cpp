// Builds a pipeline: unrolls a time step into versions, and then walks back
// from the results for their halos.

#include "sluice/Schedule/Pipeline.h"
#include "sluice/Support/Diagnostics.h"
#include "sluice/Support/Reasons/Hardware.def"
#include "sluice/Support/Reasons/Target.def"

using namespace llvm;
using namespace sluice;
using namespace sluice::schedule;
using namespace sluice::stream;

/// These keep the pipeline small, and every sum of taps inside 32 bits.
constexpr uint64_t MaxStages = 1 << 16, MaxSumOfTaps = 1 << 28;

template <typename Combiner>
static Tap combine(Tap A, const Tap &B, Combiner Combine) {
  std::transform(A.begin(), A.end(), B.begin(), A.begin(), Combine);
  return A;
}

Tap schedule::operator+(const Tap &A, const Tap &B) {
  return combine(A, B, std::plus());
}

Tap schedule::operator-(const Tap &A, const Tap &B) {
  return combine(A, B, std::minus());
}

Tap schedule::greatest(const Tap &A, const Tap &B) {
  return combine(A, B, [](int32_t X, int32_t Y) { return std::max(X, Y); });
}

Reach Reach::joined(const Reach &Other) const {
  return {
      combine(Lo, Other.Lo, [](int32_t X, int32_t Y) { return X < Y ? X : Y; }),
      greatest(Hi, Other.Hi)};
}

VersionId Stage::versionOf(NodeId Load) const {
  auto Found =
      partition_point(Reads, [&](const Read &R) { return R.Load < Load; });
  assert(Found != Reads.end() && Found->Load == Load && "not a needed load");
  return Found->Version;
}

const Write &Pipeline::writeOf(VersionId New) const {
  return *find_if(Stages[*Versions[New].Stage].Writes,
                  [&](const Write &W) { return W.New == New; });
}

bool Pipeline::isOverwrittenNext(unsigned Buffer) const {
  for (auto [A, Role] : zip(Region.Arrays, Roles.front())) {
    if (!A.Next || Roles.back()[*A.Next] != Buffer)
      continue;
    VersionId First = Buffers[Role].LiveIn;
    VersionId By = First == NoVersion ? First : Versions[First].OverwrittenBy;
    return By != NoVersion && Stages[*Versions[By].Stage].Step == 0;
  }
  return false;
}

Reach Pipeline::halo() const {
  Reach All;
  for (const Version &V : Versions)
    All = All.joined(V.Halo);
  for (const Stage &S : Stages)
    All = All.joined(S.Halo);
  return All;
}

unsigned Pipeline::nodesInStep() const {
  unsigned Count = 0;
  for (const Stage &S : Stages)
    Count += S.Step ? 0 : count(S.Needed, true);
  return Count;
}

static void assignRoles(Pipeline &P) {
  for (unsigned Step = 0; Step < P.Depth; ++Step) {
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

static unsigned bufferOf(const Pipeline &P, const Stage &S, const Node &Tap) {
  return P.Roles[S.Step][P.Region.Calls[S.Call].Arrays[Tap.Index]];
}

/// Appends a stage that has no accesses yet, and marks the buffers that it
/// touches.
static void addStage(Pipeline &P, unsigned Step, unsigned Call) {
  const Kernel &K = P.Bodies[Call];
  std::vector<NodeId> Results;
  for (auto [Id, N] : enumerate(K.Nodes))
    if (N.Opcode == Op::Store || (P.HasSideResults && N.SetsErrno))
      Results.push_back(Id);
  for (const Accumulator &A : K.Accumulators)
    Results.push_back(A.Next);
  // If a trip ends at a reduction, only the last step needs one.
  if ((Results.empty() && !P.HasSideResults) ||
      (!K.Accumulators.empty() && P.EndsCascade && Step + 1 < P.Depth))
    return;
  const Stage &S = P.Stages.emplace_back(Stage{Step, Call, K.slice(Results)});
  for (auto [N, IsNeeded] : zip(K.Nodes, S.Needed)) {
    if (!N.isTap())
      continue;
    Buffer &B = P.Buffers[bufferOf(P, S, N)];
    for (unsigned Dim = 0; Dim < NumDims; ++Dim)
      B.Varies[Dim] |= K.Streams[N.Index].varies(Dim);
    if (IsNeeded)
      B.LiveIn = 0;
  }
}

/// LiveOut follows each buffer's latest version. Loads come first, as they see
/// the arrays as they were before the nest.
static void addAccesses(Pipeline &P, unsigned Index) {
  Stage &S = P.Stages[Index];
  for (Op Kind : {Op::Load, Op::Store})
    for (auto [Id, N] : enumerate(P.bodyOf(S).Nodes)) {
      if (N.Opcode != Kind || !S.Needed[Id])
        continue;
      Buffer &B = P.Buffers[bufferOf(P, S, N)];
      VersionId Latest = B.LiveOut == NoVersion ? B.LiveIn : B.LiveOut;
      if (Kind == Op::Load) {
        S.Reads.push_back({NodeId(Id), Latest, N.Offset});
        continue;
      }
      const Node &Inside = P.InteriorBodies[S.Call].Nodes[Id];
      B.LiveOut = P.Versions.size();
      P.Versions.push_back({bufferOf(P, S, N), Index});
      S.Writes.push_back({NodeId(Id), B.LiveOut, Latest, N.Offset,
                          Inside.writes() && Inside.Mask == NoNode});
    }
}

/// Every read of a version comes before the store that replaces it.
static void findOverwritten(Pipeline &P) {
  for (const Stage &S : reverse(P.Stages)) {
    for (const Write &W : S.Writes)
      if (W.Covers && !P.Versions[W.Old].Stage)
        P.Versions[W.Old].OverwrittenBy = W.New;
    for (const Read &R : S.Reads)
      P.Versions[R.Version].OverwrittenBy = NoVersion;
  }
}

/// The iterations of S that define the halos of its versions.
static Reach haloOfWrites(const Pipeline &P, const Stage &S) {
  std::optional<Reach> Halo;
  for (const Write &W : S.Writes) {
    Reach Own = P.Versions[W.New].Halo.shifted(Tap{} - W.Offset);
    Halo = Halo.value_or(Own).joined(Own);
  }
  return Halo.value_or(Reach());
}

static void gatherHalos(Pipeline &P) {
  // What is only read need not have the result's own cell in its halo.
  std::vector<bool> IsEmpty;
  for (const Version &V : P.Versions)
    IsEmpty.push_back(P.Buffers[V.Buffer].LiveOut == NoVersion);
  auto Widen = [&](VersionId V, const Reach &By) {
    P.Versions[V].Halo = IsEmpty[V] ? By : P.Versions[V].Halo.joined(By);
    IsEmpty[V] = false;
  };
  for (Stage &S : reverse(P.Stages)) {
    for (const Write &W : reverse(S.Writes))
      Widen(W.Old, P.Versions[W.New].Halo);
    S.Halo = haloOfWrites(P, S);
    for (const Read &R : S.Reads)
      Widen(R.Version, S.Halo.shifted(R.Offset));
  }
}

Expected<Pipeline> schedule::buildPipeline(const TimeStep &Calls,
                                           unsigned Depth) {
  if (uint64_t(Depth) * Calls.Region.Calls.size() > MaxStages)
    return refuse(Reason::CascadeTooDeep, Calls.Where, {std::to_string(Depth)});
  uint64_t SumOfTaps = 0;
  for (unsigned Call : Calls.StageCalls) {
    int64_t Farthest = 0;
    for (const Node &N : Calls.Bodies[Call].Nodes)
      for (int64_t Offset : N.Offset)
        Farthest = std::max(Farthest, std::abs(Offset));
    SumOfTaps += Depth * Farthest;
  }
  if (SumOfTaps > MaxSumOfTaps)
    return refuse(Reason::LineBufferTooLarge, Calls.Where);

  Pipeline P{Calls, Depth};
  assignRoles(P);
  for (unsigned Step = 0; Step < Depth; ++Step)
    for (unsigned Call : P.StageCalls)
      addStage(P, Step, Call);
  for (auto [Index, B] : enumerate(P.Buffers))
    if (B.LiveIn != NoVersion) {
      B.LiveIn = P.Versions.size();
      P.Versions.push_back({unsigned(Index)});
    }
  for (unsigned Index = 0; Index < P.Stages.size(); ++Index)
    addAccesses(P, Index);
  findOverwritten(P);
  gatherHalos(P);
  return std::move(P);
}

void schedule::splitStages(Pipeline &P) {
  for (const Stage &Whole : std::exchange(P.Stages, {})) {
    std::map<Tap, std::vector<Write>> ByOffset;
    for (const Write &W : Whole.Writes)
      ByOffset[W.Offset].push_back(W);
    for (const auto &[Offset, Writes] : ByOffset) {
      std::vector<NodeId> Stores;
      for (const Write &W : Writes) {
        Stores.push_back(W.Store);
        P.Versions[W.New].Stage = P.Stages.size();
      }
      Stage &S = P.Stages.emplace_back(Stage{Whole.Step, Whole.Call,
                                             P.bodyOf(Whole).slice(Stores),
                                             Whole.Reads, Writes});
      erase_if(S.Reads, [&](const Read &R) { return !S.Needed[R.Load]; });
      S.Halo = haloOfWrites(P, S);
    }
  }
}
