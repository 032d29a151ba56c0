// A thread's place in the grid of fused code. Loads are clamped to the box
// rather than masked: what they bring from outside it reaches no result.

#include "Tile.h"
#include "sluice/Stream/Lowering.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::gpu;
using stream::InnerDim;
using stream::NumDims;

static constexpr unsigned ViewWords = 1 + NumDims;
/// A pointer into each view saves two instructions of each access, but takes
/// two registers.
static constexpr unsigned MaxKeptPointers = 6;

Tile::Tile(Builder &B, const schedule::Schedule &C, const FusedWords &Words)
    : B(B), C(C), Words(Words) {
  unsigned NumViews = 0;
  for (const BufferPlan &Plan : Words.Buffers)
    NumViews += Plan.IsGrid + Plan.IsWritten;
  KeepsPointers = NumViews <= MaxKeptPointers;
  auto Times = [&](Value *V, int N) { return B.CreateMul(V, B.getInt32(N)); };
  auto Min = [&](Value *X, Value *Y) {
    return B.CreateBinaryIntrinsic(Intrinsic::smin, X, Y);
  };
  Value *Zero = B.getInt32(0);
  Lane = B.CreateAnd(B.threadId(), C.Size.Lanes - 1);
  Group = B.CreateLShr(B.threadId(), Log2_32(C.Size.Lanes));
  if (unsigned(C.Size.Lanes) == B.machine().lanes())
    Group = B.uniform(Group);
  Value *Number = B.blockId();
  if (!C.hasRows())
    Number = B.CreateAdd(Times(Number, C.Size.Groups), Group);
  // The slow tiles at the sides come first, so that none is left for last.
  Value *SideTiles = B.word32(SideTilesWord),
        *Sides = B.word32(SideColumnsWord);
  Value *AtSide = B.CreateICmpULT(Number, SideTiles);
  Value *Columns = B.word32(ColumnsWord);
  Value *Width = B.CreateSelect(AtSide, Sides, B.CreateSub(Columns, Sides));
  Width = B.CreateBinaryIntrinsic(Intrinsic::umax, Width, B.getInt32(1));
  Value *InGroup = B.CreateSub(Number, B.CreateSelect(AtSide, Zero, SideTiles));
  Value *Column = B.CreateAdd(B.CreateURem(InGroup, Width),
                              B.CreateSelect(AtSide, Zero, Sides));
  Column = B.CreateURem(B.CreateAdd(Column, B.word32(RightSideWord)), Columns);
  Value *Row = Zero, *Layer = B.CreateUDiv(InGroup, Width);
  if (C.hasRows()) {
    // So does the last row of a layer.
    Value *Rows = B.word32(RowsWord);
    Row = B.CreateURem(B.CreateAdd(Layer, plus(Rows, -1)), Rows);
    Layer = B.CreateUDiv(Layer, Rows);
  } else {
    // So do the two ends of the march.
    Value *NumChunks = B.word32(NumChunksWord);
    Layer = B.CreateURem(B.CreateAdd(Layer, NumChunks), plus(NumChunks, 2));
  }

  Value *Head = B.word32(HeadWord), *Tail = B.word32(TailWord);
  Value *IsHead = B.CreateICmpEQ(Layer, B.word32(NumChunksWord));
  Value *IsTail = B.CreateICmpUGT(Layer, B.word32(NumChunksWord));
  Value *Lost = B.CreateMul(Layer, B.word32(TaperWord));
  Value *Chunk = B.CreateSub(B.word32(ChunkWord), Lost);
  Value *Middle =
      B.CreateAdd(B.CreateAdd(Head, B.CreateMul(Layer, Chunk)),
                  B.CreateLShr(B.CreateMul(Lost, plus(Layer, 1)), 1));
  Begin = B.CreateSelect(IsHead, Zero, B.CreateSelect(IsTail, Tail, Middle));
  End = Min(B.CreateAdd(Middle, Chunk), Tail);
  End = B.CreateSelect(IsTail, B.word32(ExtentWord + C.march()), End);
  End = B.CreateSelect(IsHead, Head, End);
  Exists = B.CreateICmpULT(Number, B.word32(NumTilesWord));
  Exists = B.CreateAnd(Exists, B.CreateICmpSLT(Begin, End));

  Value *FirstColumn = B.word32(FirstColumnWord);
  int Across = C.Tile.owned(InnerDim);
  int Height = C.hasRows() ? C.Tile.owned(1) : 1;
  Point First = {Zero, Times(Row, Height),
                 B.CreateAdd(FirstColumn, Times(Column, Across))};
  Point Last = {Zero, plus(First[1], Height - 1),
                plus(First[InnerDim], Across - 1)};
  First[C.march()] = Begin;
  Last[C.march()] = plus(End, -1);
  IsInterior = isInside(First, InteriorLoWord);
  IsInterior = B.CreateAnd(IsInterior, isInside(Last, InteriorLoWord));

  Value *InTile = plus(Times(Lane, C.Size.Cells), -C.Tile.Before[InnerDim]);
  FirstX = B.CreateAdd(First[InnerDim], InTile);
  Value *Span =
      B.CreateSub(plus(B.word32(ExtentWord + InnerDim), -1), FirstColumn);
  SafeX = clamp(
      FirstX, FirstColumn,
      B.CreateAdd(FirstColumn, B.CreateAnd(Span, ~uint32_t(C.Size.Cells - 1))));
  FirstY = SafeY = Zero;
  if (!C.hasRows())
    return;
  FirstY =
      B.CreateAdd(First[1], plus(Times(Group, C.Size.Rows), -C.Tile.Before[1]));
  SafeY = clamp(FirstY, plus(Zero, 1 - C.Size.Rows),
                plus(B.word32(ExtentWord + 1), -1));
}

