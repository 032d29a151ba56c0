// Ranks the masks by their accesses, and folds what follows from each.

#include "Uniform.h"
#include "Chains.h"
#include "sluice/Schedule/Interior.h"
#include "llvm/ADT/MapVector.h"

using namespace llvm;
using namespace sluice::cpu;
using namespace sluice::stream;

/// With fewer, a branch that is hard to predict costs more than their masks.
constexpr unsigned MinAccesses = 4;
/// Each case is a copy to compile.
constexpr size_t MaxCases = 2, MaxNodes = 300;

static void assume(Kernel &K, NodeId Id, bool Holds) {
  const Node Old = std::exchange(
      K.Nodes[Id], {Op::Constant, sluice::stream::Type::I1, {}, Holds});
  if (Old.Opcode == (Holds ? Op::And : Op::Or))
    for (NodeId Operand : Old.Operands)
      assume(K, Operand, Holds);
  if (Old.Opcode == Op::Xor && K.Nodes[Old.Operands[1]].Opcode == Op::Constant)
    assume(K, Old.Operands[0], Holds != bool(K.Nodes[Old.Operands[1]].Index));
}

bool sluice::cpu::mayFoldMasks(const Kernel &K) {
  return none_of(K.Nodes, [](const Node &N) { return N.Contracts; });
}

Kernel sluice::cpu::assuming(Kernel K, ArrayRef<NodeId> Masks) {
  for (NodeId Mask : Masks)
    assume(K, Mask, true);
  return sluice::schedule::foldConstants(std::move(K));
}

std::vector<UniformCase> sluice::cpu::findUniformCases(const Kernel &K) {
  if (K.Ordered || K.Nodes.size() > MaxNodes || !mayFoldMasks(K))
    return {};
  const std::vector<bool> Varies = findVarying(K);
  MapVector<NodeId, unsigned> NumAccesses;
  for (const Node &N : K.Nodes)
    if (classOf(N.Opcode) == OpClass::Memory && N.Mask != NoNode &&
        Varies[N.Mask])
      ++NumAccesses[N.Mask];
  auto Ranked = NumAccesses.takeVector();
  sort(Ranked, [](auto X, auto Y) {
    return std::tie(Y.second, X.first) < std::tie(X.second, Y.first);
  });
  std::vector<UniformCase> Found;
  for (auto [Mask, Count] : ArrayRef(Ranked).take_front(MaxCases)) {
    if (Count < MinAccesses)
      break;
    Found.push_back({Mask, assuming(K, Mask)});
  }
  return Found;
}
