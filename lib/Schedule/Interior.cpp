// Folds cuts, and the masks and selects that follow from them.

#include "sluice/Schedule/Interior.h"
#include "sluice/Stream/Interpreter.h"

using namespace sluice::stream;

static void makeConstant(Node &N, uint64_t Bits) {
  Type Ty = N.Ty;
  N = Node();
  N.Ty = Ty;
  N.Index = Bits;
}

/// Simplifies a node whose operands are simplified. Returns the node that
/// stands for it.
static NodeId fold(Kernel &K, NodeId Id) {
  Node &N = K.Nodes[Id];
  auto IsConstant = [&](NodeId V) { return K.Nodes[V].Opcode == Op::Constant; };
  if (N.Mask != NoNode && IsConstant(N.Mask)) {
    if (K.Nodes[N.Mask].Index)
      N.Mask = NoNode;
    else if (classOf(N.Opcode) == OpClass::Memory)
      makeConstant(N, 0);
  }
  if (N.Opcode == Op::Select && IsConstant(N.Operands[0]))
    return N.Operands[K.Nodes[N.Operands[0]].Index ? 1 : 2];
  if (N.Ty == Type::I1 && (N.Opcode == Op::And || N.Opcode == Op::Or))
    for (unsigned Side : {0, 1})
      if (NodeId Known = N.Operands[Side]; IsConstant(Known))
        return bool(K.Nodes[Known].Index) == (N.Opcode == Op::And)
                   ? N.Operands[1 - Side]
                   : Known;

  OpClass Class = classOf(N.Opcode);
  bool IsExact = Class == OpClass::IntBinary || Class == OpClass::Compare ||
                 Class == OpClass::Cast;
  if (IsExact && !isDivision(N.Opcode) &&
      llvm::all_of(N.Operands, IsConstant)) {
    llvm::SmallVector<uint64_t, 2> Bits;
    for (NodeId Operand : N.Operands)
      Bits.push_back(K.Nodes[Operand].Index);
    makeConstant(N, evaluate(N, K.Nodes[N.Operands[0]].Ty, Bits));
  }
  return Id;
}

Kernel sluice::schedule::specializeToInterior(Kernel K) {
  for (Node &N : K.Nodes)
    if (N.Opcode == Op::Past && K.Cuts[N.Index].Near != Cut::Unknown)
      makeConstant(N, K.Cuts[N.Index].Near == Cut::Low);
  return foldConstants(std::move(K));
}

Kernel sluice::schedule::foldConstants(Kernel K) {
  std::vector<NodeId> Simplest;
  for (Node &N : K.Nodes) {
    for (NodeId &Operand : N.Operands)
      Operand = Simplest[Operand];
    if (N.Mask != NoNode)
      N.Mask = Simplest[N.Mask];
    Simplest.push_back(fold(K, Simplest.size()));
  }
  for (Accumulator &A : K.Accumulators)
    A.Next = Simplest[A.Next];
  return K;
}
