// Chooses the calls of a region that are stages. A boundary nest becomes nests
// over the grid whose domains are one cell thick, and a point source likewise:
//
//   for (j) { u[0][j] = u[1][j];      ->   part 0:  u[i][j] = u[i + 1][j]
//             u[n][j] = edge[j]; }         part 1:  u[i][j] = edge[i][j]
//
// The parts may run one after the other, as no store of a stream kernel reaches
// a load. The back end finds where each lies.

#include "sluice/Schedule/CopyBack.h"
#include "sluice/Schedule/Interior.h"
#include "sluice/Schedule/Pipeline.h"
#include "sluice/Schedule/Wraps.h"
#include "sluice/Stream/AnyData.h"
#include "sluice/Support/Diagnostics.h"
#include "sluice/Support/Reasons/Target.def"
#include <set>

using namespace llvm;
using namespace sluice;
using namespace sluice::schedule;
using namespace sluice::stream;

/// For each part, the results that it computes; or nothing if one needs two.
static std::vector<std::vector<NodeId>>
shareOut(const Kernel &K, ArrayRef<Boundary> Boundaries) {
  std::vector<NodeId> Results;
  for (auto [Id, N] : enumerate(K.Nodes))
    if (N.writes() || N.SetsErrno)
      Results.push_back(Id);
  for (const Accumulator &A : K.Accumulators)
    Results.push_back(A.Next);

  std::vector<std::vector<NodeId>> Shares(Boundaries.size());
  for (NodeId Result : Results) {
    std::vector<bool> Needed = K.slice(Result);
    std::set<NodeId> InGrid;
    for (const Boundary &P : Boundaries)
      for (const Boundary::Access &A : P.Accesses)
        if (Needed[A.Node])
          InGrid.insert(A.Node);
    const Boundary *Owner = find_if(Boundaries, [&](const Boundary &P) {
      return all_of(InGrid, [&](NodeId Id) {
        return is_contained(
            map_range(P.Accesses, std::mem_fn(&Boundary::Access::Node)), Id);
      });
    });
    if (Owner == Boundaries.end())
      return {};
    Shares[Owner - Boundaries.begin()].push_back(Result);
  }
  return Shares;
}

/// Adds a call and a body for one part. The body has K's streams, and then one
/// for each array of the grid. Arrays outside the grid lie elsewhere for each
/// part, so the region gets copies of them.
static void addPart(TimeStep &Step, const Kernel &K, const Call &C,
                    const Boundary &P, ArrayRef<NodeId> Results) {
  std::vector<Array> &All = Step.Region.Arrays;
  Kernel &Body = Step.Bodies.emplace_back(K);
  std::vector<unsigned> &Arrays =
      Step.Region.Calls.emplace_back(Call{C.Kernel, C.Arrays}).Arrays;
  Body.Rank = Step.Rank;
  for (Stream &S : Body.Streams)
    S.StrideInBytes = {};
  // The grid's dimension for each of the nest's own.
  std::array<unsigned, NumDims> Axes = {};
  for (unsigned Axis = 0, Own = K.firstDim(); Axis < NumDims; ++Axis)
    if (P.Spans[Axis])
      Axes[Own++] = Axis;

  std::vector<bool> Needed = K.slice(Results);
  for (auto [Id, N] : enumerate(Body.Nodes)) {
    if (!Needed[Id])
      N = {Op::Constant, N.Ty};
    if (N.Opcode == Op::Counter)
      N.Index = Axes[N.Index];
    if (!N.isTap())
      continue;
    auto InGrid = find_if(P.Accesses, [Id = Id](const Boundary::Access &A) {
      return A.Node == Id;
    });
    if (InGrid != P.Accesses.end()) {
      N.Offset = InGrid->Offset;
      N.Index = find(drop_begin(Arrays, C.Arrays.size()), InGrid->Array) -
                Arrays.begin();
      if (N.Index == Arrays.size()) {
        Body.Streams.push_back({All[InGrid->Array].Name, N.Ty, {}});
        Arrays.push_back(InGrid->Array);
      }
      continue;
    }
    N.Offset = {};
    for (unsigned Dim = K.firstDim(); Dim < NumDims; ++Dim)
      N.Offset[Axes[Dim]] = K.Nodes[Id].Offset[Dim];
    if (unsigned Own = C.Arrays[N.Index]; Arrays[N.Index] == Own) {
      Array Copy = All[Own];
      Arrays[N.Index] = All.size();
      Copy.Next =
          Copy.Next == Own ? std::optional(Arrays[N.Index]) : std::nullopt;
      All.push_back(std::move(Copy));
    }
  }
}

/// Makes a stage of each part of C, which is call Index. Returns why it cannot,
/// or null.
static const char *addParts(TimeStep &Step, const stream::Module &M,
                            const Call &C, unsigned Index) {
  const Kernel &K = M.Kernels[C.Kernel];
  const char *Why = "it has fewer loops than the other nests, and does not "
                    "keep to neighbouring cells of their grid";
  for (const Boundary &P : C.Boundaries)
    for (unsigned Dim = 0; Dim < Step.firstDim(); ++Dim)
      if (P.Spans[Dim] || any_of(P.Accesses, [&](const Boundary::Access &A) {
            return A.Offset[Dim];
          }))
        return Why;
  if (C.Boundaries.empty() ||
      (C.Boundaries.size() > 1 && !K.Accumulators.empty()))
    return Why;
  std::vector<Boundary> Parts = joinFaces(M, C, Step.Rank);
  for (auto [Which, Results] : enumerate(shareOut(K, Parts)))
    if (!Results.empty()) {
      Step.StageCalls.push_back(Step.Bodies.size());
      Step.Origins[Step.Bodies.size()] = {Index, Which};
      addPart(Step, K, C, Parts[Which], Results);
      Why = nullptr;
    }
  return Why;
}

