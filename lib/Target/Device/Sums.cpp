// Sums in source order, on the whole device. A round has four phases:
//
//   Guess  adds up the estimates of the tiles, to guess the sum before each.
//   Try    takes each tile's steps from its guess, and so finds a shortcut
//          (Shortcut.cpp) and a better estimate. Where the sum passes a power
//          of two, it makes a table instead.
//   Join   joins the shortcuts that follow each tile, as far as the guess fits.
//   Walk   carries the true sum along the shortcuts and tables. Where neither
//          fits, one thread adds that tile in order.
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
  Ref inTable(Value Place, Value Index) const {
    Value First =
        Window.to(Long) * int64_t(Plan.Sums.size() * gpu::JoinedWords);
    return joined()[First + Place * int64_t(gpu::TableWords) + Index.to(Long)];
  }

  void forOwnSum(llvm::function_ref<void(const Sum &)> Body) const;
  void forEachGap(unsigned Size, llvm::function_ref<void(Value)> Body) const;
  void scan(const Ref &Totals, Value Mine) const;
  void makeRoomForTile();
  Value sizeOf(Value Tile) const;
  /// Shares the iterations of a tile among the threads. Visit gets the index of
  /// each in the tile, which may be past its end, and its terms.
  void
  fetchTile(Value Tile,
            llvm::function_ref<void(const Sum &, Value, llvm::ArrayRef<Value>)>
                Visit) const;
  void loadTile(Value Tile) const;
  using StepTaker = llvm::function_ref<void(Step)>;
  void forEachStep(const Sum &S, llvm::ArrayRef<Value> Loaded,
                   StepTaker Take) const;
  /// Calls Take with each step of the tile that has been loaded.
  void takeInOrder(Value Tile, StepTaker Take) const;
  void keepResult(Value Tile, const Shortcut &Found, Value Change) const;
  void makeTable(Value Tile, const Table &Empty) const;
  void takeShortcuts(const Ref &Tile, Value End, const Ref &Bits,
                     const Ref &Misses) const;

  const BoundPhase &Nest;
  Builder &B;
  const Folds &Plan;
  const Type Ty;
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
  unsigned Unroll = B.Device.FoldUnroll;
  B.loop("tile", FirstTile + Me, End, Size * Unroll, [&](Value First) {
    Value Some = estimate(First);
    for (unsigned Ahead = Size; Ahead < Size * Unroll; Ahead += Size) {
      Value Exists = B.let("exists", First + Ahead < End);
      Value Next = estimate(select(Exists, First + Ahead, First));
      Some = add(Some, select(Exists, Next, minusZero()));
    }
    Mine.set(add(Mine, Some));
  });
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
      Terms.push_back(B.local("terms", Ty, Plan.TileSize));
}

Value Round::sizeOf(Value Tile) const {
  Value Left = B.let("left", Nest.word(gpu::NumThreadsWord, "iterations") -
                                 Tile * Plan.TileSize);
  return B.let("count", select(Left < Plan.TileSize, Left, Plan.TileSize));
}

void Round::fetchTile(
    Value Tile,
    llvm::function_ref<void(const Sum &, Value, llvm::ArrayRef<Value>)> Visit)
    const {
  Value Count = sizeOf(Tile);
  forOwnSum([&](const Sum &S) {
    // All loads start before the first is waited for.
    std::vector<std::pair<Value, std::vector<Value>>> Loaded;
    auto Load = [&](Value Ahead) {
      Value Index = B.let("index", Me + Ahead);
      Value Number = B.let("number", Tile * Plan.TileSize +
                                         select(Index < Count, Index, 0));
      Iteration I = Nest.iteration(Number);
      Loaded.push_back({Index, {}});
      for (unsigned Id : S.Terms)
        Loaded.back().second.push_back(
            B.let("term", Nest.fetch(Plan.Terms[Id], I, Number)));
    };
    auto VisitAll = [&] {
      for (auto &[Index, Values] : Loaded)
        Visit(S, Index, Values);
    };
    if (B.Device.MakesVectors)
      return B.loop("ahead", 0, Value(Plan.TileSize).to(UInt), ThreadsForTile,
                    [&](Value Ahead) {
                      Load(Ahead);
                      VisitAll();
                    });
    for (unsigned Ahead = 0; Ahead < Plan.TileSize; Ahead += ThreadsForTile)
      Load(Ahead);
    VisitAll();
  });
}

void Round::loadTile(Value Tile) const {
  fetchTile(Tile, [&](const Sum &, Value Index, llvm::ArrayRef<Value> Loaded) {
    for (auto [V, To] : llvm::zip_first(Loaded, Terms))
      To[Index].set(V);
  });
}

