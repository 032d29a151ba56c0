// A box starts in the first lane and ends in the last, so only the vectors at
// the ends of a row have lanes that do not count:
//
//   | masked | the interior, a few rows at once | masked |

#include "Colours.h"
#include "FoldedColours.h"
#include "FoldedEmitter.h"
#include "llvm/Analysis/VectorUtils.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::cpu;
using stream::InnerDim;
using stream::Node;
using stream::NodeId;
using stream::NumDims;

FoldedEmitter::FoldedEmitter(Function &F, const FoldedForm &Form, Value *Window)
    : B(BasicBlock::Create(F.getContext(), "entry", &F)), Form(Form),
      Lanes(Form.Lanes), Args(B, Form.Edge, F.getArg(0)), Window(Window),
      FirstColumn(field(offsetof(sluice_window, FirstColumn))),
      NumVectors(field(offsetof(sluice_window, NumVectors))),
      PitchInCells(B.CreateMul(field(offsetof(sluice_window, PitchInVectors)),
                               B.getInt64(Lanes))),
      EdgeLookups(Lookup::findAll(B, Form.Edge, Form.Set, Lanes)),
      InteriorLookups(Lookup::findAll(B, Form.Interior, Form.Set, Lanes)) {
  for (const Node &N : Form.Edge.Nodes)
    if (isFoldedTap(Form.Edge, N))
      WidestInBytes = std::max(WidestInBytes, bytesOf(N.Ty));
}

/// An address, and a shift as in sluice_window.
std::pair<Value *, Value *> FoldedEmitter::nextAhead() {
  Value *Cursor =
      B.CreatePtrAdd(Window, B.getInt64(offsetof(sluice_window, Ahead)));
  Value *Own = B.CreateLoad(B.getPtrTy(), Cursor);
  Value *Last =
      loadAt(B.getPtrTy(), Window, offsetof(sluice_window, LastAhead));
  Value *IsLast = B.CreateICmpEQ(Own, Last);
  B.CreateStore(
      B.CreateSelect(IsLast, Own, B.CreateConstGEP1_64(B.getInt64Ty(), Own, 1)),
      Cursor);
  return {B.CreateLoad(B.getPtrTy(), Own),
          B.CreateSelect(IsLast, B.getInt64(63),
                         field(offsetof(sluice_window, AheadShift)))};
}

/// Runs the vectors [First, End) of a group. With a colour, only those on its
/// squares of a chessboard.
void FoldedEmitter::emitGroup(RowGroup G, Value *First, Value *End,
                              std::optional<unsigned> Colour) {
  // More would run out of registers.
  constexpr unsigned VectorsInStep = 2, LineInBytes = 64;
  findStarts(G);
  const std::pair<Value *, Value *> Ahead = nextAhead();
  First = B.CreateMul(First, B.getInt64(Lanes));
  End = B.CreateMul(End, B.getInt64(Lanes));
  const int64_t Step = int64_t(Form.NumColumns) * Lanes;
  SmallVector<Value *> Early = emitEarly(G, First);
  emitLoop(B, First, End, Step, Early, [&](Value *Cell) {
    Value *Far = B.CreateGEP(B.getIntNTy(8 * WidestInBytes), Ahead.first,
                             B.CreateLShr(Cell, Ahead.second));
    for (unsigned Byte = 0; Byte < Step * WidestInBytes; Byte += LineInBytes)
      emitPrefetch(B, B.CreatePtrAdd(Far, B.getInt64(Byte)));
    const SmallVector<Value *> Next =
        emitEarly(G, clamp(plus(Cell, Step), First, plus(End, -Step)));
    std::vector<Vector> InStep;
    for (unsigned Row = 0; Row != G.NumRows; ++Row)
      for (unsigned Column = 0; Column != Form.NumColumns; ++Column) {
        if (Colour && (Row + Column) % 2 != *Colour)
          continue;
        Vector V = vectorAt(G, Cell, Row, Column, nullptr);
        for (auto [Id, Known] : zip(Form.Early, Early))
          V.Values[Id] = Known;
        for (NodeId Id = 0; Colour && Id != G.Form.Nodes.size(); ++Id)
          if (auto Known = valueIfPassed(G.Form, Form.ColourTests, Id))
            V.Values[Id] = B.CreateVectorSplat(Lanes, B.getInt1(*Known));
        InStep.push_back(std::move(V));
        if (InStep.size() == VectorsInStep)
          emitInStep(G, std::exchange(InStep, {}));
      }
    emitInStep(G, std::move(InStep));
    copy(Next, Early.begin());
  });
}

