// A box starts in the first lane and ends in the last, so only the vectors at
// the ends of a row have lanes that do not count:
//
//   | masked | the interior, a few rows at once | masked |
//
// The rows are private, so a mask is only a select. Iterations do not depend on
// each other, so a cell that is loaded once serves all that read it.

#include "FoldedRows.h"
#include "Colours.h"
#include "FoldedColours.h"
#include "Lookup.h"
#include "sluice/Runtime/CPUFolded.h"
#include "sluice/Stream/Lowering.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/VectorUtils.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::cpu;
using stream::InnerDim;
using stream::Kernel;
using stream::Node;
using stream::NodeId;
using stream::NumDims;
using stream::Op;

namespace {
/// A stream, and a plane, a row and a column from the first vector's.
using Place = std::array<int64_t, 1 + NumDims>;

/// Some rows of a box, and one of the kernel's forms for them.
struct RowGroup {
  const Kernel &Form;
  ArrayRef<Lookup> Lookups;
  Position At;
  int64_t NumRows;
  /// For each place with column 0: an address, and how many rows on it is.
  std::map<Place, std::pair<Value *, int64_t>> Starts;
  /// In this trip of the loop.
  std::map<Place, Value *> Loaded;
};

class FoldedEmitter {
public:
  FoldedEmitter(Function &F, const FoldedForm &Form, Value *Window);
  void emitBox(Function &F, Function *Middle);
  void emitMiddle(Function &F);

private:
  /// One of a trip of the loop, so many rows and columns from the first.
  struct Vector {
    Value *Cell, *Number;
    int64_t Row, Column;
    Body Values;
  };

  Value *plus(Value *X, int64_t Y) { return B.CreateAdd(X, B.getInt64(Y)); }
  Value *clamp(Value *X, Value *Least, Value *Most) {
    return B.CreateBinaryIntrinsic(
        Intrinsic::smin, B.CreateBinaryIntrinsic(Intrinsic::smax, X, Least),
        Most);
  }
  Value *loadAt(Type *Ty, Value *Pointer, size_t OffsetInBytes) {
    return B.CreateLoad(Ty, B.CreatePtrAdd(Pointer, B.getInt64(OffsetInBytes)));
  }
  Value *field(size_t OffsetInBytes) {
    return loadAt(B.getInt64Ty(), Window, OffsetInBytes);
  }
  Type *typeOf(const Node &N, unsigned Count) {
    return lowerType(B.getContext(), N.Ty, Count);
  }
  Align alignmentOf(const Node &N) const {
    return Align(std::min(64U, Lanes * bytesOf(N.Ty)));
  }
  void findStarts(RowGroup &G);
  Value *addressOf(const RowGroup &G, const Node &N, Value *Cell, int64_t Row,
                   int64_t Column);
  Value *columnsOf(Type *Element, Value *First);
  Value *reaches(Value *Number, Value *Column);
  Value *load(const RowGroup &G, const Node &N, const Vector &V);
  Vector vectorAt(const RowGroup &G, Value *Cell, int64_t Row, int64_t Column,
                  Value *Active);
  void emitNode(RowGroup &G, Vector &V, NodeId Id);
  void emitNodes(RowGroup &G, Vector &V, const std::vector<bool> &Wanted = {});
  void emitStores(const RowGroup &G, Vector &V);
  void emitAlone(RowGroup &G, Vector V);
  SmallVector<Value *> emitEarly(RowGroup &G, Value *Cell);
  Value *nextAhead();
  void emitGroup(RowGroup G, Value *First, Value *End,
                 std::optional<unsigned> Colour = std::nullopt);
  void emitInterior(const Position &At, Value *First, Value *End);
  void emitEnds(const Position &At, Value *First, Value *End);
  void renewHalos(const RowGroup &G);
  Value *isInterior(const Position &At);

  IRBuilder<> B;
  const FoldedForm &Form;
  const unsigned Lanes;
  const Arguments Args;
  Value *Window, *FirstColumn, *NumVectors, *PitchInCells;
  Position Lo, Hi;
  std::vector<Lookup> EdgeLookups, InteriorLookups;
  unsigned WidestInBytes = 1;
};
} // namespace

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

static Place placeOf(const Node &N, int64_t Row) {
  return {int64_t(N.Index), N.Offset[0], N.Offset[RowDim] + Row, 0};
}

