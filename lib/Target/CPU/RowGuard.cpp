// Intersects the factors of the masks of all that a kernel does.

#include "RowGuard.h"
#include "RowValues.h"
#include "Uniform.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstrTypes.h"

using namespace llvm;
using namespace sluice::cpu;
using namespace sluice::stream;

/// The nodes that are true wherever Mask is.
static SetVector<NodeId> factorsOf(const Kernel &K, NodeId Mask) {
  SetVector<NodeId> Factors;
  if (Mask != NoNode)
    Factors.insert(Mask);
  for (size_t I = 0; I != Factors.size(); ++I)
    if (const Node &N = K.Nodes[Factors[I]]; N.Opcode == Op::And)
      Factors.insert_range(N.Operands);
  return Factors;
}

static SmallVector<NodeId> commonFactorsOf(const Kernel &K) {
  std::optional<SetVector<NodeId>> Common;
  for (const Node &N : K.Nodes) {
    if (!N.writes() && !N.SetsErrno)
      continue;
    const SetVector<NodeId> Own = factorsOf(K, N.Mask);
    Common = Common.value_or(Own);
    Common->remove_if([&](NodeId Id) { return !Own.count(Id); });
  }
  return Common ? to_vector(*Common) : SmallVector<NodeId>();
}

/// For each node of 64 bits, what each iteration of a row adds to it, if that
/// is known.
static std::vector<std::optional<uint64_t>>
findSlopes(const Kernel &K, const std::vector<bool> &IsSame) {
  std::vector<std::optional<uint64_t>> Slopes(K.Nodes.size());
  for (auto [Id, N] : enumerate(K.Nodes)) {
    if (IsSame[Id] || N.Opcode == Op::Counter)
      Slopes[Id] = !IsSame[Id];
    if (Slopes[Id] || N.Operands.size() != 2)
      continue;
    const auto Left = Slopes[N.Operands[0]], Right = Slopes[N.Operands[1]];
    const Node &By = K.Nodes[N.Operands[1]];
    if (Left && Right && N.Opcode == Op::Add)
      Slopes[Id] = *Left + *Right;
    else if (Left && N.Opcode == Op::Mul && By.Opcode == Op::Constant)
      Slopes[Id] = *Left * By.Index;
  }
  return Slopes;
}

RowGuard::RowGuard(const Kernel &Whole, bool RunsOneRow)
    : Whole(Whole), Form(Whole) {
  if (!RunsOneRow || !Whole.Accumulators.empty() || !mayFoldMasks(Whole))
    return;
  const std::vector<bool> IsSame = findRowInvariants(Whole);
  const auto Slopes = findSlopes(Whole, IsSame);
  SmallVector<NodeId> Known;
  for (NodeId Id : commonFactorsOf(Whole)) {
    const Node &N = Whole.Nodes[Id];
    if (IsSame[Id]) {
      Tests.push_back(Id);
      Known.push_back(Id);
    } else if (N.Opcode == Op::Compare && N.Index == CmpInst::ICMP_SLT) {
      const Node &Zero = Whole.Nodes[N.Operands[1]];
      const uint64_t Slope = Slopes[N.Operands[0]].value_or(0);
      if (Zero.Opcode != Op::Constant || Zero.Index ||
          (Slope != 1 && Slope != UINT64_MAX))
        continue;
      Limits.push_back({N.Operands[0], Slope == 1});
      Known.push_back(Id);
    }
  }
  if (!Known.empty())
    Form = assuming(Whole, Known);
}

SmallVector<NodeId> RowGuard::roots() const {
  SmallVector<NodeId> Roots = Tests;
  for (Limit Each : Limits)
    Roots.push_back(Each.Value);
  return Roots;
}