void FoldedEmitter::emitInterior(const Position &At, Value *First, Value *End) {
  const RowGroup G = {Form.Interior, InteriorLookups, At, Form.NumRows};
  if (Form.ColourTests.empty())
    return emitGroup(G, First, End);
  Value *Beyond =
      B.CreateAdd(B.CreateMul(NumVectors, B.getInt64(Lanes - 1)), End);
  std::array<Value *, 2> Holds = findChessboard(
      B, Form, Args, {At[0], At[RowDim], B.CreateAdd(FirstColumn, First)},
      B.CreateAdd(FirstColumn, plus(Beyond, -1)));
  for (unsigned Colour : {0, 1}) {
    Holds[Colour] =
        B.CreateAnd(Holds[Colour], B.CreateIsNull(B.CreateAnd(NumVectors, 1)));
    emitIf(B, Holds[Colour], [&] { emitGroup(G, First, End, Colour); });
  }
  emitIf(B, B.CreateNot(B.CreateOr(Holds[0], Holds[1])), [&] {
    emitLoop(B, At[RowDim], plus(At[RowDim], G.NumRows), 1, {}, [&](Value *Y) {
      RowGroup Row = {G.Form, G.Lookups, {At[0], Y}, 1};
      findStarts(Row);
      emitLoop(B, First, End, 1, {}, [&](Value *Number) {
        emitAlone(Row, vectorAt(Row, B.CreateMul(Number, B.getInt64(Lanes)), 0,
                                0, nullptr));
      });
    });
  });
}

/// Runs the vectors of one row that are not in [First, End), and completes it.
void FoldedEmitter::emitEnds(const Position &At, Value *First, Value *End) {
  RowGroup G = {Form.Edge, EdgeLookups, At, 1};
  findStarts(G);
  Value *Gap = B.CreateSub(End, First);
  emitLoop(
      B, B.getInt64(0), B.CreateSub(NumVectors, Gap), 1, {}, [&](Value *I) {
        Value *Number =
            B.CreateSelect(B.CreateICmpSLT(I, First), I, B.CreateAdd(I, Gap));
        Vector One =
            vectorAt(G, B.CreateMul(Number, B.getInt64(Lanes)), 0, 0,
                     B.CreateAnd(reaches(Number, Lo[InnerDim]),
                                 B.CreateNot(reaches(Number, Hi[InnerDim]))));
        emitAlone(G, One);
      });
  renewHalos(G);
}

/// The outer lane has no neighbour, and keeps what it has.
void FoldedEmitter::renewHalos(const RowGroup &G) {
  SmallVector<int> Up = createSequentialMask(Lanes - 1, Lanes, 0),
                   Down = createSequentialMask(Lanes + 1, Lanes, 0);
  Up.front() = 0;
  Down.back() = Lanes - 1;
  Value *Halo = field(offsetof(sluice_window, Halo));
  emitLoop(B, B.getInt64(0), Halo, 1, {}, [&](Value *I) {
    for (const Node &N : G.Form.Nodes) {
      auto At = [&](Value *Number) {
        return addressOf(G, N, B.CreateMul(Number, B.getInt64(Lanes)), 0, 0);
      };
      auto Load = [&](Value *Number) {
        return B.CreateAlignedLoad(typeOf(N, Lanes), At(Number),
                                   alignmentOf(N));
      };
      auto Renew = [&](Value *To, Value *From, ArrayRef<int> Picks) {
        Value *Old = Load(To);
        B.CreateAlignedStore(B.CreateShuffleVector(Old, Load(From), Picks),
                             At(To), alignmentOf(N));
      };
      if (!N.writes())
        continue;
      Renew(B.CreateNot(I), B.CreateAdd(NumVectors, B.CreateNot(I)), Up);
      Renew(B.CreateAdd(NumVectors, I), I, Down);
    }
  });
}

