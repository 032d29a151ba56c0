// Sums in source order, on the whole device. A round has four phases:
//
//   Guess  adds up the estimates of the tiles, to guess the sum before each.
//   Try    takes each tile's steps from its guess, and so finds a shortcut
//          (Shortcut.cpp) and a better estimate.
//   Join   joins the shortcuts that follow each tile, as far as the guess fits.
//   Walk   carries the true sum along the shortcuts. Where it has none, as when
//          the sum passes a power of two, one thread adds that tile in order.
//
// Only Walk decides the result, and it checks each shortcut that it takes. So a
// bad guess only costs time. If Walk meets many, it stops, and the next round
// guesses from there. No block ever waits for another.

#include "Phases.h"
#include "Shortcut.h"

using namespace sluice;
using namespace sluice::device;
using gpu::Phase;
using stream::Op;

namespace {
/// What a block of a round knows of its sum.
class Round {
public:
  /// Each sum has this many blocks.
  Round(const BoundPhase &Nest, Value BlocksForSum)
      : Nest(Nest), B(Nest.B), Plan(Nest.Plan),
        Ty(Nest.K.Accumulators[Plan.Sums.front().Accumulator].Ty),
        Me(B.let("me", B.id(Id::InBlock))),
        Which(B.let("sum", B.id(Id::Block) / BlocksForSum)),
        Part(B.let("part", B.id(Id::Block) - Which * BlocksForSum)),
        Window(Nest.word(gpu::WindowWord, "window")),
        NumTiles(Nest.word(gpu::NumSumTilesWord, "tiles")),
        FirstTile(B.let("first_tile", Value(Nest.nextTile(Which)).to(UInt))) {}

  void guess() const;
  void tryTile();
  void join() const;
  void walk();

private:
  Value add(Value X, Value Y) const {
    return B.operate({Op::FAdd, Ty.Bits}, {X, Y});
  }
  Value minusZero() const {
    return B.constant(Ty, identityOf(Op::FAdd, Ty.Bits));
  }
  Value estimate(Value Tile) const {
    return fromWord(Nest.estimate(Tile, Which), Ty);
  }
  /// The place of a tile in the arrays that cover the window.
  Value placeOf(Value Tile) const {
    return B.let("place", Which.to(Long) * Window + (Tile - FirstTile));
  }
  Ref guesses() const { return Nest.words(gpu::GuessesWord, "guesses"); }
  Ref shortcuts() const { return Nest.words(gpu::ShortcutsWord, "shortcuts"); }
  Ref joined() const { return Nest.words(gpu::JoinedWord, "joined"); }

  void forOwnSum(llvm::function_ref<void(const Sum &)> Body) const;
  void forEachGap(unsigned Size, llvm::function_ref<void(Value)> Body) const;
  void scan(const Ref &Totals, Value Mine) const;
  void makeRoomForTile();
  Value sizeOf(Value Tile) const;
  void loadTile(Value Tile) const;
  /// Calls Take with each step of the iteration at this slot of Terms.
  using StepTaker = llvm::function_ref<void(llvm::function_ref<Value(Value)>)>;
  void forEachStep(const Sum &S, Value Slot, StepTaker Take) const;
  void addInOrder(Value Tile, const Ref &Bits) const;
  void takeShortcuts(const Ref &Tile, Value End, const Ref &Bits,
                     const Ref &Misses) const;

  const BoundPhase &Nest;
  Builder &B;
  const Folds &Plan;
  const Type Ty;
  const unsigned Share = Plan.TileSize / ThreadsForTile;
  const Value Me, Which, Part, Window, NumTiles, FirstTile;
  /// Of one tile.
  std::vector<Ref> Terms;
};
} // namespace

void Round::forOwnSum(llvm::function_ref<void(const Sum &)> Body) const {
  for (auto [Place, S] : llvm::enumerate(Plan.Sums))
    B.ifThen(Plan.Sums.size() == 1 ? true : Which == int64_t(Place),
             [&, &Own = S] { Body(Own); });
}