/// In a plane, the group's own rows share an address, and each has an index.
void FoldedEmitter::findStarts(RowGroup &G) {
  const bool HasPlanes = G.Form.Rank == NumDims;
  const unsigned Outer = HasPlanes ? 0 : RowDim;
  Value *All = loadAt(B.getPtrTy(), Window, offsetof(sluice_window, Rows));
  auto StartOf = [&](const Node &N, const Place &Where) {
    const size_t Own = N.Index * sizeof(sluice_folded_rows);
    Value *Slices =
        loadAt(B.getPtrTy(), All, Own + offsetof(sluice_folded_rows, Slices));
    Value *Start = B.CreatePtrAdd(
        loadAt(B.getPtrTy(), B.CreateGEP(B.getInt64Ty(), Slices, G.At[Outer]),
               8 * Where[1 + Outer]),
        loadAt(B.getInt64Ty(), All,
               Own + offsetof(sluice_folded_rows, OffsetInBytes)));
    if (!HasPlanes)
      return Start;
    return B.CreateGEP(
        typeOf(N, 1), Start,
        B.CreateMul(plus(G.At[RowDim], Where[1 + RowDim]), PitchInCells));
  };
  std::map<Place, Value *> Known;
  for (const Node &N : G.Form.Nodes)
    for (int64_t Row = 0; Row != G.NumRows && isFoldedTap(G.Form, N); ++Row) {
      const Place Own = placeOf(N, Row);
      const int64_t On =
          HasPlanes ? std::clamp<int64_t>(Own[1 + RowDim], 0, G.NumRows - 1)
                    : 0;
      const Place Shared = placeOf(N, Row - On);
      Value *&Start = Known[Shared];
      Start = Start ? Start : StartOf(N, Shared);
      G.Starts[Own] = {Start, On};
    }
}

/// Cell is the lanes times the number of the first vector.
Value *FoldedEmitter::addressOf(const RowGroup &G, const Node &N, Value *Cell,
                                int64_t Row, int64_t Column) {
  auto [Start, On] = G.Starts.at(placeOf(N, Row));
  Value *Index = B.CreateAdd(Cell, B.CreateMul(B.getInt64(On), PitchInCells));
  return B.CreateConstGEP1_64(typeOf(N, Lanes),
                              B.CreateGEP(typeOf(N, 1), Start, Index),
                              Column + N.Offset[InnerDim]);
}

/// Of all lanes, from that of the first.
Value *FoldedEmitter::columnsOf(Type *Element, Value *First) {
  auto Splat = [&](Value *X) {
    return B.CreateVectorSplat(Lanes, B.CreateTrunc(X, Element));
  };
  return B.CreateAdd(
      Splat(First),
      B.CreateMul(B.CreateStepVector(FixedVectorType::get(Element, Lanes)),
                  Splat(NumVectors)));
}

/// The lanes of a vector that are at this column of the grid, or beyond it.
Value *FoldedEmitter::reaches(Value *Number, Value *Column) {
  Type *Element = B.getIntNTy(8 * std::max(WidestInBytes, 4U));
  Value *End =
      B.CreateAdd(FirstColumn, B.CreateMul(NumVectors, B.getInt64(Lanes)));
  Value *Own = B.CreateSub(clamp(Column, FirstColumn, End), FirstColumn);
  return B.CreateICmpSGT(
      columnsOf(Element, Number),
      B.CreateVectorSplat(Lanes, B.CreateTrunc(plus(Own, -1), Element)));
}

Value *FoldedEmitter::load(const RowGroup &G, const Node &N, const Vector &V) {
  return B.CreateAlignedLoad(typeOf(N, Lanes),
                             addressOf(G, N, V.Cell, V.Row, V.Column),
                             alignmentOf(N));
}

FoldedEmitter::Vector FoldedEmitter::vectorAt(const RowGroup &G, Value *Cell,
                                              int64_t Row, int64_t Column,
                                              Value *Active) {
  Value *Number = plus(B.CreateLShr(Cell, Log2_32(Lanes)), Column);
  return {
      Cell, Number, Row, Column,
      Body(B, G.Form, Args, Form.Set, Lanes,
           {G.At[0], plus(G.At[RowDim], Row), B.CreateAdd(FirstColumn, Number)},
           Active)};
}

void FoldedEmitter::emitNode(RowGroup &G, Vector &V, NodeId Id) {
  const Kernel &K = G.Form;
  const Node &N = K.Nodes[Id];
  Body &Values = V.Values;
  const Lookup *Table =
      find_if(G.Lookups, [&](const Lookup &L) { return L.first() == Id; });
  if (isFoldedTap(K, N)) {
    Place Where = placeOf(N, V.Row);
    Where.back() = V.Column + N.Offset[InnerDim];
    Value *&Known = G.Loaded[Where];
    Values[Id] = Known = Known ? Known : load(G, N, V);
    if (N.Mask != stream::NoNode)
      Values[Id] = B.CreateSelect(Values[N.Mask], Known,
                                  Constant::getNullValue(Known->getType()));
  } else if (N.Opcode == Op::Counter && N.Index == InnerDim) {
    Values[Id] = columnsOf(B.getInt64Ty(), B.CreateAdd(FirstColumn, V.Number));
  } else if (N.Opcode == Op::Past && K.Cuts[N.Index].Dim == InnerDim) {
    Values[Id] = reaches(V.Number, Args.cut(N.Index));
  } else if (Table != G.Lookups.end() &&
             (!Values.maskOf(N) || Table->takesMask())) {
    Table->emit(B, Args, Values);
  } else {
    Values.emit(Id);
  }
}

