#include "RowValues.h"
#include "llvm/ADT/ArrayRef.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::stream;

std::vector<bool> cpu::findWrittenStreams(const Kernel &K) {
  std::vector<bool> IsWritten(K.Streams.size());
  for (const Node &N : K.Nodes)
    if (N.Opcode == Op::Store)
      IsWritten[N.Index] = true;
  return IsWritten;
}

bool cpu::variesByItself(const Kernel &K, const Node &N) {
  return N.Opcode == Op::Current || (N.isIndirect() && K.Ordered) ||
         (N.Opcode == Op::Counter && N.Index == InnerDim) ||
         (N.Opcode == Op::Past && K.Cuts[N.Index].Dim == InnerDim) ||
         (N.isTap() && K.Streams[N.Index].varies(InnerDim));
}

std::vector<bool> cpu::findRowInvariants(const Kernel &K) {
  const std::vector<bool> Changes = findWrittenStreams(K);
  std::vector<bool> IsSame;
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
