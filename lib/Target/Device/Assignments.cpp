// Reads a kernel's stores as assignments. A store that depends on a Boolean
// scalar gives one for each of its values.

#include "sluice/Target/Device/Merging.h"

using namespace sluice;
using gpu::Assignment;
using gpu::Operand;
using gpu::Step;
using stream::Node;
using stream::NodeId;
using stream::Op;

namespace {
/// Completes an assignment whose When and Switch are set.
class Reader {
public:
  Reader(const stream::Kernel &K, Assignment &Into) : K(K), Into(Into) {}

  /// Empty if it may differ between iterations. No mask is true.
  std::optional<bool> truthOf(NodeId Id) const;
  bool read(NodeId Id);

private:
  /// Looks through selections.
  const Node &resolve(NodeId Id) const;
  std::optional<Operand> operandOf(NodeId Id) const;
  bool append(Step Next, const Operand &With);

  const stream::Kernel &K;
  Assignment &Into;
  unsigned NumUsed = 0, Depth = 0;
};
} // namespace

static Operand cellOf(const Node &N) {
  return {Operand::Stream, {N.Offset[0], N.Offset[1], N.Offset[2]}, N.Index};
}

std::optional<bool> Reader::truthOf(NodeId Id) const {
  if (Id == stream::NoNode)
    return true;
  const Node &N = K.Nodes[Id];
  auto IsSwitch = [&](const Node &Leaf) {
    return Leaf.Opcode == Op::Scalar && Leaf.Index == Into.Switch;
  };
  if (Into.When == Assignment::Always)
    return std::nullopt;
  if (IsSwitch(N))
    return Into.When == Assignment::IfSet;
  if (N.Opcode == Op::Xor && IsSwitch(K.Nodes[N.Operands[0]]) &&
      K.Nodes[N.Operands[1]].Opcode == Op::Constant)
    return Into.When != K.Nodes[N.Operands[1]].Index;
  return std::nullopt;
}

const Node &Reader::resolve(NodeId Id) const {
  for (;;) {
    const Node &N = K.Nodes[Id];
    std::optional<bool> Takes =
        N.Opcode == Op::Select ? truthOf(N.Operands[0]) : std::nullopt;
    if (!Takes)
      return N;
    Id = N.Operands[*Takes ? 1 : 2];
  }
}

std::optional<Operand> Reader::operandOf(NodeId Id) const {
  const Node &N = resolve(Id);
  if (N.Opcode == Op::Constant)
    return Operand{Operand::Constant, {}, N.Index};
  if (N.Opcode == Op::Scalar)
    return Operand{Operand::Scalar, {}, N.Index};
  if (N.Opcode == Op::Load && truthOf(N.Mask).value_or(false))
    return cellOf(N);
  return std::nullopt;
}

bool Reader::append(Step Next, const Operand &With) {
  if (NumUsed == gpu::NumSteps)
    return false;
  Into.Steps[NumUsed++] = Next;
  Into.From[NumUsed] = With;
  return true;
}

bool Reader::read(NodeId Id) {
  if (std::optional<Operand> First = operandOf(Id)) {
    Into.From[0] = *First;
    return true;
  }
  if (Depth++ == gpu::NumSteps)
    return false;
  const Node &N = resolve(Id);
  auto Then = [&](unsigned Which, Step Next) {
    std::optional<Operand> With = operandOf(N.Operands[Which]);
    return With && append(Next, *With);
  };
  auto Binary = [&](Step Forward, Step Reversed) {
    return operandOf(N.Operands[1]) ? read(N.Operands[0]) && Then(1, Forward)
                                    : read(N.Operands[1]) && Then(0, Reversed);
  };
  switch (N.Opcode) {
  case Op::FNeg:
    return read(N.Operands[0]) && append(Step::Negate, {});
  case Op::FAdd:
    return Binary(Step::Add, Step::Add);
  case Op::FSub:
    return Binary(Step::Subtract, Step::SubtractFrom);
  case Op::FMul:
    return Binary(Step::Multiply, Step::Multiply);
  case Op::Fma:
    return read(N.Operands[0]) && Then(1, Step::MultiplyAdd) &&
           Then(2, Step::None);
  default:
    return false;
  }
}

/// The first Boolean scalar that a store depends on.
static const Node *switchOf(const stream::Kernel &K, NodeId Store) {
  const std::vector<bool> Needed = K.slice(Store);
  for (auto [Id, N] : llvm::enumerate(K.Nodes))
    if (Needed[Id] && N.Opcode == Op::Scalar && N.Ty == stream::Type::I1)
      return &N;
  return nullptr;
}

std::vector<Assignment> device::assignmentsOf(const stream::Kernel &K) {
  if ((K.Rank && K.Ordered) || !K.Tables.empty() || !K.Accumulators.empty())
    return {};
  std::vector<Assignment> All;
  unsigned NumStores = 0;
  for (auto [Id, N] : llvm::enumerate(K.Nodes)) {
    if (N.SetsErrno || N.Opcode == Op::Call)
      return {};
    if (N.Opcode != Op::Store)
      continue;
    if (++NumStores > gpu::NumSlots || N.Ty == stream::Type::I1)
      return {};
    const Node *Switch = switchOf(K, Id);
    for (auto When :
         {Assignment::IfClear, Assignment::IfSet, Assignment::Always}) {
      if ((When == Assignment::Always) != !Switch)
        continue;
      Assignment A = {cellOf(N)};
      A.SizeInBytes = bytesOf(N.Ty);
      A.When = When;
      A.Switch = Switch ? Switch->Index : 0;
      Reader Value(K, A);
      const std::optional<bool> Happens = Value.truthOf(N.Mask);
      if (!Happens || (*Happens && !Value.read(N.Operands[0])))
        return {};
      if (*Happens)
        All.push_back(A);
    }
  }
  return All;
}