Value *Tile::clamp(Value *V, Value *Least, Value *Greatest) {
  return B.CreateBinaryIntrinsic(
      Intrinsic::smax, B.CreateBinaryIntrinsic(Intrinsic::smin, V, Greatest),
      Least);
}

Point Tile::cell(Value *Plane, int Y, int X) {
  Point At = {B.getInt32(0), plus(FirstY, Y), plus(FirstX, X)};
  At[C.march()] = Plane;
  return At;
}

Value *Tile::isInside(Value *At, unsigned Box, unsigned Dim) {
  Value *Lo = B.word32(Box + Dim);
  Value *Size = B.CreateSub(B.word32(Box + NumDims + Dim), Lo);
  return B.CreateICmpULT(B.CreateSub(At, Lo), Size);
}

Value *Tile::isInside(const Point &At, unsigned Box) {
  Value *Inside = nullptr;
  for (unsigned Dim = C.P.firstDim(); Dim < NumDims; ++Dim)
    Inside = B.both(Inside, isInside(At[Dim], Box, Dim));
  return Inside;
}

Value *Tile::cellsWhere(function_ref<Value *(int, int)> Condition) {
  Value *Cells = B.getInt32(0);
  for (int Y = 0; Y < C.Size.Rows; ++Y)
    for (int X = 0; X < C.Size.Cells; ++X) {
      Value *Bit = B.CreateZExt(Condition(Y, X), B.getInt32Ty());
      Cells = B.CreateOr(B.CreateShl(Bit, Y * C.Size.Cells + X), Cells);
    }
  return B.opaque(Cells);
}

Value *Tile::cellsIn(unsigned Box, const stream::Tap &Offset) {
  return cellsWhere([&](int Y, int X) {
    Value *InRow = isInside(plus(FirstX, X - Offset[InnerDim]), Box, InnerDim);
    return B.both(InRow, C.hasRows()
                             ? isInside(plus(FirstY, Y - Offset[1]), Box, 1)
                             : nullptr);
  });
}

