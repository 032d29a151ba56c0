// The phases that run a nest with accumulators. Each accumulator starts from
// its identity in each thread, which gives the result of a tile for those with
// a Fold, and an estimate of it for a sum.

#include "Phases.h"

using namespace sluice;
using namespace sluice::device;
using stream::Kernel;
using stream::Node;
using stream::NodeId;
using stream::NoNode;
using stream::Op;

/// Whether the sum whose last node is Last goes through each of its nodes.
static std::vector<std::optional<Value>> pathOf(Iteration &I, NodeId Last) {
  Builder &B = I.Nest.B;
  const Kernel &K = I.Nest.K;
  std::vector<bool> Folded = K.dependsOn(Op::Current);
  std::vector<std::optional<Value>> Taken(K.Nodes.size());
  auto Reach = [&](NodeId Id, Value When) {
    if (!Folded[Id] || K.Nodes[Id].Opcode == Op::Current)
      return;
    Taken[Id] =
        Taken[Id] ? B.operate({Op::Or, Bool.Bits}, {*Taken[Id], When}) : When;
  };
  Taken[Last] = true;
  for (NodeId Id = Last + 1; Id-- > 0;) {
    const Node &N = K.Nodes[Id];
    if (!Taken[Id])
      continue;
    if (Taken[Id]->Owner)
      Taken[Id] = B.let("adds", *Taken[Id]);
    if (N.Opcode != Op::Select) {
      for (NodeId Operand : N.Operands)
        Reach(Operand, *Taken[Id]);
      continue;
    }
    Value Picks = I[N.Operands[0]];
    Reach(N.Operands[1], *Taken[Id] && Picks);
    Reach(N.Operands[2], *Taken[Id] && Picks == 0);
  }
  return Taken;
}

/// Keeps the terms of the sums that no earlier phase has.
static void keepTerms(const BoundPhase &Nest, Iteration &I, Value Number) {
  const Folds &Plan = Nest.Plan;
  std::vector<bool> IsKept(Plan.Terms.size());
  std::fill_n(IsKept.begin(), Plan.NumFromWaves, true);
  for (const Sum &S : Plan.Sums) {
    auto Taken = pathOf(I, Nest.K.Accumulators[S.Accumulator].Next);
    for (unsigned Index : S.Terms) {
      const Term &T = Plan.Terms[Index];
      if (IsKept[Index])
        continue;
      IsKept[Index] = true;
      Value V = I[T.Id];
      if (T.Step != NoNode)
        V = select(*Taken[T.Step], V, Nest.B.constant(V.Ty, T.Neutral));
      Nest.keep(T, Number, V, I.Counts);
    }
  }
}

/// Runs Count iterations that are Spacing apart. Those past the end repeat the
/// first, and do not count.
static void runSome(const BoundPhase &Nest, Value First, Value Total,
                    unsigned Count, unsigned Spacing) {
  Builder &B = Nest.B;
  const Kernel &K = Nest.K;
  std::vector<Value> Numbers = {First};
  std::vector<Iteration> Iterations = {Nest.iteration(First)};
  for (unsigned Ahead = Spacing; Ahead < Count * Spacing; Ahead += Spacing) {
    Value Counts = B.let("counts", First + Ahead < Total);
    Numbers.push_back(B.let("number", select(Counts, First + Ahead, First)));
    Iterations.push_back(Nest.iteration(Numbers.back(), Counts));
  }
  std::vector<bool> Folded = K.dependsOn(Op::Current), Free = Folded;
  Free.flip();
  if (!K.Ordered)
    B.run(Iterations, Free, termsOfFolds(K));
  for (auto [I, Number] : llvm::zip(Iterations, Numbers))
    for (const Term &T :
         llvm::ArrayRef(Nest.Plan.Terms).take_front(Nest.Plan.NumFromWaves))
      I[T.Id] = B.let("term", Nest.fetch(T, I, Number));
  for (auto [I, Number] : llvm::zip(Iterations, Numbers)) {
    keepTerms(Nest, I, Number);
    Nest.advance(I, Folded);
  }
}

