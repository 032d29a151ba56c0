#include "IndexedOffset.h"
#include "RowValues.h"
#include "llvm/ADT/ArrayRef.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::stream;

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
    else if (cpu::variesByItself(K, N) ||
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
