// Intersects the factors of the masks of all that a kernel does.

#include "RowGuard.h"
#include "RowValues.h"
#include "Uniform.h"
#include "llvm/ADT/SetVector.h"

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

RowGuard::RowGuard(const Kernel &Whole) : Whole(Whole), Form(Whole) {
  if (Whole.Ordered || !Whole.Accumulators.empty() || !mayFoldMasks(Whole))
    return;
  const std::vector<bool> IsSame = findRowInvariants(Whole);
  bool IsFirst = true;
  for (const Node &N : Whole.Nodes) {
    if (!N.writes() && !N.SetsErrno)
      continue;
    const SetVector<NodeId> Own = factorsOf(Whole, N.Mask);
    if (std::exchange(IsFirst, false))
      Tests.assign(Own.begin(), Own.end());
    erase_if(Tests, [&](NodeId Id) { return !IsSame[Id] || !Own.count(Id); });
  }
  if (!Tests.empty())
    Form = assuming(Whole, Tests);
}