/// Whether a whole group of rows starts here, and no cut runs through it.
Value *FoldedEmitter::isInterior(const Position &At) {
  const Position Last = {At[0], plus(At[RowDim], Form.NumRows - 1)};
  Value *Holds = B.CreateICmpSLT(Last[RowDim], Hi[RowDim]);
  for (auto [Index, Cut] : enumerate(Form.Edge.Cuts))
    if (Cut.Dim != InnerDim && Cut.Near != stream::Cut::Unknown)
      Holds = B.CreateAnd(
          Holds, Cut.Near == stream::Cut::Low
                     ? B.CreateICmpSGE(At[Cut.Dim], Args.cut(Index))
                     : B.CreateICmpSLT(Last[Cut.Dim], Args.cut(Index)));
  return Holds;
}

void FoldedEmitter::emitBox(Function &F, Function *Middle) {
  for (unsigned Dim = 0; Dim < NumDims; ++Dim) {
    auto Bound = [&](unsigned Word, int64_t Unused) -> Value * {
      return Dim < Form.Edge.firstDim()
                 ? B.getInt64(Unused)
                 : loadAt(B.getInt64Ty(), F.getArg(1), 8 * Word);
    };
    Lo[Dim] = Bound(Dim, 0);
    Hi[Dim] = Bound(NumDims + Dim, 1);
  }
  Value *Left = Lo[InnerDim], *Right = Hi[InnerDim];
  for (auto [Index, Cut] : enumerate(Form.Edge.Cuts))
    if (Cut.Dim == InnerDim && Cut.Near != stream::Cut::Unknown) {
      Value *Within = clamp(Args.cut(Index), Left, Right);
      (Cut.Near == stream::Cut::Low ? Left : Right) = Within;
    }
  // The outer columns of a sweep may have neither colour.
  if (!Form.ColourTests.empty()) {
    Left = plus(Left, 2);
    Right = plus(Right, -2);
  }
  Value *First =
      clamp(B.CreateSub(Left, FirstColumn), B.getInt64(0), NumVectors);
  Value *End =
      clamp(B.CreateSub(B.CreateSub(Right, FirstColumn),
                        B.CreateMul(NumVectors, B.getInt64(Lanes - 1))),
            First, NumVectors);
  End = B.CreateAdd(
      First, B.CreateAnd(B.CreateSub(End, First), -int64_t(Form.NumColumns)));
  Value *Ends =
      Middle ? field(offsetof(sluice_window, OnlyEnds)) : B.getInt64(0);
  Value *IsWhole = B.CreateIsNull(Ends);
  First = B.CreateSelect(IsWhole, First, Ends);
  End = B.CreateSelect(IsWhole, End, B.CreateSub(NumVectors, Ends));
  emitLoop(B, Lo[0], Hi[0], 1, {}, [&](Value *Plane) {
    emitLoop(B, Lo[RowDim], Hi[RowDim], Form.NumRows, {}, [&](Value *Top) {
      Value *Stop = B.CreateSelect(isInterior({Plane, Top}), End, First),
            *Bottom = clamp(plus(Top, Form.NumRows), Top, Hi[RowDim]);
      emitIf(B, B.CreateAnd(IsWhole, B.CreateICmpSLT(First, Stop)), [&] {
        if (Middle)
          B.CreateCall(Middle, {F.getArg(0), Window, Top, Bottom, First, Stop});
        else
          emitInterior({Plane, Top}, First, Stop);
      });
      emitLoop(B, Top, Bottom, 1, {},
               [&](Value *Row) { emitEnds({Plane, Row}, First, Stop); });
    });
  });
  B.CreateRetVoid();
  finishFunction(F);
}

void FoldedEmitter::emitMiddle(Function &F) {
  emitLoop(B, F.getArg(2), F.getArg(3), Form.NumRows, {}, [&](Value *Top) {
    emitInterior({B.getInt64(0), Top}, F.getArg(4), F.getArg(5));
  });
  B.CreateRetVoid();
  finishFunction(F);
}

void cpu::emitFoldedRows(Function &F, const FoldedForm &Form,
                         Function *Middle) {
  FoldedEmitter(F, Form, F.getArg(2)).emitBox(F, Middle);
}

void cpu::emitFoldedMiddle(Function &F, const FoldedForm &Form) {
  FoldedEmitter(F, Form, F.getArg(1)).emitMiddle(F);
}
