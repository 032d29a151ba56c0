// Decides which phases a kernel gets, and where they find its terms.

#include "Phases.h"
#include "sluice/Stream/InPlace.h"

using namespace sluice;
using namespace sluice::device;
using stream::Kernel;
using stream::Node;
using stream::NodeId;
using stream::NoNode;
using stream::Op;

static constexpr unsigned MaxTileSize = 512;

/// In memory, a condition takes a byte.
static Type storedType(stream::Type Ty) { return Ty == Bool.Bits ? Byte : Ty; }

namespace {
class FoldPlanner {
public:
  explicit FoldPlanner(const Kernel &K)
      : K(K), Folded(K.dependsOn(Op::Current)), Unclaimed(Folded),
        InPlace(stream::findInPlaceStreams(K)) {}

  std::optional<Folds> run(const Traits &Device);

private:
  NodeId sourceOf(NodeId Id) const;
  unsigned add(Term New);
  bool addStep(Sum &To, NodeId Id, bool MaySkip);
  bool addSum(unsigned Which);

  const Kernel &K;
  const std::vector<bool> Folded;
  std::vector<bool> Unclaimed;
  const std::vector<bool> InPlace;
  Folds Plan;
};
} // namespace

/// The guards keep the writes of a stream kernel from all other cells.
NodeId FoldPlanner::sourceOf(NodeId Id) const {
  const Node &N = K.Nodes[Id];
  if (N.Opcode == Op::Constant || N.Opcode == Op::Scalar)
    return Id;
  if (K.Ordered)
    return NoNode;
  if (N.Opcode == Op::Load && N.Mask == NoNode && !InPlace[N.Index] &&
      useOf(K, Op::Store, N.Index) == Use::Read)
    return Id;
  for (auto [Index, Store] : llvm::enumerate(K.Nodes)) {
    auto IsBeside = [&, Stream = Store.Index](const Node &Other) {
      return Other.Opcode == Op::Store && Other.Index == Stream;
    };
    if (Store.Opcode == Op::Store && Store.Operands[0] == Id &&
        Store.Mask == NoNode && llvm::count_if(K.Nodes, IsBeside) == 1)
      return Index;
  }
  return NoNode;
}

unsigned FoldPlanner::add(Term New) {
  for (auto [Index, Old] : llvm::enumerate(Plan.Terms))
    if (Old.Id == New.Id && Old.Step == New.Step && Old.Neutral == New.Neutral)
      return Index;
  if (New.Step == NoNode)
    New.Source = sourceOf(New.Id);
  if (New.Source == NoNode) {
    New.KeptAt = Plan.KeptInBytes;
    Plan.KeptInBytes += bytesOf(K.Nodes[New.Id].Ty);
  }
  Plan.Terms.push_back(New);
  return Plan.Terms.size() - 1;
}

bool FoldPlanner::addStep(Sum &To, NodeId Id, bool MaySkip) {
  const Node &N = K.Nodes[Id];
  llvm::SmallVector<NodeId, 3> Others = N.Operands;
  unsigned Place = N.Opcode == Op::Fma                             ? 2
                   : N.Opcode == Op::FAdd && Folded[N.Operands[1]] ? 1
                                                                   : 0;
  Others.erase(Others.begin() + Place);
  Sum::Step &New = To.Steps.emplace_back(Sum::Step{N.Opcode});
  for (NodeId Operand : Others) {
    if (Folded[Operand])
      return false;
    Term T = {Operand};
    if (MaySkip) {
      // The steps s + -0, s - 0 and -0 * 0 + s all give s.
      T.Step = Id;
      if (N.Opcode != Op::FSub && New.Operands.empty())
        T.Neutral = identityOf(Op::FAdd, N.Ty);
    }
    unsigned Index = add(T);
    if (!llvm::is_contained(To.Terms, Index))
      To.Terms.push_back(Index);
    New.Operands.push_back(llvm::find(To.Terms, Index) - To.Terms.begin());
  }
  return true;
}

/// Each step has one operand that is the sum, and each select picks one of two.
/// So the steps that count in an iteration form a chain, in the nodes' order.
bool FoldPlanner::addSum(unsigned Which) {
  const stream::Accumulator &A = K.Accumulators[Which];
  std::vector<bool> IsLink(K.Nodes.size()), MaySkip = IsLink;
  IsLink[A.Next] = Folded[A.Next];
  for (NodeId Id = A.Next + 1; Id-- > 0;)
    for (NodeId Operand : K.Nodes[Id].Operands)
      if (IsLink[Id] && Folded[Operand]) {
        IsLink[Operand] = true;
        if (MaySkip[Id] || K.Nodes[Id].Opcode == Op::Select)
          MaySkip[Operand] = true;
      }
  Sum &New = Plan.Sums.emplace_back(Sum{Which});
  for (auto [Id, N] : llvm::enumerate(K.Nodes)) {
    if (!IsLink[Id])
      continue;
    Unclaimed[Id] = false;
    bool IsTaken = N.Opcode == Op::Current && N.Index == Which;
    if (N.Opcode == Op::Select)
      IsTaken = !Folded[N.Operands[0]] && Folded[N.Operands[1]] &&
                Folded[N.Operands[2]];
    else if (llvm::is_contained({Op::FAdd, Op::FSub, Op::Fma}, N.Opcode))
      IsTaken = addStep(New, Id, MaySkip[Id]);
    if (!IsTaken)
      return false;
  }
  return !New.Steps.empty() &&
         A.Ty == K.Accumulators[Plan.Sums.front().Accumulator].Ty;
}