void Round::forEachGap(unsigned Size,
                       llvm::function_ref<void(Value)> Body) const {
  B.loop("level", 0, Value(llvm::Log2_32(Size)).to(UInt), 1, [&](Value Level) {
    Value One = B.constant(UInt, 1);
    Body(B.let("gap", B.operate({Op::Shl, UInt.Bits}, {One, Level})));
  });
}

/// Leaves, for each thread, the total of its value and of those before it.
void Round::scan(const Ref &Totals, Value Mine) const {
  Ref Total = B.variable("total", Mine);
  Totals[Me].set(Total);
  B.barrier();
  forEachGap(B.Device.FoldBlockSize, [&](Value Gap) {
    B.ifThen(Me >= Gap, [&] { Total.set(add(Totals[Me - Gap], Total)); });
    B.barrier();
    Totals[Me].set(Total);
    B.barrier();
  });
}

void Round::guess() const {
  unsigned Size = B.Device.FoldBlockSize;
  Ref Before = B.local("before", Ty, Size), Own = B.local("own", Ty, Size);
  Value Start = B.let("start", FirstTile + Part * Size);
  Value End = B.let("end", select(Start < NumTiles, Start, FirstTile));
  Ref Mine = B.variable("mine", minusZero());
  B.loop("tile", FirstTile + Me, End, Size,
         [&](Value Tile) { Mine.set(add(Mine, estimate(Tile))); });
  scan(Before, Mine);
  Value Tile = B.let("tile", Start + Me);
  Mine.set(add(fromWord(Nest.bitsSoFar(Which), Ty), Before[Size - 1]));
  B.ifThen(Me != 0 && Tile < NumTiles, [&] { Mine.set(estimate(Tile - 1)); });
  scan(Own, Mine);
  guesses()[placeOf(Tile)].set(toWord(Own[Me]));
}

void Round::makeRoomForTile() {
  for (const Sum &S : Plan.Sums)
    while (Terms.size() < S.Terms.size())
      Terms.push_back(B.local("terms", Ty, paddedSizeOf(Plan.TileSize)));
}

Value Round::sizeOf(Value Tile) const {
  Value Left = B.let("left", Nest.word(gpu::NumThreadsWord, "iterations") -
                                 Tile * Plan.TileSize);
  return B.let("count", select(Left < Plan.TileSize, Left, Plan.TileSize));
}

void Round::loadTile(Value Tile) const {
  Value Count = sizeOf(Tile);
  forOwnSum([&](const Sum &S) {
    // All loads start before the first is waited for.
    std::vector<std::pair<Ref, Value>> Loaded;
    auto Load = [&](Value Ahead) {
      Value Index = B.let("index", Me + Ahead);
      Value Number = B.let("number", Tile * Plan.TileSize +
                                         select(Index < Count, Index, 0));
      Iteration I = Nest.iteration(Number);
      for (auto [Id, To] : llvm::zip_first(S.Terms, Terms))
        Loaded.emplace_back(
            To[Index + Index / Share],
            B.let("term", Nest.fetch(Plan.Terms[Id], I, Number)));
    };
    auto Store = [&] {
      for (auto &[To, V] : Loaded)
        To.set(V);
    };
    if (B.Device.MakesVectors)
      return B.loop("ahead", 0, Value(Plan.TileSize).to(UInt), ThreadsForTile,
                    [&](Value Ahead) {
                      Load(Ahead);
                      Store();
                    });
    for (unsigned Ahead = 0; Ahead < Plan.TileSize; Ahead += ThreadsForTile)
      Load(Ahead);
    Store();
  });
}

void Round::forEachStep(const Sum &S, Value Slot, StepTaker Take) const {
  std::vector<Value> Loaded;
  for (const Ref &From : llvm::ArrayRef(Terms).take_front(S.Terms.size()))
    Loaded.push_back(B.let("term", From[Slot]));
  for (const Sum::Step &Step : S.Steps)
    Take([&](Value Running) {
      Value First = Loaded[Step.Operands[0]];
      if (Step.Opcode == Op::Fma)
        return B.operate({Op::Fma, Ty.Bits},
                         {First, Loaded[Step.Operands[1]], Running});
      return B.operate({Step.Opcode, Ty.Bits}, {Running, First});
    });
}

