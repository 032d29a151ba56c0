// Takes the masks of the stores apart, and keeps the factors that they share.
// Then follows the innermost counter through those.

#include "Colours.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SetOperations.h"
#include "llvm/IR/InstrTypes.h"
#include <numeric>
#include <set>

using namespace llvm;
using namespace sluice::stream;

/// For each node, whether it holds wherever Mask does.
static std::vector<bool> factorsOf(const Kernel &K, NodeId Mask) {
  std::vector<bool> IsFactor(K.Nodes.size());
  if (Mask == NoNode)
    return IsFactor;
  DenseMap<NodeId, std::set<NodeId>> Factors;
  for (auto [Id, IsNeeded] : enumerate(K.slice(Mask))) {
    const Node &N = K.Nodes[Id];
    if (!IsNeeded || N.Ty != sluice::stream::Type::I1)
      continue;
    std::set<NodeId> Own;
    if (N.Opcode == Op::And || N.Opcode == Op::Or)
      Own = Factors[N.Operands[0]];
    if (N.Opcode == Op::And)
      set_union(Own, Factors[N.Operands[1]]);
    // The arms of a branch share one store, whose mask is either of theirs.
    if (N.Opcode == Op::Or)
      set_intersect(Own, Factors[N.Operands[1]]);
    Own.insert(Id);
    Factors[Id] = std::move(Own);
  }
  for (NodeId Id : Factors[Mask])
    IsFactor[Id] = true;
  return IsFactor;
}

bool sluice::cpu::readsColumn(const Kernel &K, ArrayRef<NodeId> Roots) {
  return any_of(zip(K.Nodes, K.slice(Roots)), [](const auto &Each) {
    const auto &[N, IsRead] = Each;
    return IsRead && N.Opcode == Op::Counter && N.Index == InnerDim;
  });
}

std::vector<NodeId> sluice::cpu::findColourTests(const Kernel &K) {
  if (!K.Accumulators.empty() || none_of(K.Nodes, std::mem_fn(&Node::writes)) ||
      any_of(K.Nodes, std::mem_fn(&Node::SetsErrno)))
    return {};
  std::vector<NodeId> Tests(K.Nodes.size());
  std::iota(Tests.begin(), Tests.end(), 0);
  auto KeepIf = [&](const std::vector<bool> &Of, bool Wanted) {
    erase_if(Tests, [&](NodeId Id) { return Of[Id] != Wanted; });
  };
  for (const Node &N : K.Nodes)
    if (N.writes())
      KeepIf(factorsOf(K, N.Mask), true);
  for (Op Opcode : {Op::Load, Op::Gather, Op::Call})
    KeepIf(K.dependsOn(Opcode), false);
  if (!readsColumn(K, Tests))
    return {};
  return Tests;
}

std::optional<bool>
sluice::cpu::valueIfPassed(const Kernel &K, ArrayRef<NodeId> Tests, NodeId Id) {
  if (is_contained(Tests, Id))
    return true;
  for (NodeId Test : Tests)
    if (const Node &N = K.Nodes[Test];
        N.Opcode == Op::Xor && N.Operands[0] == Id &&
        K.Nodes[N.Operands[1]].Opcode == Op::Constant)
      return !K.Nodes[N.Operands[1]].Index;
  return std::nullopt;
}

namespace {
/// How a value changes along a row. The first two have period 2, and so has the
/// lowest bit of the next two.
enum Course { Fixed, Alternating, Counting, LowBitAlternating, Unknown };
} // namespace

static Course courseOf(const Kernel &K, NodeId Id, ArrayRef<Course> Courses,
                       std::vector<NodeId> &Turns) {
  const Node &N = K.Nodes[Id];
  if (N.Opcode == Op::Counter && N.Index == InnerDim)
    return Counting;
  if (N.Opcode == Op::Past) {
    Turns.push_back(Id);
    return Fixed;
  }
  Course Most = Fixed;
  for (NodeId Operand : N.Operands)
    Most = std::max(Most, Courses[Operand]);
  if (Most <= Alternating || Most == Unknown)
    return Most;

  const NodeId First = N.Operands.front(), Last = N.Operands.back();
  auto LastIs = [&](uint64_t Bits) {
    return K.Nodes[Last].Opcode == Op::Constant && K.Nodes[Last].Index == Bits;
  };
  const NodeId Counter = Courses[First] == Fixed ? Last : First;
  const bool HasOneCounter =
      Most == Counting && (N.Operands.size() == 1 ||
                           std::min(Courses[First], Courses[Last]) == Fixed);
  switch (N.Opcode) {
  case Op::SExt:
  case Op::ZExt:
    if (HasOneCounter)
      Turns.push_back(Counter);
    return Most;
  case Op::Add:
  case Op::Sub:
  case Op::Trunc:
    if (bitsOf(N.Ty) == 1)
      return Alternating;
    return HasOneCounter && bitsOf(N.Ty) >= 32 ? Counting : LowBitAlternating;
  case Op::And:
  case Op::Or:
  case Op::Xor:
  case Op::Mul:
    return N.Opcode == Op::And && LastIs(1) ? Alternating : LowBitAlternating;
  case Op::URem:
    return LastIs(2) ? Alternating : Unknown;
  case Op::SRem:
    Turns.push_back(Counter);
    return LastIs(2) && HasOneCounter ? Alternating : Unknown;
  case Op::Compare:
    // While the counter keeps its sign, it is monotonic in either order.
    Turns.insert(Turns.end(), {Counter, Id});
    return HasOneCounter && !CmpInst::isEquality(CmpInst::Predicate(N.Index))
               ? Fixed
               : Unknown;
  default:
    return Unknown;
  }
}

std::optional<std::vector<NodeId>>
sluice::cpu::findTurns(const Kernel &K, ArrayRef<NodeId> Tests) {
  std::vector<Course> Courses;
  std::vector<NodeId> Turns;
  for (auto [Id, IsNeeded] : enumerate(K.slice(Tests)))
    Courses.push_back(IsNeeded ? courseOf(K, Id, Courses, Turns) : Unknown);
  if (any_of(Tests, [&](NodeId Id) { return Courses[Id] > Alternating; }))
    return std::nullopt;
  return Turns;
}