std::optional<Folds> FoldPlanner::run(const Traits &Device) {
  if (K.Ordered)
    for (NodeId Id : termsOfFolds(K))
      add({Id});
  Plan.NumFromWaves = Plan.Terms.size();
  for (bool HasFold : {false, true})
    for (auto [Which, A] : llvm::enumerate(K.Accumulators)) {
      if (A.Fold.has_value() != HasFold)
        continue;
      Plan.Order.push_back(Which);
      if (HasFold) {
        Unclaimed[A.Next] = false;
        for (NodeId Operand : K.Nodes[A.Next].Operands)
          Unclaimed[Operand] = false;
      } else if (!addSum(Which)) {
        return std::nullopt;
      }
    }
  // Nothing else may use a running value.
  if (llvm::is_contained(Unclaimed, true))
    return std::nullopt;

  size_t MostTerms = 0;
  for (const Sum &S : Plan.Sums)
    MostTerms = std::max(MostTerms, S.Terms.size());
  // Beside a tile's terms, there are its surveys, or trees of accumulators.
  size_t Trees = size_t(2) * ThreadsForTile *
                 std::max<size_t>(gpu::JoinedWords, Plan.Order.size());
  for (Plan.TileSize = MaxTileSize; Plan.TileSize >= ThreadsForTile;
       Plan.TileSize /= 2)
    if ((MostTerms * Plan.TileSize + Trees) * sizeof(int64_t) <=
        Device.MaxLocalInBytes)
      return Plan;
  return std::nullopt;
}

std::optional<Folds> device::planFolds(const Kernel &K, const Traits &Device) {
  return FoldPlanner(K).run(Device);
}

Iteration BoundPhase::iteration(Value Number, Value Counts) const {
  Point At = pointOf(Number, extents(K.firstDim() + 1), K.firstDim());
  return {*this, counters(At), 0, Counts};
}

Ref BoundPhase::kept(const Term &T, Value Number) const {
  Type Ty = storedType(K.Nodes[T.Id].Ty);
  Value Index = Number.to(Long);
  if (T.KeptAt)
    Index = word(gpu::NumSumTilesWord, "tiles").to(Long) *
                (int64_t(T.KeptAt) * Plan.TileSize / bytesOf(Ty.Bits)) +
            Index;
  return B.array(Words.Total + gpu::KeptWord, "kept", Ty, Use::Written)[Index];
}

void BoundPhase::keep(const Term &T, Value Number, Value V,
                      Value Condition) const {
  if (T.Source == NoNode)
    kept(T, Number).set(V, Condition);
}

Value BoundPhase::fetch(const Term &T, const Iteration &I, Value Number) const {
  if (T.Source == NoNode)
    return Value(kept(T, Number)).to(K.Nodes[T.Id].Ty);
  const Node &N = K.Nodes[T.Source];
  return N.isTap() ? Value(B.tap(I, N)) : I.leaf(N);
}

void device::buildPhase(Builder &B, const Kernel &K, const Folds &Plan,
                        gpu::Phase Which, unsigned BlockSize,
                        const char *Purpose,
                        llvm::function_ref<void(const BoundPhase &)> Body) {
  Signature S = {kindOf(Which), gpu::KernelWords(K).Total + gpu::NumPhaseWords,
                 BlockSize};
  B.function(S, K.Location + ": " + Purpose,
             [&] { Body({B, K, Plan, Which}); });
}

std::optional<gpu::PhasePlan> device::buildPhases(Builder &B, const Kernel &K) {
  gpu::PhasePlan Shape = {};
  if (buildColumns(B, K, Shape))
    return Shape;
  if (!K.Rank || (K.Ordered && !planWaves(K, Shape)))
    return std::nullopt;
  std::optional<Folds> Plan = planFolds(K, B.Device);
  if (!Plan || (!K.Ordered && Plan->Sums.empty()))
    return std::nullopt;
  Shape.TileSize = Plan->TileSize;
  Shape.GroupSize = B.Device.FoldBlockSize;
  Shape.NumSums = Plan->Sums.size();
  Shape.KeptInBytes = Plan->KeptInBytes;
  if (K.Ordered)
    buildWave(B, K, *Plan, Shape);
  if (!K.Accumulators.empty())
    buildTerms(B, K, *Plan);
  if (!Plan->Sums.empty())
    buildRound(B, K, *Plan);
  return Shape;
}
