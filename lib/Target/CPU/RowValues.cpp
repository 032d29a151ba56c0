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
  std::vector<bool> IsSame;
  for (const Node &N : K.Nodes)
    IsSame.push_back(!variesByItself(K, N) &&
                     (N.Mask == NoNode || IsSame[N.Mask]) &&
                     all_of(N.Operands, [&](NodeId Id) { return IsSame[Id]; }));
  return IsSame;
}

using Slope = std::optional<uint64_t>;

/// How much an integer grows in each iteration of a row, if that is a constant.
/// Where it wraps or is masked off, it may differ.
static Slope slopeOf(const Kernel &K, const Node &N, ArrayRef<Slope> Earlier) {
  if (N.Opcode == Op::Counter)
    return N.Index == InnerDim;
  if (variesByItself(K, N) ||
      any_of(N.Operands, [&](NodeId Id) { return !Earlier[Id]; }))
    return std::nullopt;
  if (all_of(N.Operands, [&](NodeId Id) { return Earlier[Id] == 0U; }))
    return 0;
  const uint64_t Left = *Earlier[N.Operands.front()],
                 Right = *Earlier[N.Operands.back()];
  if (is_contained({Op::Trunc, Op::ZExt, Op::SExt}, N.Opcode))
    return Left;
  if (N.Opcode == Op::Add || N.Opcode == Op::Sub)
    return N.Opcode == Op::Add ? Left + Right : Left - Right;
  const Node &By = K.Nodes[Left ? N.Operands.back() : N.Operands.front()];
  if (By.Opcode == Op::Constant && N.Opcode == Op::Mul)
    return (Left + Right) * By.Index;
  if (By.Opcode == Op::Constant && N.Opcode == Op::Shl && Left)
    return Left << By.Index % 64;
  return std::nullopt;
}

bool cpu::followsRow(const Kernel &K, const Node &N) {
  if (N.Opcode != Op::Gather)
    return false;
  std::vector<Slope> Slopes;
  for (const Node &Each : ArrayRef(K.Nodes).take_front(N.Operands[0] + 1))
    Slopes.push_back(slopeOf(K, Each, Slopes));
  return Slopes.back() == bytesOf(N.Ty);
}
