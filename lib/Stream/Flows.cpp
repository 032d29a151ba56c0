#include "sluice/Stream/Flows.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace sluice::stream;

std::vector<NodeId> sluice::stream::storesInOrder(const Kernel &K) {
  std::vector<NodeId> Stores;
  for (auto [Id, N] : enumerate(K.Nodes))
    if (N.Opcode == Op::Store)
      Stores.push_back(Id);
  // The greater its tap, the earlier the iteration that reaches the cell.
  if (K.Ordered)
    sort(Stores, [&](NodeId A, NodeId B) {
      return std::tie(K.Nodes[B].Offset, A) < std::tie(K.Nodes[A].Offset, B);
    });
  return Stores;
}

/// Taps that meet may still be kept apart, by bounds, windows or masks.
static bool mayHappen(const Kernel &K, const Flow &F) {
  if (F.Distance <= Tap())
    return F.Distance == Tap() && F.Store < F.Load;
  return K.Distances.empty() || any_of(K.Distances, [&](const Offsets &D) {
           return D.contains(F.Distance);
         });
}

/// The nodes that Store needs, in its own iteration or in earlier ones.
static std::vector<bool> sourcesOf(const Kernel &K, ArrayRef<Flow> Flows,
                                   NodeId Store) {
  std::vector<NodeId> Stores = {Store};
  for (;;) {
    std::vector<bool> Needed = K.slice(Stores);
    size_t Known = Stores.size();
    for (const Flow &F : Flows)
      if (Needed[F.Load] && !Needed[F.Store]) {
        Needed[F.Store] = true;
        Stores.push_back(F.Store);
      }
    if (Stores.size() == Known)
      return Needed;
  }
}

std::vector<Flow> sluice::stream::findFlows(const Kernel &K) {
  std::vector<Flow> Flows;
  if (!K.Ordered)
    return Flows;
  std::vector<NodeId> Stores = storesInOrder(K);
  for (NodeId Store : Stores)
    for (auto [Load, N] : enumerate(K.Nodes)) {
      if (N.Opcode != Op::Load || N.Index != K.Nodes[Store].Index)
        continue;
      Flow F{Store, NodeId(Load)};
      // A kernel that reaches so far gets no line buffers anyway.
      for (unsigned Dim = 0; Dim < NumDims; ++Dim)
        F.Distance[Dim] = std::clamp<int64_t>(
            int64_t(K.Nodes[Store].Offset[Dim]) - N.Offset[Dim], -INT32_MAX,
            INT32_MAX);
      if (mayHappen(K, F))
        Flows.push_back(F);
    }
  for (NodeId Store : Stores) {
    std::vector<bool> Needed = sourcesOf(K, Flows, Store);
    for (Flow &F : Flows)
      F.Recurs |= F.Store == Store && Needed[F.Load];
  }
  return Flows;
}