/// All nodes that have no value yet, and that are Wanted if that is not empty.
void FoldedEmitter::emitNodes(RowGroup &G, Vector &V,
                              const std::vector<bool> &Wanted) {
  for (auto [Id, N] : enumerate(G.Form.Nodes))
    if (!V.Values[Id] && !N.writes() && (Wanted.empty() || Wanted[Id]))
      emitNode(G, V, Id);
}

/// An output may be an input under another name, so these come last.
void FoldedEmitter::emitStores(const RowGroup &G, Vector &V) {
  for (const Node &N : G.Form.Nodes) {
    if (!N.writes())
      continue;
    Value *New = V.Values[N.Operands[0]];
    // Or LLVM makes it a masked store, which is slow on some processors.
    if (Value *Mask = V.Values.maskOf(N))
      New = B.CreateSelect(Mask, New, B.CreateFreeze(load(G, N, V)));
    B.CreateAlignedStore(New, addressOf(G, N, V.Cell, V.Row, V.Column),
                         alignmentOf(N));
  }
}

Value *FoldedEmitter::nextAhead() {
  Value *Cursor =
      B.CreatePtrAdd(Window, B.getInt64(offsetof(sluice_window, Ahead)));
  Value *Own = B.CreateLoad(B.getPtrTy(), Cursor);
  Value *Last =
      loadAt(B.getPtrTy(), Window, offsetof(sluice_window, LastAhead));
  B.CreateStore(B.CreateSelect(B.CreateICmpEQ(Own, Last), Own,
                               B.CreateConstGEP1_64(B.getInt64Ty(), Own, 1)),
                Cursor);
  return B.CreateLoad(B.getPtrTy(), Own);
}

/// In a red-black sweep, storing a vector of the other colour unchanged would
/// make the next wait for it.
void FoldedEmitter::emitAlone(RowGroup &G, Vector V) {
  auto Emit = [&] {
    emitNodes(G, V);
    emitStores(G, V);
  };
  const std::vector<NodeId> Tests = findColourTests(G.Form);
  if (!G.Form.Interleaved || Tests.empty())
    return Emit();
  emitNodes(G, V, G.Form.slice(Tests));
  Value *Passes = nullptr;
  for (NodeId Test : Tests)
    Passes = bothMasks(B, Passes, V.Values[Test]);
  emitIf(B, B.CreateOrReduce(B.CreateFreeze(Passes)), Emit);
}

/// The values of the early nodes in one vector.
SmallVector<Value *> FoldedEmitter::emitEarly(RowGroup &G, Value *Cell) {
  G.Loaded.clear();
  Vector V = vectorAt(G, Cell, 0, 0, nullptr);
  emitNodes(G, V, G.Form.slice(Form.Early));
  G.Loaded.clear();
  return map_to_vector(Form.Early, [&](NodeId Id) { return V.Values[Id]; });
}

/// Runs the vectors [First, End) of a group. With a colour, only those on its
/// squares of a chessboard.
void FoldedEmitter::emitGroup(RowGroup G, Value *First, Value *End,
                              std::optional<unsigned> Colour) {
  constexpr unsigned LineInBytes = 64;
  findStarts(G);
  Value *Ahead = nextAhead();
  First = B.CreateMul(First, B.getInt64(Lanes));
  End = B.CreateMul(End, B.getInt64(Lanes));
  const int64_t Step = int64_t(Form.NumColumns) * Lanes;
  SmallVector<Value *> Early = emitEarly(G, First);
  emitLoop(B, First, End, Step, Early, [&](Value *Cell) {
    Value *Far = B.CreateGEP(B.getIntNTy(8 * WidestInBytes), Ahead, Cell);
    for (unsigned Byte = 0; Byte < Step * WidestInBytes; Byte += LineInBytes)
      emitPrefetch(B, B.CreatePtrAdd(Far, B.getInt64(Byte)));
    const SmallVector<Value *> Next =
        emitEarly(G, clamp(plus(Cell, Step), First, plus(End, -Step)));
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
        emitNodes(G, V);
        emitStores(G, V);
      }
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
