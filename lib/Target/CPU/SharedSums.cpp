// A thread that guessed its sum wrongly must add some terms again, but cannot
// repeat the stores. Mostly the terms can be read back from what was stored:
//
//   r[i] -= a * w[i];
//   s += r[i] * r[i];    leaves    s += r[i] * r[i];
//
// If they need a value that is overwritten, the sums go before all stores.

#include "SharedSums.h"
#include "Chains.h"
#include "Loops.h"
#include "sluice/Runtime/Sums.h"
#include "sluice/Target/CPU/Inspect.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::cpu;
using stream::Kernel;
using stream::Node;
using stream::NodeId;
using stream::Op;

static std::vector<bool> sliceOfSums(const Kernel &K) {
  SmallVector<NodeId> Roots;
  for (const stream::Accumulator &A : K.Accumulators)
    if (!A.Fold)
      Roots.push_back(A.Next);
  return K.slice(Roots);
}

/// K, with a load for each value that it is certain to leave in an array. Empty
/// if the sums then still need what K overwrites.
static std::optional<Kernel> readBack(const Kernel &K) {
  std::vector<unsigned> NumStores(K.Streams.size());
  for (const Node &N : K.Nodes)
    if (N.Opcode == Op::Store)
      ++NumStores[N.Index];
  std::vector<bool> IsLost;
  for (const Node &N : K.Nodes)
    IsLost.push_back(N.Opcode == Op::Load && NumStores[N.Index]);
  Kernel After = K;
  for (const Node &N : K.Nodes) {
    if (N.Opcode != Op::Store || N.Mask != stream::NoNode ||
        NumStores[N.Index] != 1)
      continue;
    const NodeId Stored = N.Operands[0];
    if (classOf(K.Nodes[Stored].Opcode) == stream::OpClass::Leaf)
      continue;
    After.Nodes[Stored] = {Op::Load, N.Ty, {}, N.Index, N.Offset};
    IsLost[Stored] = false;
  }
  for (auto [IsNeeded, Lost] : zip(sliceOfSums(After), IsLost))
    if (IsNeeded && Lost)
      return std::nullopt;
  return After;
}

/// Leaves only the sums. Each other accumulator folds its identity.
static Kernel keepSums(Kernel K) {
  const std::vector<bool> IsNeeded = sliceOfSums(K);
  for (auto [N, Needed] : zip(K.Nodes, IsNeeded))
    if (!Needed)
      N = {Op::Constant, N.Ty};
  for (auto [Index, A] : enumerate(K.Accumulators)) {
    if (!A.Fold)
      continue;
    const NodeId Current = K.Nodes.size();
    K.Nodes.push_back({Op::Current, A.Ty, {}, Index});
    K.Nodes.push_back({Op::Constant, A.Ty, {}, identityOf(*A.Fold, A.Ty)});
    K.Nodes.push_back({*A.Fold, A.Ty, {Current, Current + 1}});
    A.Next = Current + 2;
  }
  K.Interleaved = false;
  return K;
}

std::optional<SharedSums> cpu::findSharedSums(const Module &Host,
                                              const Kernel &K) {
  const std::optional<Chains> Found = findChains(K);
  if (!Found || !Found->areSums(Host, K) || roundsByLanes(K) ||
      K.Accumulators.size() > SLUICE_MOST_SHARED_ACCUMULATORS ||
      any_of(K.Nodes, [](const Node &N) { return N.Opcode == Op::Scatter; }))
    return std::nullopt;
  if (Found->Accumulators.size() == K.Accumulators.size() &&
      none_of(K.Nodes, [](const Node &N) { return N.writes(); }))
    return SharedSums();

  const std::optional<Kernel> After = readBack(K);
  SharedSums Result = {keepSums(After.value_or(K))};
  if (!After)
    Result.Flags |= SLUICE_SUMS_BEFORE_STORES;
  // How LLVM fuses a product, or moves a negation into it, depends on its other
  // uses.
  for (auto [N, IsLink] : zip(Result.Terms->Nodes, findLinks(*Result.Terms))) {
    if (N.Contracts)
      return std::nullopt;
    if (!IsLink &&
        is_contained({Op::FMul, Op::FDiv, Op::Fma, Op::FPTrunc}, N.Opcode))
      Result.Flags |= SLUICE_SUMS_NEAREST_ONLY;
  }
  return Result;
}

Image SharedSums::embed(const Kernel &K, Function &RunWhole,
                        Function &RunTerms) const {
  Module &Host = *RunWhole.getParent();
  LLVMContext &C = Host.getContext();
  SmallVector<uint8_t> Sizes;
  SmallVector<uint64_t> Identities;
  for (const stream::Accumulator &A : K.Accumulators) {
    Sizes.push_back(A.Fold ? 0 : bytesOf(A.Ty));
    Identities.push_back(A.Fold ? identityOf(*A.Fold, A.Ty) : 0);
  }
  Constant *Combine = is_contained(Sizes, 0)
                          ? emitCombineOfFolds(Host, K)
                          : Constant::getNullValue(RunWhole.getType());
  return embedConstant(
      Host,
      ConstantStruct::getAnon(
          {ConstantInt::get(Type::getInt64Ty(C), Flags), &RunWhole, &RunTerms,
           embedConstant(Host, ConstantDataArray::get(C, Sizes)).Data, Combine,
           embedConstant(Host, ConstantDataArray::get(C, Identities)).Data}));
}
