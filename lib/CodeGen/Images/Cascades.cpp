// Tells the back end what a cascade needs.

#include "sluice/CodeGen/Images.h"
#include "sluice/Support/Diagnostics.h"
#include <set>

using namespace llvm;
using namespace sluice;
using namespace sluice::gpu;
using namespace sluice::schedule;
using stream::NumDims;
using stream::Op;

Expected<stream::Module> gpu::prepareForTiles(const TargetContext &Context,
                                              const stream::Module &M) {
  Expected<Pipeline> P =
      buildPipeline(M, {Form::Interior, 1, 1, true}, Context.Where);
  if (!P)
    return P.takeError();
  stream::Module Folded = M;
  for (auto [Index, Call] : enumerate(P->Region.Calls)) {
    const stream::Kernel &K = Folded.Kernels[Call.Kernel] = P->Bodies[Index];
    auto Refuse = [&](const char *Why) {
      return refuse(Reason::CannotFuse, Context.Where, {K.Location, Why});
    };
    if (!K.Accumulators.empty())
      return Refuse("the host needs its result at once");
    if (is_contained(P->CallsAside, Index)) {
      if (K.Rank == P->Rank)
        return Refuse("it must run in order, or reaches too far");
      continue;
    }
    std::set<unsigned> Stored;
    for (const stream::Node &N : K.Nodes) {
      if (N.Opcode == Op::Store && !Stored.insert(Call.Arrays[N.Index]).second)
        return Refuse("it stores to one array at two offsets");
      if (N.Opcode == Op::Scatter)
        return Refuse("it writes through an index");
      if (N.Opcode == Op::Gather && provenAlignment(K, N) != bytesOf(N.Ty))
        return Refuse("it reads a table at offsets that may be unaligned");
    }
  }
  return Folded;
}

static constexpr unsigned ViewWords = 1 + NumDims, BoxWords = 2 * NumDims;

static CallPlan planCall(const Pipeline &P, unsigned Call,
                         const stream::Kernel &K) {
  CallPlan Plan = {};
  for (auto [Index, Cut] : enumerate(K.Cuts)) {
    Plan.LowCuts |= uint64_t(Cut.Near == stream::Cut::Low) << Index;
    Plan.HighCuts |= uint64_t(Cut.Near == stream::Cut::High) << Index;
  }
  Reach Halo;
  for (const Stage &S : P.Stages)
    if (S.Call == Call) {
      Halo = Halo.joined(S.Halo);
      Plan.IsStage = true;
    }
  copy(Halo.Lo, Plan.HaloLo);
  copy(Halo.Hi, Plan.HaloHi);
  return Plan;
}

CascadeWords::CascadeWords(const Pipeline &P, const stream::Module &M,
                           unsigned CellsPerLane)
    : P(P), CellsPerLane(CellsPerLane) {
  for (const Buffer &B : P.Buffers) {
    bool Written = B.LiveOut != NoVersion;
    bool Used = Written || B.LiveIn != NoVersion;
    Buffers.push_back({B.Step, B.Array, bytesOf(B.Ty), P.isGrid(B),
                       P.isGrid(B) && CellsPerLane > 1, Written,
                       Used ? Total : 0});
    Total += Used * ViewWords + Written * (ViewWords + BoxWords);
  }
  for (auto [Index, Call] : enumerate(P.Region.Calls)) {
    const stream::Kernel &K = M.Kernels[Call.Kernel];
    Calls.push_back(planCall(P, Index, K));
    if (!Calls.back().IsStage)
      continue;
    Calls.back().Word = Total;
    Total += BoxWords + K.Cuts.size() + 3 * K.Tables.size() +
             P.Asked.Depth * K.Scalars.size();
    for (auto [S, Array] : zip(K.Streams, Call.Arrays))
      if (S.StrideInBytes[stream::InnerDim] && !S.isContiguous())
        for (const std::vector<unsigned> &Roles : P.Roles)
          Buffers[Roles[Array]].IsVector = false;
  }
}

/// Garbage would set errno, or become an index that is out of range.
static bool toleratesGarbage(const Pipeline &P) {
  for (const Stage &S : P.Stages) {
    const stream::Kernel &K = P.bodyOf(S);
    std::vector<stream::NodeId> Roots;
    for (const stream::Node &N : K.Nodes) {
      if (N.Opcode == Op::Sqrt && N.SetsErrno)
        return false;
      if (N.Opcode == Op::Gather)
        Roots.push_back(N.Operands[0]);
      if (N.Opcode == Op::Gather && N.Mask != stream::NoNode)
        Roots.push_back(N.Mask);
    }
    std::vector<bool> Indexes = K.slice(Roots);
    for (const Read &R : S.Reads)
      if (Indexes[R.Load] &&
          P.Buffers[P.Versions[R.Version].Buffer].LiveOut != NoVersion)
        return false;
  }
  return true;
}

std::string CascadeWords::plan(const TilePlan &Tile) const {
  std::vector<BufferPlan> Used = Buffers;
  erase_if(Used, [](const BufferPlan &B) { return !B.Word; });
  PipelinePlan Plan = {P.Asked.Depth, P.Rank, uint32_t(Used.size())};
  Plan.CellsPerLane = CellsPerLane;
  Plan.RowsPerThread = Tile.RowsPerThread;
  Plan.TilesPerBlock = Tile.TilesPerBlock;
  Plan.RowsPerBlock = Tile.RowsPerBlock;
  Plan.WarmUp = Tile.WarmUp;
  Plan.ToleratesGarbage = toleratesGarbage(P);
  Reach Halo = P.halo();
  for (unsigned Dim = 0; Dim < NumDims; ++Dim) {
    Plan.Owned[Dim] = Tile.Owned[Dim];
    Plan.Reach[Dim] = std::max(-Halo.Lo[Dim], Halo.Hi[Dim]);
    for (const Stage &S : P.Stages)
      for (const Write &W : S.Writes)
        Plan.StoreReach[Dim] =
            std::max(Plan.StoreReach[Dim], std::abs(W.Offset[Dim]));
  }
  return (bytesOfArray<PipelinePlan>(Plan) + bytesOfArray<CallPlan>(Calls) +
          bytesOfArray<BufferPlan>(Used))
      .str();
}
