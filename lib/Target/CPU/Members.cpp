// Groups the streams by the stores that need them, and compares the groups by
// numbering their values.

#include "Members.h"
#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/MapVector.h"
#include <map>

using namespace llvm;
using namespace sluice::cpu;
using namespace sluice::stream;

/// How many elements apart the iterations are in every stream that moves with
/// them; or 0. Each iteration must be free to fall apart.
static int64_t countMembers(const Kernel &K) {
  constexpr int64_t MaxMembers = 64;
  auto KnowsItsPlace = [&](const Node &N) {
    return N.SetsErrno || N.isIndirect() ||
           (N.Opcode == Op::Counter && N.Index == InnerDim) ||
           (N.writes() && !K.Streams[N.Index].varies(InnerDim)) ||
           !isInt<32>(N.Offset[InnerDim] * MaxMembers);
  };
  if (K.Ordered || K.Interleaved || !K.Accumulators.empty() ||
      any_of(K.Cuts, [](const Cut &C) { return C.Dim == InnerDim; }) ||
      any_of(K.Nodes, KnowsItsPlace))
    return 0;
  int64_t Count = 0;
  for (const Stream &S : K.Streams) {
    if (!S.varies(InnerDim))
      continue;
    int64_t Stride = S.StrideInBytes[InnerDim].value_or(0);
    int64_t Size = bytesOf(S.Ty);
    Count = Count ? Count : Stride / Size;
    if (Count < 2 || Count > MaxMembers || Stride != Count * Size)
      return 0;
  }
  return Count;
}

static bool isMember(const Kernel &K, const Node &N) {
  return N.isTap() && K.Streams[N.Index].varies(InnerDim);
}

/// Nodes have the same number if they are the same but for their member. Ranks
/// says where each stream comes among those of its member.
static std::vector<unsigned> numberValues(const Kernel &K,
                                          ArrayRef<unsigned> Ranks) {
  std::vector<unsigned> Numbers;
  std::map<std::pair<std::vector<uint64_t>, std::string>, unsigned> Known;
  for (const Node &N : K.Nodes) {
    std::vector<uint64_t> Key = {uint64_t(N.Opcode),
                                 uint64_t(N.Ty),
                                 N.Contracts,
                                 isMember(K, N),
                                 isMember(K, N) ? Ranks[N.Index] : N.Index,
                                 N.Mask == NoNode ? NoNode : Numbers[N.Mask]};
    append_range(Key, N.Offset);
    for (NodeId Operand : N.Operands)
      Key.push_back(Numbers[Operand]);
    Numbers.push_back(
        Known.try_emplace({Key, N.Callee}, Known.size()).first->second);
  }
  return Numbers;
}

Kernel sluice::cpu::keepOnly(const Kernel &K, ArrayRef<NodeId> Stores) {
  Kernel Part = K;
  Part.Nodes.clear();
  std::vector<NodeId> NewIds;
  for (auto [Old, IsNeeded] : zip(K.Nodes, K.slice(Stores))) {
    NewIds.push_back(Part.Nodes.size());
    if (!IsNeeded)
      continue;
    Node &N = Part.Nodes.emplace_back(Old);
    for (NodeId &Operand : N.Operands)
      Operand = NewIds[Operand];
    if (N.Mask != NoNode)
      N.Mask = NewIds[N.Mask];
  }
  return Part;
}

/// Just what Stores need, with Count iterations for each of K's.
static Kernel makeDense(const Kernel &K, ArrayRef<NodeId> Stores,
                        int32_t Count) {
  Kernel Dense = keepOnly(K, Stores);
  for (Stream &S : Dense.Streams)
    *S.StrideInBytes[InnerDim] /= Count;
  for (Node &N : Dense.Nodes)
    N.Offset[InnerDim] *= Count;
  return Dense;
}

std::optional<AlikeMembers> sluice::cpu::findAlikeMembers(const Kernel &K) {
  const size_t Count = countMembers(K);
  if (!Count)
    return std::nullopt;
  IntEqClasses Members(K.Streams.size());
  for (auto [Id, Store] : enumerate(K.Nodes))
    if (Store.writes())
      for (auto [N, IsNeeded] : zip(K.Nodes, K.slice(NodeId(Id))))
        if (IsNeeded && isMember(K, N))
          Members.join(Store.Index, N.Index);
  MapVector<unsigned, SmallVector<NodeId>> Stores;
  for (auto [Id, N] : enumerate(K.Nodes))
    if (N.writes())
      Stores[Members.findLeader(N.Index)].push_back(Id);
  if (Stores.size() != Count)
    return std::nullopt;

  AlikeMembers Found;
  std::vector<unsigned> Ranks(K.Streams.size());
  for (unsigned Leader : Stores.keys()) {
    SmallVector<unsigned> &Own = Found.Streams.emplace_back();
    for (auto [Index, Rank] : enumerate(Ranks))
      if (Members.findLeader(Index) == Leader) {
        Rank = Own.size();
        Own.push_back(Index);
      }
  }
  std::vector<unsigned> Numbers = numberValues(K, Ranks);
  ArrayRef<NodeId> First = Stores.front().second;
  for (ArrayRef<NodeId> Own : Stores.values())
    if (!equal(Own, First,
               [&](NodeId X, NodeId Y) { return Numbers[X] == Numbers[Y]; }))
      return std::nullopt;
  Found.Dense = makeDense(K, First, Count);
  return Found;
}

Value *AlikeMembers::fit(IRBuilderBase &B, const Arguments &Args,
                         Value *Box) const {
  auto Bound = [&](unsigned Word) { return loadWord(B, Box, Word); };
  // An output may be the very cells of another member's input. In a row of two
  // it would also meet the next iteration's, and the guards rule that out.
  Value *End = Bound(NumDims + InnerDim);
  Value *Fit =
      B.CreateICmpSGT(B.CreateSub(End, Bound(InnerDim)), B.getInt64(1));
  for (size_t Place = 1; Place < Streams.size(); ++Place)
    for (auto [First, Own] : zip_equal(Streams.front(), Streams[Place])) {
      Value *Apart = B.CreateSub(Args.base(Own), Args.base(First));
      uint64_t Wanted = Place * bytesOf(Dense.Streams[First].Ty);
      Fit = B.CreateAnd(Fit, B.CreateICmpEQ(Apart, B.getInt64(Wanted)));
      for (unsigned Dim = 0; Dim < InnerDim; ++Dim)
        Fit = B.CreateAnd(Fit, B.CreateICmpEQ(Args.stride(Own, Dim),
                                              Args.stride(First, Dim)));
    }
  return Fit;
}
