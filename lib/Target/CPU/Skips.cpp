// A kernel has selects and masks where the source has branches, so it pays for
// both sides. That loses to scalar code if the dear side is rare, as a source
// or an absorbing material is. Going backwards, this finds for each node the
// conditions that all its uses have in common.

#include "Skips.h"
#include "Chains.h"
#include "llvm/ADT/SetOperations.h"

using namespace sluice::cpu;
using namespace sluice::stream;

/// In simple operations. A branch that is hard to predict costs about as much.
constexpr unsigned MinCost = 20;
/// Of one node, and of a kernel. Forgetting the others is safe.
constexpr unsigned MaxConditions = 8, MaxCandidates = 32;
/// Of skips inside one another.
constexpr unsigned MaxDepth = 3;

namespace {
/// A node, and the value that it has.
using Literal = std::pair<NodeId, bool>;
using Conditions = std::set<Literal>;
} // namespace

/// Adds what follows if node Id equals When.
static void addConditions(const Kernel &K, NodeId Id, bool When,
                          Conditions &Into) {
  const Node &N = K.Nodes[Id];
  if (Into.size() >= MaxConditions || !Into.emplace(Id, When).second)
    return;
  if (N.Opcode == Op::And && When)
    for (NodeId Operand : N.Operands)
      addConditions(K, Operand, true, Into);
  if (N.Opcode == Op::Xor && K.Nodes[N.Operands[1]].Opcode == Op::Constant &&
      K.Nodes[N.Operands[1]].Index)
    Into.emplace(N.Operands[0], !When);
  // The arms of a branch share one store, whose mask is either of theirs.
  for (auto [Other, Holds] : Conditions(Into))
    if (const Node &Either = K.Nodes[Other];
        !When && Holds && Either.Opcode == Op::Or &&
        llvm::is_contained(Either.Operands, Id))
      addConditions(K, Either.Operands[Either.Operands[0] == Id], true, Into);
}

/// Whether it may trap or be seen, so that only its mask can excuse it.
static bool hasEffect(const Node &N) {
  return classOf(N.Opcode) == OpClass::Memory || isDivision(N.Opcode) ||
         N.Opcode == Op::Call || N.SetsErrno;
}

static std::vector<Conditions> conditionsOf(const Kernel &K) {
  std::vector<std::optional<Conditions>> OfUses(K.Nodes.size());
  auto Use = [&](NodeId Id, const Conditions &Under) {
    if (OfUses[Id])
      llvm::set_intersect(*OfUses[Id], Under);
    else
      OfUses[Id] = Under;
  };
  for (const Accumulator &A : K.Accumulators)
    Use(A.Next, {});
  std::vector<Conditions> All(K.Nodes.size());
  // No vector has their true values.
  const std::vector<bool> IsLink = findLinks(K);
  for (NodeId Id = K.Nodes.size(); Id--;) {
    const Node &N = K.Nodes[Id];
    if (hasEffect(N)) {
      Conditions OfMask;
      if (N.Mask != NoNode)
        addConditions(K, N.Mask, true, OfMask);
      Use(Id, OfMask);
    }
    All[Id] = OfUses[Id].value_or(Conditions());
    if (N.Mask != NoNode)
      Use(N.Mask, All[Id]);
    for (auto [Index, Operand] : llvm::enumerate(N.Operands)) {
      Conditions Under = All[Id];
      if (N.Opcode == Op::Select && Index && !IsLink[N.Operands[0]])
        addConditions(K, N.Operands[0], Index == 1, Under);
      Use(Operand, Under);
    }
  }
  return All;
}

static unsigned costOf(const Node &N) {
  if (N.Opcode == Op::Call)
    return MinCost;
  if (llvm::is_contained({Op::FDiv, Op::Sqrt, Op::Gather}, N.Opcode))
    return 6;
  return classOf(N.Opcode) != OpClass::Leaf && !N.writes();
}

/// Fills in Part's nodes, from those that are not done.
static void gatherNodes(Skip &Part, const Kernel &K,
                        llvm::ArrayRef<Conditions> All,
                        const std::vector<bool> &Done) {
  enum Place { Early, Inside, Late };
  std::vector<Place> Places(K.Nodes.size(), Early);
  std::vector<bool> Decides = K.slice(Part.Condition);
  for (auto [Id, N] : llvm::enumerate(K.Nodes)) {
    Place Last = N.Mask == NoNode ? Early : Places[N.Mask];
    for (NodeId Operand : N.Operands)
      Last = std::max(Last, Places[Operand]);
    if (Last == Late || Done[Id] || Decides[Id] || !costOf(N) ||
        !All[Id].count({Part.Condition, Part.When})) {
      Places[Id] = Last == Early ? Early : Late;
      continue;
    }
    Places[Id] = Inside;
    Part.Nodes.push_back(Id);
  }
  for (auto [Id, Needed] : llvm::enumerate(K.slice(Part.Nodes)))
    if ((Needed || Decides[Id]) && !Done[Id] && Places[Id] == Early)
      Part.Before.push_back(Id);
}

/// Finds skips among the nodes that are not done. Later are those that have no
/// value yet and cannot be given one, and Known holds in some lane.
static std::vector<Skip> skipsAmong(const Kernel &K,
                                    llvm::ArrayRef<Conditions> All,
                                    std::vector<bool> Done,
                                    llvm::ArrayRef<NodeId> Later,
                                    const Conditions &Known, unsigned Depth) {
  std::map<Literal, unsigned> Costs;
  for (auto [Id, N] : llvm::enumerate(K.Nodes))
    for (auto Condition : All[Id])
      if (!Done[Id] && !Known.count(Condition))
        Costs[Condition] += costOf(N);
  // An outer condition has all the nodes of an inner one, and comes first.
  std::vector<std::pair<Literal, unsigned>> Candidates(Costs.begin(),
                                                       Costs.end());
  llvm::sort(Candidates, [](auto &A, auto &B) {
    return std::tie(B.second, A.first) < std::tie(A.second, B.first);
  });
  Candidates.resize(std::min<size_t>(Candidates.size(), MaxCandidates));

  std::vector<Skip> Found;
  for (auto [Condition, AtMost] : Candidates) {
    if (AtMost < MinCost || llvm::binary_search(Later, Condition.first))
      continue;
    Skip Part = {Condition.first, Condition.second};
    gatherNodes(Part, K, All, Done);
    unsigned Cost = 0;
    for (NodeId Id : Part.Nodes)
      Cost += costOf(K.Nodes[Id]);
    if (Cost < MinCost)
      continue;
    for (NodeId Id : llvm::concat<NodeId>(Part.Before, Part.Nodes))
      Done[Id] = true;
    if (Depth < MaxDepth) {
      std::vector<bool> Outside(K.Nodes.size(), true);
      for (NodeId Id : Part.Nodes)
        Outside[Id] = false;
      std::vector<NodeId> Missing;
      for (NodeId Id = 0; Id < K.Nodes.size(); ++Id)
        if (!Done[Id] || llvm::binary_search(Later, Id))
          Missing.push_back(Id);
      Conditions Holds;
      addConditions(K, Part.Condition, Part.When, Holds);
      llvm::set_union(Holds, Known);
      Part.Inner = skipsAmong(K, All, Outside, Missing, Holds, Depth + 1);
    }
    Found.push_back(std::move(Part));
  }
  return Found;
}

std::vector<Skip> sluice::cpu::findSkips(const Kernel &K) {
  if (K.Ordered)
    return {};
  return skipsAmong(K, conditionsOf(K), std::vector<bool>(K.Nodes.size()), {},
                    {}, 1);
}