Value *Tile::ownedCells() {
  auto Owns = [&](Value *Index, int Count, int Offset, unsigned Dim) {
    Value *InTile = B.CreateMul(Index, B.getInt32(Count));
    return B.CreateICmpULT(plus(InTile, Offset - C.Tile.Before[Dim]),
                           B.getInt32(C.Tile.owned(Dim)));
  };
  return cellsWhere([&](int Y, int) {
    Value *InRow = Owns(Lane, C.Size.Cells, 0, InnerDim);
    return B.both(InRow,
                  C.hasRows() ? Owns(Group, C.Size.Rows, Y, 1) : nullptr);
  });
}

Value *Tile::ifPlaneIn(Value *Cells, Value *Plane, unsigned Box) {
  // Unlike isInside, this leaves nothing to be kept in a register.
  Value *Inside =
      B.CreateAnd(B.CreateICmpSGE(Plane, B.word32(Box + C.march())),
                  B.CreateICmpSLT(Plane, B.word32(Box + NumDims + C.march())));
  return B.opaque(B.CreateSelect(Inside, Cells, B.getInt32(0)));
}

Value *Tile::ifPlaneOwned(Value *Cells, Value *Plane) {
  Value *Done = B.CreateSub(Plane, Begin);
  Value *Owned = B.CreateICmpULT(Done, B.CreateSub(End, Begin));
  return B.opaque(B.CreateSelect(Owned, Cells, B.getInt32(0)));
}

Value *Tile::hasCell(Value *Cells, int Y, int X) {
  return B.CreateIsNotNull(B.CreateAnd(Cells, 1U << (Y * C.Size.Cells + X)));
}

Value *Tile::hasRow(Value *Cells, int Y) {
  Value *Bits = B.getInt32(((1U << C.Size.Cells) - 1) << Y * C.Size.Cells);
  return B.CreateICmpEQ(B.CreateAnd(Cells, Bits), Bits);
}

Value *Tile::advance(Value *Pointer, unsigned View, unsigned Dim,
                     Value *Steps) {
  if (auto *Known = dyn_cast<Constant>(Steps); Known && Known->isNullValue())
    return Pointer;
  Value *Stride = B.word32(View + 1 + Dim);
  if (!KeepsPointers)
    return B.advance(Pointer, Steps, Stride);
  return B.CreatePtrAdd(Pointer,
                        B.CreateNSWMul(B.CreateSExt(Steps, B.getInt64Ty()),
                                       B.CreateSExt(Stride, B.getInt64Ty())));
}

/// What comes before the plane is the same in every tick, and so is kept.
Value *Tile::addressOfRow(unsigned View, Value *Plane, Value *Top, Value *Left,
                          int Y) {
  Value *Address = B.pointer(View);
  if (!KeepsPointers)
    Address = advance(Address, View, C.march(), Plane);
  Address = advance(Address, View, InnerDim, Left);
  if (C.hasRows())
    Address = advance(Address, View, 1, Top);
  if (KeepsPointers)
    Address = advance(Address, View, C.march(), Plane);
  return advance(Address, View, 1, B.getInt32(Y));
}

Type *Tile::rowType(stream::Type Ty) {
  return FixedVectorType::get(lowerType(B.getContext(), Ty), C.Size.Cells);
}

Value *Tile::toVector(const Row &Cells) {
  Value *Vector =
      PoisonValue::get(FixedVectorType::get(Cells[0]->getType(), Cells.size()));
  for (auto [X, Cell] : enumerate(Cells))
    Vector = B.CreateInsertElement(Vector, Cell, X);
  return Vector;
}

Tile::Row Tile::fromVector(Value *Vector) {
  Row Cells;
  for (int X = 0; X < C.Size.Cells; ++X)
    Cells.push_back(B.CreateExtractElement(Vector, X));
  return Cells;
}

static Value *loadUnchanging(Builder &B, Type *Ty, Value *Address) {
  LoadInst *Loaded =
      B.CreateAlignedLoad(Ty, Address, Align(Ty->getPrimitiveSizeInBits() / 8));
  Loaded->setMetadata(LLVMContext::MD_invariant_load,
                      MDNode::get(B.getContext(), {}));
  return Loaded;
}