void Round::tryTile() {
  constexpr unsigned Size = ThreadsForTile;
  makeRoomForTile();
  Ref Tree = B.local("tree", ULong, gpu::ShortcutWords * Size);
  Ref Changes = B.local("changes", Ty, Size);
  Value Tile = B.let("tile", FirstTile + Part);
  B.ifThen(Tile < NumTiles, [&] {
    Value Place = placeOf(Tile);
    Trial Steps(B, Ty, B.let("guess", guesses()[Place]));
    loadTile(Tile);
    B.barrier();
    Value Count = sizeOf(Tile);
    forOwnSum([&](const Sum &S) {
      B.loop("next", 0, Value(Share).to(UInt), 1, [&](Value Next) {
        B.ifThen(Me * Share + Next < Count, [&] {
          forEachStep(S, Me * (Share + 1) + Next,
                      [&](auto Step) { Steps.take(Step); });
        });
      });
    });
    Steps.shortcut().store(Tree, Me, Size);
    Changes[Me].set(Steps.change());
    forEachGap(Size, [&](Value Gap) {
      B.barrier();
      Value Left = B.let("left", Me * Gap * 2);
      B.ifThen(Left < Size, [&] {
        Shortcut First = Shortcut::load(Tree, Left, Size);
        First.then(Shortcut::load(Tree, Left + Gap, Size), Ty)
            .store(Tree, Left, Size);
        Changes[Left].set(add(Changes[Left], Changes[Left + Gap]));
      });
    });
    B.ifThen(Me == 0, [&] {
      Shortcut::load(Tree, 0, Size)
          .store(shortcuts(), Place * int64_t(gpu::ShortcutWords));
      Nest.estimate(Tile, Which).set(toWord(Changes[0]));
    });
  });
}

void Round::join() const {
  unsigned Size = B.Device.FoldBlockSize;
  Ref Runs = B.local("runs", ULong, gpu::ShortcutWords * Size);
  Ref Lengths = B.local("lengths", UInt, Size);
  Value Tile = B.let("tile", FirstTile + Part * Size + Me);
  Value Place = placeOf(Tile), Guess = B.let("guess", guesses()[Place]);
  B.ifThen(
      Tile < NumTiles,
      [&] {
        Shortcut::load(shortcuts(), Place * int64_t(gpu::ShortcutWords))
            .store(Runs, Me, Size);
      },
      [&] { Shortcut::never(B).store(Runs, Me, Size); });
  Lengths[Me].set(1);
  forEachGap(Size, [&](Value Gap) {
    B.barrier();
    Value Goes = B.let("goes", Lengths[Me] == Gap && Me + Gap < Size);
    Value Next = B.let("next", select(Goes, Me + Gap, Me));
    Value Length = B.let("length", Gap + Lengths[Next]);
    Shortcut Own = Shortcut::load(Runs, Me, Size);
    Shortcut Both = Own.then(Shortcut::load(Runs, Next, Size), Ty);
    B.barrier();
    B.ifThen(Goes && Both.holdsFor(Guess), [&] {
      Both.store(Runs, Me, Size);
      Lengths[Me].set(Length);
    });
  });
  Value First = B.let("first", Place * int64_t(gpu::JoinedWords));
  Shortcut::load(Runs, Me, Size).store(joined(), First);
  joined()[First + gpu::ShortcutWords].set(Lengths[Me]);
}

void Round::addInOrder(Value Tile, const Ref &Bits) const {
  Value Count = sizeOf(Tile);
  Ref Running = B.variable("running", fromWord(Bits, Ty));
  forOwnSum([&](const Sum &S) {
    auto Add = [&](Value Slot) {
      forEachStep(S, Slot, [&](auto Step) { Running.set(Step(Running)); });
    };
    // So that loads are far ahead of the additions, which wait for each other.
    unsigned Unroll = std::max<unsigned>(
        1, llvm::bit_floor(2 * B.Device.FoldUnroll / S.Steps.size()));
    Value Done = 0;
    if (Unroll >= Share) {
      Done = B.let("unrolled", Count / Unroll * Unroll);
      B.loop("index", 0, Done, Unroll, [&](Value Index) {
        Value Slot = B.let("slot", Index + Index / Share);
        for (unsigned Next = 0; Next < Unroll; ++Next)
          Add(Slot + (Next + Next / Share));
      });
    }
    B.loop("index", Done, Count, 1,
           [&](Value Index) { Add(Index + Index / Share); });
  });
  Bits.set(toWord(Running));
}

