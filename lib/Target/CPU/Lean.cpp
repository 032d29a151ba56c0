// Makes the lean form of a kernel (Runtime/CPULean.h). Solvers often keep an
// intermediate result in an array, which most steps overwrite unread:
//
//   r[c] = b[c] - f(u, c);
//   p[c] += r[c];              ->     p[c] += b[c] - f(u, c);

#include "Members.h"
#include "sluice/Target/CPU/Run.h"
#include "llvm/IR/Constants.h"

using namespace llvm;
using namespace sluice;
using stream::Kernel;
using stream::Node;
using stream::NodeId;

static bool mayBeLean(const Kernel &K) {
  // Beyond that, a store costs little, and a second copy is slow to compile.
  constexpr size_t MaxNodes = 200;
  // Whether a product is contracted depends on what else uses it.
  return K.Rank && !K.Ordered && !K.Interleaved && K.Accumulators.empty() &&
         K.Nodes.size() <= MaxNodes && K.Streams.size() <= 64 &&
         none_of(K.Nodes, [](const Node &N) {
           return N.SetsErrno || N.Contracts || N.isIndirect() ||
                  N.Opcode == stream::Op::Call;
         });
}

/// Whether it always stores a computed value, and is its stream's only access.
static bool isPlainOutput(const Kernel &K, const Node &Store) {
  return Store.Mask == stream::NoNode &&
         classOf(K.Nodes[Store.Operands[0]].Opcode) != stream::OpClass::Leaf &&
         count_if(K.Nodes, [&](const Node &N) {
           return N.isTap() && N.Index == Store.Index;
         }) == 1;
}

Image sluice::emitLean(Module &Host, const Kernel &K, const Options &Opts,
                       ArrayRef<MemberPlace> Members) {
  if (!mayBeLean(K))
    return {};
  SmallVector<NodeId> Kept, Outputs;
  for (auto [Id, N] : enumerate(K.Nodes))
    if (N.writes())
      (isPlainOutput(K, N) ? Outputs : Kept).push_back(Id);
  uint64_t Intermediates = 0;
  for (NodeId Id : reverse(Outputs))
    if (K.slice(Kept)[K.Nodes[Id].Operands[0]])
      Intermediates |= uint64_t(1) << K.Nodes[Id].Index;
    else
      Kept.push_back(Id);
  if (!Intermediates)
    return {};
  return cpu::embedConstant(
      Host, ConstantStruct::getAnon(
                {IRBuilder<>(Host.getContext()).getInt64(Intermediates),
                 emitRun(Host, cpu::keepOnly(K, Kept), Opts, Members).Entry}));
}
