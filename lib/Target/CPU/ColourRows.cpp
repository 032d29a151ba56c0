// The middle of a row of a red-black sweep, in vectors of one colour.

#include "Colours.h"
#include "LoopEmitter.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::cpu;
using stream::NodeId;

Value *LoopEmitter::isOfColour(const Position &At, unsigned Lanes) {
  Body Values = evaluate(ColourTests, At, Lanes);
  Value *Passes = nullptr;
  for (NodeId Test : ColourTests)
    Passes = bothMasks(B, Passes, Values[Test]);
  return B.CreateFreeze(Passes);
}

/// Whether the tests give the same in every other column of [First, End).
Value *LoopEmitter::repeatsColours(Position At, Value *First, Value *End) {
  std::optional<std::vector<NodeId>> Turns = findTurns(Interior, ColourTests);
  Value *Length = B.CreateSub(End, First), *Repeats = B.getFalse();
  if (!Turns)
    return Repeats;
  auto SignsAt = [&](Value *X) {
    Body Values = evaluate(*Turns, {At[0], At[RowDim], X}, 1);
    return map_to_vector(*Turns,
                         [&](NodeId Id) { return B.CreateIsNeg(Values[Id]); });
  };
  Value *IsLong =
      B.CreateICmpSGE(Length, B.getInt64(VectorsInLongRow * S.Lanes));
  emitIfCarrying(B, IsLong, Repeats, [&] {
    Repeats = B.CreateICmpSLE(Length, B.getInt64(MaxColumnsWithOneTurn));
    SmallVector<Value *> AtFirst = SignsAt(First);
    for (auto [One, Other] : zip(AtFirst, SignsAt(plus(End, -1))))
      Repeats =
          B.CreateAnd(Repeats, B.CreateFreeze(B.CreateICmpEQ(One, Other)));
  });
  return Repeats;
}

/// Runs the columns [First, End) of a red-black sweep, two vectors' worth at a
/// time. Where the tests do alternate, that is one vector without their mask.
void LoopEmitter::emitColours(Position At, Value *First, Value *End) {
  auto Column = [&](Value *X) { return Position{At[0], At[RowDim], X}; };
  const unsigned Step = PartsColours ? 2 : 1, Width = 2 * S.Lanes;
  auto EmitBoth = [&](Value *X) {
    int64_t Apart = Step == 2 ? 1 : S.Lanes;
    emitLoop(B, X, plus(X, 2 * Apart), Apart, {}, [&](Value *Each) {
      iterate(Interior, S.Lanes, Column(Each), nullptr, nullptr, Step);
    });
  };
  if (ColourTests.empty())
    return emitLoop(B, First, End, Width, {}, EmitBoth);

  // The ends of a row may have neither colour.
  Value *Half = B.CreateAnd(B.CreateLShr(B.CreateSub(End, First), 1), -2);
  Value *IsOdd = B.CreateNot(isOfColour(Column(B.CreateAdd(First, Half)), 1));
  SmallVector<Constant *> Even;
  for (unsigned Lane = 0; Lane < Width; ++Lane)
    Even.push_back(B.getInt1(Lane % 2 == 0));
  Type *Bits = B.getIntNTy(Width);
  Value *Expected =
      B.CreateXor(B.CreateBitCast(ConstantVector::get(Even), Bits),
                  B.CreateSExt(IsOdd, Bits));
  Value *Skipped = B.CreateZExt(IsOdd, B.getInt64Ty());
  auto Passed = [&](NodeId Id) -> Value * {
    std::optional<bool> Known = valueIfPassed(Interior, ColourTests, Id);
    return Known ? B.CreateVectorSplat(S.Lanes, B.getInt1(*Known)) : nullptr;
  };
  // If they repeat, the second test is also that of all later columns.
  Value *EndOfTests = B.CreateSelect(
      repeatsColours(At, plus(First, Width), End), plus(First, 2 * Width), End);
  emitLoop(B, First, EndOfTests, Width, {}, [&](Value *From) {
    Value *To = plus(From, Width);
    To = B.CreateSelect(B.CreateICmpSLT(To, EndOfTests), To, End);
    Value *Found = B.CreateBitCast(isOfColour(Column(From), Width), Bits);
    emitIf(
        B, B.CreateICmpEQ(Found, Expected),
        [&] {
          emitLoop(B, B.CreateAdd(From, Skipped), To, Width, {}, [&](Value *X) {
            prefetch(Column(X));
            iterate(Interior, S.Lanes, Column(X), nullptr, Passed, 2, Cases);
          });
        },
        [&] { emitLoop(B, From, To, Width, {}, EmitBoth); });
  });
}