/// Advances Tile to End, or to the first that has no shortcut for Bits.
void Round::takeShortcuts(const Ref &Tile, Value End, const Ref &Bits,
                          const Ref &Misses) const {
  Ref Goes = B.variable("goes", Tile < End);
  B.loopWhile(Goes, [&] {
    Value Place = placeOf(Tile);
    Value First = B.let("first", Place * int64_t(gpu::JoinedWords));
    Shortcut Far = Shortcut::load(joined(), First);
    Value Length = B.let("length", joined()[First + gpu::ShortcutWords]);
    Shortcut Near =
        Shortcut::load(shortcuts(), Place * int64_t(gpu::ShortcutWords));
    Value IsFar = B.let("far", Far.holdsFor(Bits));
    Shortcut Best = select(IsFar, Far, Near);
    Value Holds = B.let("holds", Best.holdsFor(Bits));
    Bits.set(select(Holds, Best.apply(Bits), Bits));
    Tile.set(Tile + select(IsFar, Length.to(UInt), Holds.to(UInt)));
    Misses.set(select(Holds, 0, Misses));
    Goes.set(Holds && Tile < End);
  });
}

void Round::walk() {
  makeRoomForTile();
  Ref Shared = B.local("stuck_at", UInt, 1);
  Value End = B.let("end", select(FirstTile + Window < NumTiles,
                                  FirstTile + Window, NumTiles));
  // Only the first thread keeps these up to date.
  Ref Tile = B.variable("tile", FirstTile);
  Ref Bits = B.variable("sum_bits", Nest.bitsSoFar(Which));
  Ref Misses = B.variable("misses", B.constant(UInt, 0));
  Ref IsStuck = B.variable("stuck", B.constant(Bool, 1));
  B.loopWhile(IsStuck, [&] {
    B.ifThen(Me == 0, [&] {
      takeShortcuts(Tile, End, Bits, Misses);
      Shared[0].set(
          select(Misses < Nest.word(gpu::PatienceWord, "patience"), Tile, End));
    });
    B.barrier();
    Value At = B.let("at", Shared[0]);
    IsStuck.set(At < End);
    B.ifThen(IsStuck, [&] { loadTile(At); });
    B.barrier();
    B.ifThen(IsStuck && Me == 0, [&] {
      addInOrder(At, Bits);
      Tile.set(At + 1);
      Misses.set(Misses + 1);
    });
  });
  B.ifThen(Me == 0, [&] {
    Nest.nextTile(Which).set(Tile);
    Nest.bitsSoFar(Which).set(Bits);
    forOwnSum([&](const Sum &S) {
      Nest.array(gpu::ResultsWord, "results", ULong)[S.Accumulator].set(Bits);
    });
  });
}

void device::buildRound(Builder &B, const stream::Kernel &K,
                        const Folds &Plan) {
  unsigned Group = B.Device.FoldBlockSize;
  auto Window = [](const BoundPhase &Nest) {
    return Nest.word(gpu::WindowWord, "window");
  };
  buildPhase(B, K, Plan, Phase::Guess, Group,
             "guesses each sum before each tile.",
             [&](auto &Nest) { Round(Nest, Window(Nest) / Group).guess(); });
  buildPhase(B, K, Plan, Phase::Try, ThreadsForTile,
             "finds a shortcut through each tile.",
             [&](auto &Nest) { Round(Nest, Window(Nest)).tryTile(); });
  buildPhase(B, K, Plan, Phase::Join, Group,
             "joins the shortcuts of neighbouring tiles.",
             [&](auto &Nest) { Round(Nest, Window(Nest) / Group).join(); });
  buildPhase(B, K, Plan, Phase::Walk, ThreadsForTile,
             "takes each sum through the tiles.",
             [&](auto &Nest) { Round(Nest, 1).walk(); });
}