/// Why the accesses of a nest over the grid are not those of a stage, or null.
static const char *checkAccesses(const Kernel &K, const Kernel &Body,
                                 const Call &C, const Abilities &Target) {
  for (const Node &N : K.Nodes) {
    if (any_of(N.Offset,
               [&](int64_t O) { return std::abs(O) > Target.MaxTap; }))
      return "it reaches too far";
    for (unsigned Dim = K.firstDim(); Dim < NumDims; ++Dim)
      if (N.Opcode == Op::Store && !K.Streams[N.Index].varies(Dim))
        return "one of its stores ignores a loop counter";
  }
  std::map<unsigned, uint64_t> Writers;
  std::vector<NodeId> Stores;
  for (auto [Id, N] : enumerate(Body.Nodes)) {
    if (N.Opcode != Op::Store)
      continue;
    auto [Writer, IsNew] = Writers.emplace(C.Arrays[N.Index], N.Index);
    if (!IsNew && (!Target.StoresTwice || Writer->second != N.Index))
      return "it writes one array in two ways";
    Stores.push_back(Id);
  }
  for (auto [N, IsNeeded] : zip(Body.Nodes, Body.slice(Stores)))
    if (N.Opcode == Op::Sqrt && N.SetsErrno && !IsNeeded &&
        !Target.HasSideResults &&
        (N.Mask == NoNode || Body.Nodes[N.Mask].Opcode != Op::Constant))
      return "it takes a square root only to set errno";
  return nullptr;
}

static constexpr char HasResult[] = "the host needs its result at once";

/// Makes stages of call Index. Returns why it cannot, or null.
static const char *addCall(TimeStep &Step, const stream::Module &M,
                           const Call &C, unsigned Index,
                           const Abilities &Target) {
  const Kernel &K = M.Kernels[C.Kernel];
  bool IsBoundary = K.Rank < Step.Rank || !K.Rank;
  Kernel Body = Target.FoldsCuts && !IsBoundary ? specializeToInterior(K) : K;
  if (!K.Accumulators.empty() && !Target.HasSideResults)
    return HasResult;
  if (const char *Why = Target.ObstacleOf ? Target.ObstacleOf(Body) : nullptr)
    return Why;
  if (K.Ordered && (IsBoundary || !Target.KeepsOrder))
    return "its iterations depend on each other";
  if (IsBoundary)
    return Target.Boundaries == Abilities::Staged && Step.Rank
               ? addParts(Step, M, C, Index)
               : "it has fewer loops than the other nests";
  if (const char *Why = checkAccesses(K, Body, C, Target))
    return Why;
  Step.Bodies[Index] = Target.Boundaries == Abilities::Staged
                           ? unwrapIndices(M, C).Body
                           : std::move(Body);
  Step.StageCalls.push_back(Index);
  return nullptr;
}

static Error addCalls(TimeStep &Step, const stream::Module &M,
                      const Abilities &Target) {
  const Region &R = Step.Region = M.Regions.front();
  for (const Call &C : R.Calls) {
    const Kernel &K = Step.Bodies.emplace_back(M.Kernels[C.Kernel]);
    // A nest that the host runs does not decide the grid.
    if (!Target.IsInterruptible || !Target.ObstacleOf || !Target.ObstacleOf(K))
      Step.Rank = std::max(Step.Rank, K.Rank);
  }
  // The runtime can then give later steps before it has the first's results.
  bool RunsAhead = R.Repeats && all_of(Step.Bodies, takesAnyData);
  for (auto [Index, C] : enumerate(M.Regions.front().Calls)) {
    const Kernel &K = M.Kernels[C.Kernel];
    const char *Why = addCall(Step, M, C, Index, Target);
    if (Why)
      Step.CallsAside.push_back(Index);
    if (Why ? K.Accumulators.empty() && K.Rank < Step.Rank &&
                  Target.Boundaries == Abilities::SetAside
            : K.Accumulators.empty() || RunsAhead)
      continue;
    if (Why && !Target.IsInterruptible)
      return refuse(Reason::CannotFuse, Step.Where, {K.Location, Why});
    bool Writes = any_of(K.Nodes, std::mem_fn(&Node::writes));
    if (!Step.EndsCascade || (Writes && !Step.EndsCascade->Writes))
      Step.EndsCascade = {K.Location, Why ? Why : HasResult, Writes};
  }
  if (Target.Boundaries == Abilities::Staged && R.Repeats &&
      !(Step.EndsCascade && Step.EndsCascade->Writes))
    addCopyBacks(Step);
  return Error::success();
}

Expected<TimeStep> schedule::selectStages(const stream::Module &M,
                                          const Abilities &Target,
                                          const DebugLoc &Where) {
  TimeStep Step{{}, Where, 0, Target.HasSideResults};
  if (M.Regions.empty()) {
    const Kernel &K = Step.Bodies.emplace_back(M.Kernels.front());
    if (const char *Why = Target.ObstacleOf ? Target.ObstacleOf(K) : nullptr)
      return refuse(Reason::CannotFuse, Where, {K.Location, Why});
    Step.Region = {K.Name, K.Location, false, {}, {Call()}};
    Step.Rank = K.Rank;
    Step.StageCalls = {0};
    for (const Stream &S : K.Streams) {
      Step.Region.Calls[0].Arrays.push_back(Step.Region.Arrays.size());
      Step.Region.Arrays.push_back({S.Name, S.Ty});
    }
  } else if (Error E = addCalls(Step, M, Target)) {
    return std::move(E);
  }
  for (const Kernel &K : Step.Bodies)
    Step.InteriorBodies.push_back(specializeToInterior(K));
  return std::move(Step);
}
