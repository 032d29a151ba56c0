// Numbers the expressions of a kernel, but for a shift along the row.

#include "Twins.h"
#include "ShortNodes.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace sluice::cpu;
using namespace sluice::stream;

constexpr unsigned MinLoads = 3;

namespace {
struct Expression {
  /// The first node of this shape.
  NodeId Shape;
  /// Of its first load; empty if it is the same in all columns.
  std::optional<int64_t> Column = std::nullopt;
  /// Up to MinLoads.
  unsigned NumLoads = 0;
};
} // namespace

static std::vector<Expression> numberExpressions(const Kernel &K) {
  std::vector<Expression> All;
  std::map<std::vector<int64_t>, NodeId> Shapes;
  // A short node lacks the high bits, which the users of its like may need.
  const std::vector<Shortening> Short = findShortNodes(K);
  for (auto [Id, N] : enumerate(K.Nodes)) {
    Expression Own = {NodeId(Id)};
    std::vector<int64_t> Key = {int64_t(N.Opcode), int64_t(N.Ty),
                                int64_t(N.Index),  N.Offset[0],
                                N.Offset[1],       int64_t(Short[Id])};
    if (N.Opcode == Op::Load && K.Streams[N.Index].varies(InnerDim))
      Own = {NodeId(Id), N.Offset[InnerDim], 1};
    for (NodeId Operand : N.Operands) {
      const Expression &Part = All[Operand];
      if (!Own.Column)
        Own.Column = Part.Column;
      Own.NumLoads = std::min(Own.NumLoads + Part.NumLoads, MinLoads);
      Key.push_back(Part.Shape);
      Key.push_back(Part.Column ? *Part.Column - *Own.Column : 0);
    }
    if (N.Opcode == Op::Past ||
        (N.Opcode == Op::Counter && N.Index == InnerDim))
      Own.Column = 0;
    // What may be contracted rounds as its surroundings allow.
    if (!N.Contracts && !N.SetsErrno && N.Opcode != Op::Call)
      Own.Shape = Shapes.try_emplace(Key, Id).first->second;
    All.push_back(Own);
  }
  return All;
}

std::vector<Twins> sluice::cpu::findTwins(const Kernel &K, unsigned MaxApart) {
  const std::vector<Expression> All = numberExpressions(K);
  std::map<NodeId, Twins> ByShape;
  // Not products: LLVM moves a negation into one, which directed rounding
  // shows.
  for (auto [Id, N, E] : enumerate(K.Nodes, All))
    if (E.NumLoads == MinLoads &&
        is_contained({Op::FAdd, Op::FSub, Op::Fma, Op::Add}, N.Opcode))
      ByShape[E.Shape].emplace(*E.Column, Id);

  // The largest first. What only they use is no longer needed.
  std::vector<Twins> Found;
  std::vector<bool> IsNeeded(K.Nodes.size()), IsTaken(K.Nodes.size());
  for (NodeId Id = K.Nodes.size(); Id--;) {
    const Node &N = K.Nodes[Id];
    if (!IsNeeded[Id] && !N.writes())
      continue;
    const auto Alike = ByShape.find(All[Id].Shape);
    if (Alike != ByShape.end()) {
      const Twins &Each = Alike->second;
      if (Each.size() > 1 &&
          Each.rbegin()->first - Each.begin()->first <= MaxApart) {
        Found.push_back(Each);
        for (auto [Column, Twin] : Each)
          IsTaken[Twin] = true;
      }
      ByShape.erase(Alike);
    }
    if (!IsTaken[Id])
      for (NodeId Operand : N.Operands)
        IsNeeded[Operand] = true;
  }
  return Found;
}
