#include "RowValues.h"
#include "llvm/ADT/ArrayRef.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::stream;

static bool variesByItself(const Kernel &K, const Node &N) {
  return N.Opcode == Op::Current || (N.isIndirect() && K.Ordered) ||
         (N.Opcode == Op::Counter && N.Index == InnerDim) ||
         (N.Opcode == Op::Past && K.Cuts[N.Index].Dim == InnerDim) ||
         (N.isTap() && K.Streams[N.Index].varies(InnerDim));
}

std::vector<bool> cpu::findRowInvariants(const Kernel &K) {
  std::vector<bool> Changes(K.Streams.size()), IsSame;
  for (const Node &N : K.Nodes)
    if (N.Opcode == Op::Store)
      Changes[N.Index] = true;
  for (const Node &N : K.Nodes)
    IsSame.push_back(!variesByItself(K, N) &&
                     !(N.isTap() && Changes[N.Index]) &&
                     (N.Mask == NoNode || IsSame[N.Mask]) &&
                     all_of(N.Operands, [&](NodeId Id) { return IsSame[Id]; }));
  return IsSame;
}

std::vector<bool> cpu::findRowPrologue(const Kernel &K) {
  if (!K.Rank)
    return std::vector<bool>(K.Nodes.size());
  const std::vector<bool> IsSame = findRowInvariants(K),
                          Loads = K.dependsOn(Op::Load);
  SmallVector<NodeId> Roots;
  for (auto [Id, N] : enumerate(K.Nodes))
    if (IsSame[Id] && !N.isTap() &&
        (Loads[Id] || N.Opcode == Op::Call || N.SetsErrno || N.isIndirect() ||
         isDivision(N.Opcode)))
      Roots.push_back(Id);
  return K.slice(Roots);
}

SmallVector<const Node *> cpu::callsInRow(const Kernel &K) {
  SmallVector<const Node *> Calls;
  for (auto [N, IsBefore] : zip(K.Nodes, findRowPrologue(K)))
    if (N.Opcode == Op::Call && !IsBefore)
      Calls.push_back(&N);
  return Calls;
}

using Motion = cpu::IndexedOffset::Motion;

/// A value creeps if it changes with the counter alone, and has no short
/// period.
static Motion motionOf(const Kernel &K, NodeId Id,
                       const std::vector<bool> &IsSame) {
  std::vector<Motion> All;
  for (const Node &N : ArrayRef(K.Nodes).take_front(Id + 1)) {
    Motion Own = is_contained({Op::Add, Op::Sub, Op::Trunc, Op::ZExt, Op::SExt},
                              N.Opcode)
                     ? Motion::Counts
                     : Motion::Creeps;
    for (NodeId Operand : N.Operands)
      Own = std::max(Own, All[Operand]);
    if (N.Opcode == Op::Counter || IsSame[All.size()] ||
        N.Ty == stream::Type::I1)
      Own = Motion::Counts;
    else if (variesByItself(K, N) ||
             is_contained({Op::SRem, Op::URem, Op::And, Op::Gather}, N.Opcode))
      Own = Motion::Jumps;
    All.push_back(Own);
  }
  return All.back();
}

cpu::IndexedOffset::IndexedOffset(const Kernel &K, const Node &Gather)
    : Index(Gather.Operands[0]) {
  const std::vector<bool> IsSame = findRowInvariants(K);
  auto IsConstant = [&](NodeId Id) {
    return K.Nodes[Id].Opcode == Op::Constant;
  };
  while (is_contained({Op::Add, Op::Mul, Op::Shl}, K.Nodes[Index].Opcode)) {
    const Node &N = K.Nodes[Index];
    NodeId Rest = N.Operands[0], Fixed = N.Operands[1];
    if (N.Opcode != Op::Shl && (IsConstant(Rest) || !IsSame[Fixed]))
      std::swap(Rest, Fixed);
    const uint64_t Known = K.Nodes[Fixed].Index;
    if (N.Opcode == Op::Add && IsConstant(Fixed))
      Constant += Scale * Known;
    else if (N.Opcode == Op::Add && IsSame[Fixed])
      OfRow.emplace_back(Fixed, Scale);
    else if (IsConstant(Fixed))
      Scale *= N.Opcode == Op::Mul ? Known : 1ULL << Known % 64;
    else
      break;
    Index = Rest;
  }
  if (const Node &N = K.Nodes[Index];
      N.Opcode == Op::ZExt || N.Opcode == Op::SExt) {
    IsSigned = N.Opcode == Op::SExt;
    Index = N.Operands[0];
  }
  if (Scale == bytesOf(Gather.Ty) && bitsOf(K.Nodes[Index].Ty) >= 32)
    Moves = IsSame[Index] ? Creeps : motionOf(K, Index, IsSame);
}