static void runTile(const BoundPhase &Nest, unsigned Size) {
  Builder &B = Nest.B;
  const Folds &Plan = Nest.Plan;
  Value Me = B.let("me", B.id(Id::InBlock));
  Value Tile = B.let("tile", B.id(Id::Block));
  B.ifThen(Me == 0 && Tile == 0, [&] {
    for (auto [Place, S] : llvm::enumerate(Plan.Sums)) {
      Nest.nextTile(int64_t(Place)).set(0);
      Nest.bitsSoFar(int64_t(Place)).set(toWord(Nest.Sums[S.Accumulator]));
    }
  });
  for (auto [A, Running] : llvm::zip(Nest.K.Accumulators, Nest.Sums))
    Running.set(identityOf(B, A));

  unsigned Count = B.Device.MakesVectors ? 1 : iterationsPerThread(Nest.K);
  Count = std::min(Count, Plan.TileSize / Size);
  Value Total = Nest.word(gpu::NumThreadsWord, "iterations");
  Value Start = B.let("start", Tile * Plan.TileSize + Me);
  B.loop("ahead", 0, Value(Plan.TileSize).to(UInt), Count * Size,
         [&](Value Ahead) {
           Value First = B.let("first", Start + Ahead);
           B.ifThen(First < Total,
                    [&] { runSome(Nest, First, Total, Count, Size); });
         });
  std::vector<Ref> Results = foldBlock(Nest, Size, Plan.Order);
  B.ifThen(Me == 0, [&] {
    for (auto [Place, Result] : llvm::enumerate(Results))
      Nest.estimate(Tile, int64_t(Place)).set(toWord(Result));
  });
}

/// Gives the accumulators that have a Fold their results.
static void foldTiles(const BoundPhase &Nest) {
  Builder &B = Nest.B;
  const stream::Kernel &K = Nest.K;
  size_t NumSums = Nest.Plan.Sums.size();
  auto Others = llvm::ArrayRef(Nest.Plan.Order).drop_front(NumSums);
  Value Me = B.let("me", B.id(Id::InBlock));
  for (unsigned Which : Others)
    Nest.Sums[Which].set(identityOf(B, K.Accumulators[Which]), Me != 0);
  B.loop("tile", Me, Nest.word(gpu::NumSumTilesWord, "tiles"), ThreadsForTile,
         [&](Value Tile) {
           for (auto [Place, Which] : llvm::enumerate(Others)) {
             const stream::Accumulator &A = K.Accumulators[Which];
             Value Part = B.let(
                 "part",
                 fromWord(Nest.estimate(Tile, int64_t(NumSums + Place)), A.Ty));
             Nest.Sums[Which].set(
                 B.operate(foldOf(K, A), {Nest.Sums[Which], Part}));
           }
         });
  std::vector<Ref> Results = foldBlock(Nest, ThreadsForTile, Others);
  B.ifThen(Me == 0, [&] {
    for (auto [Which, Result] : llvm::zip(Others, Results))
      Nest.array(gpu::ResultsWord, "results", ULong)[Which].set(toWord(Result));
  });
}

void device::buildTerms(Builder &B, const Kernel &K, const Folds &Plan) {
  unsigned Size = std::min(2 * ThreadsForTile, Plan.TileSize);
  buildPhase(B, K, Plan, gpu::Phase::Terms, Size,
             "each work-group finds the terms of a tile, and about their sum.",
             [&](const BoundPhase &Nest) { runTile(Nest, Size); });
  if (Plan.Order.size() > Plan.Sums.size())
    buildPhase(B, K, Plan, gpu::Phase::Total, ThreadsForTile,
               "joins the results of the tiles that need no order.", foldTiles);
}