Value *Tile::planeToLoad(unsigned Buffer, Value *Plane) {
  const schedule::Buffer &Info = C.P.Buffers[Buffer];
  // Ticks past the last row that is needed load that one again.
  Value *Last = B.CreateBinaryIntrinsic(
      Intrinsic::smin, B.word32(ExtentWord + C.march()),
      plus(End, C.P.Versions[Info.LiveIn].Halo.Hi[C.march()]));
  return clamp(Plane, B.getInt32(0), plus(Last, -1));
}

Value *Tile::addressToLoad(unsigned Buffer, Value *Plane, int Y) {
  return addressOfRow(Words.Buffers[Buffer].Word, planeToLoad(Buffer, Plane),
                      SafeY, SafeX, Y);
}

void Tile::prefetchRow(unsigned Buffer, Value *Plane, int Ahead, int Y) {
  if (KeepsPointers)
    return B.prefetch(addressToLoad(Buffer, plus(Plane, Ahead), Y));
  Value *Steps = B.CreateSub(planeToLoad(Buffer, plus(Plane, Ahead)),
                             planeToLoad(Buffer, Plane));
  B.prefetch(advance(addressToLoad(Buffer, Plane, Y),
                     Words.Buffers[Buffer].Word, C.march(), Steps));
}

Tile::Row Tile::loadRow(unsigned Buffer, Value *Plane, int Y, bool AsVector) {
  const BufferPlan &Plan = Words.Buffers[Buffer];
  const schedule::Buffer &Info = C.P.Buffers[Buffer];
  Value *Address = addressToLoad(Buffer, Plane, Y);
  if (AsVector && Plan.IsVector)
    return fromVector(loadUnchanging(B, rowType(Info.Ty), Address));
  Row Cells;
  for (int X = 0; X < C.Size.Cells; ++X)
    Cells.push_back(
        loadUnchanging(B, lowerType(B.getContext(), Info.Ty),
                       advance(Address, Plan.Word, InnerDim, B.getInt32(X))));
  return Cells;
}

Value *Tile::loadCell(unsigned Buffer, const Point &At) {
  const schedule::Buffer &Info = C.P.Buffers[Buffer];
  unsigned View = Words.Buffers[Buffer].Word;
  Value *Address = B.pointer(View);
  for (unsigned Dim = NumDims; Dim-- > C.P.firstDim();)
    if (Info.Varies[Dim]) {
      Value *Last = plus(B.word32(ExtentWord + Dim), -1);
      Address =
          advance(Address, View, Dim, clamp(At[Dim], B.getInt32(0), Last));
    }
  return loadUnchanging(B, lowerType(B.getContext(), Info.Ty), Address);
}

void Tile::storeRows(unsigned Buffer, Value *Plane, ArrayRef<Row> Rows,
                     Value *Cells, Value *Vectors) {
  const BufferPlan &Plan = Words.Buffers[Buffer];
  unsigned View = Plan.Word + ViewWords;
  auto Store = [&](bool AsVectors) {
    for (int Y = 0; Y < C.Size.Rows; ++Y) {
      Value *Address = addressOfRow(View, Plane, FirstY, FirstX, Y);
      for (int X = 0; X < (AsVectors ? 1 : C.Size.Cells); ++X)
        B.emitIf(hasCell(Cells, Y, X), [&] {
          Value *Stored = AsVectors ? toVector(Rows[Y]) : Rows[Y][X];
          B.CreateAlignedStore(
              Stored, advance(Address, View, InnerDim, B.getInt32(X)),
              Align(Stored->getType()->getPrimitiveSizeInBits() / 8));
        });
    }
  };
  if (Plan.IsVector)
    B.emitIf(Vectors, [&] { Store(true); }, [&] { Store(false); });
  else
    Store(false);
}