void Round::forEachStep(const Sum &S, llvm::ArrayRef<Value> Loaded,
                        StepTaker Take) const {
  for (const Sum::Step &Each : S.Steps)
    Take([&](Value Running) {
      Value First = Loaded[Each.Operands[0]];
      if (Each.Opcode == Op::Fma)
        return B.operate({Op::Fma, Ty.Bits},
                         {First, Loaded[Each.Operands[1]], Running});
      return B.operate({Each.Opcode, Ty.Bits}, {Running, First});
    });
}

void Round::takeInOrder(Value Tile, StepTaker Take) const {
  Value Count = sizeOf(Tile);
  forOwnSum([&](const Sum &S) {
    auto TakeAt = [&](Value Index) {
      std::vector<Value> Loaded;
      for (const Ref &From : llvm::ArrayRef(Terms).take_front(S.Terms.size()))
        Loaded.push_back(B.let("term", From[Index]));
      forEachStep(S, Loaded, Take);
    };
    // So that loads are far ahead of the additions, which wait for each other.
    unsigned Unroll = llvm::bit_floor(B.Device.FoldUnroll / S.Steps.size());
    Value Done = 0;
    if (Unroll > 1) {
      Done = B.let("unrolled", Count / Unroll * Unroll);
      B.loop("index", 0, Done, Unroll, [&](Value Index) {
        for (unsigned Next = 0; Next < Unroll; ++Next)
          TakeAt(Index + Next);
      });
    }
    B.loop("index", Done, Count, 1, TakeAt);
  });
}

void Round::keepResult(Value Tile, const Shortcut &Found, Value Change) const {
  Found.store(shortcuts(), placeOf(Tile) * int64_t(gpu::ShortcutWords));
  Nest.estimate(Tile, Which).set(toWord(Change));
}

void Round::makeTable(Value Tile, const Table &Empty) const {
  static_assert(gpu::TableWords == ThreadsForTile, "a thread makes each word");
  Ref Ends = B.local("ends", ULong, gpu::TableWords);
  loadTile(Tile);
  B.barrier();
  Value Start = B.let("start", Empty.startOf(Me));
  Trial Steps(B, Ty, Start);
  takeInOrder(Tile, [&](Step Next) { Steps.take(Next); });
  Ends[Me].set(Steps.end());
  inTable(placeOf(Tile), Me).set(Steps.end());
  B.barrier();
  B.ifThen(Empty.indexOf(Empty.Guess) == Me, [&] {
    Value Beside = B.let("beside", Ends[Me + 1 - (Me & 1) * 2]);
    keepResult(Tile, Steps.result(Empty, Beside),
               changeOf(Start, Steps.end(), Ty));
  });
}

void Round::tryTile() {
  makeRoomForTile();
  Value Tile = B.let("tile", FirstTile + Part);
  B.ifThen(Tile < NumTiles, [&] {
    Value Guess = B.let("guess", guesses()[placeOf(Tile)]);
    Value Count = sizeOf(Tile);
    Survey Steps(B, Ty, Guess);
    fetchTile(Tile,
              [&](const Sum &S, Value Index, llvm::ArrayRef<Value> Loaded) {
                B.ifThen(Index < Count, [&] {
                  forEachStep(S, Loaded, [&](Step Next) { Steps.take(Next); });
                });
              });
    Steps.gather(Me, ThreadsForTile);
    Shortcut Found = Steps.shortcut();
    Value Holds = B.let("holds", Found.holdsFor(Guess));
    B.ifThen(Holds && Me == 0, [&] {
      keepResult(Tile, Found, changeOf(Guess, Steps.end(), Ty));
    });
    B.ifThen(Holds == 0,
             [&] { makeTable(Tile, Table::plan(Guess, Steps.end(), Ty)); });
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

/// Advances Tile to End, or to the first that has nothing that fits Bits.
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
    Ref Holds = B.variable("holds", Best.holdsFor(Bits));
    Bits.set(select(Holds, Best.apply(Bits), Bits));
    B.ifThen(Table::covers(Near, Bits), [&] {
      Table Own = Table::of(Near, B.let("guess", guesses()[Place]), Ty);
      Holds.set(
          Own.apply(Bits, [&](Value Index) { return inTable(Place, Index); }));
    });
    Tile.set(Tile + select(IsFar, Length.to(UInt), Value(Holds).to(UInt)));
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
      Ref Running = B.variable("running", fromWord(Bits, Ty));
      takeInOrder(At, [&](Step Next) { Running.set(Next(Running)); });
      Bits.set(toWord(Running));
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
