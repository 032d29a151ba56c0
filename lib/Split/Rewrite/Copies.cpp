// A copy or a fill becomes one for each piece, in a loop if it covers many
// elements. Whole elements of one object move a column at a time.

#include "Rewrite/AccessRewriter.h"
#include "Types.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace sluice::splitting {

static constexpr int64_t MaxUnrolled = 16;

/// For a run-time length: the elements that it covers. Otherwise null.
Value *AccessRewriter::elementCount(const RoutedAccess &A) {
  if (!A.Source->Length)
    return nullptr;
  return B.CreateUDiv(
      B.CreateZExtOrTrunc(A.Source->Length, Memory.indexType()),
      ConstantInt::get(Memory.indexType(), A.Way.Scope->Stride));
}

void AccessRewriter::emitLoops(Piece Each, Value *Count, Value *Rows,
                               Value *Bytes, PieceEmitter Emit) {
  if (Each.Repeats.empty())
    return Emit(Each, Rows, Bytes);
  Repeat Run = Each.Repeats.front();
  Each.Repeats.erase(Each.Repeats.begin());
  Instruction *After = &*B.GetInsertPoint();
  DebugLoc Where = B.getCurrentDebugLocation();
  auto [Body, Index] = SplitBlockAndInsertSimpleForLoop(
      Run.Count ? ConstantInt::get(Memory.indexType(), Run.Count) : Count,
      After->getIterator());
  B.SetInsertPoint(Body);
  B.SetCurrentDebugLocation(Where);
  Rows = addScaled(B, Rows, Index, Each.Leaf->rowsPer(*Run.Array));
  // The other end may be split next, and must then be seen to move by elements.
  Value *Moved = B.CreateNSWMul(
      Index, ConstantInt::get(Index->getType(), Run.Array->Stride));
  emitLoops(Each, Count, Rows, Bytes ? B.CreateNSWAdd(Bytes, Moved) : Moved,
            Emit);
  B.SetInsertPoint(After);
  B.SetCurrentDebugLocation(Where);
}

/// A run of whole elements is one run of bytes in each column.
void AccessRewriter::emitByColumn(const RoutedAccess &A, PieceEmitter EmitPiece,
                                  RunEmitter EmitRun) {
  Value *Count = elementCount(A);
  std::set<std::tuple<unsigned, int64_t>> Done;
  for (const Piece &Each : piecesOf(A, 0, A.size(), 1)) {
    if (Each.Repeats.empty()) {
      EmitPiece(Each, nullptr, nullptr);
      continue;
    }
    const Repeat &Run = Each.Repeats.front();
    if (Done.insert({*columnOf(Each), Run.From}).second)
      EmitRun(*Each.Leaf, Run,
              addScaled(B, nullptr,
                        Run.Count
                            ? ConstantInt::get(Memory.indexType(), Run.Count)
                            : Count,
                        Each.Leaf->rowsPer(*Run.Array) *
                            P.Columns[*columnOf(Each)].RecordSize));
  }
}

void AccessRewriter::fill(const RoutedAccess &A) {
  Value *Byte = cast<MemSetInst>(A.Source->instruction()).getValue();
  Addresses Way(B, A, P, Memory, Beside);
  emitByColumn(
      A,
      [&](const Piece &Each, Value *, Value *) {
        Address At = Way.of(B, Each);
        B.CreateMemSet(At.Pointer, Byte, Each.Size, At.Alignment);
      },
      [&](const Section &Leaf, const Repeat &Run, Value *Bytes) {
        Address At = Way.ofRun(B, Leaf, Run);
        B.CreateMemSet(At.Pointer, Byte, Bytes, At.Alignment);
      });
}

/// The two ends are the same bytes or do not overlap.
void AccessRewriter::move(Address To, Address From, const Piece &Each) {
  Type *Ty = Each.Leaf->Ty;
  if (!Ty || !Ty->isPointerTy() || sizeOf(Ty, DL) != Each.Size)
    Ty = Each.Size <= 8 && isPowerOf2_64(Each.Size) ? B.getIntNTy(8 * Each.Size)
                                                    : nullptr;
  if (Ty)
    B.CreateAlignedStore(B.CreateAlignedLoad(Ty, From.Pointer, From.Alignment),
                         To.Pointer, To.Alignment);
  else
    B.CreateMemCpy(To.Pointer, To.Alignment, From.Pointer, From.Alignment,
                   Each.Size);
}

/// Other is memory that keeps its layout.
void AccessRewriter::copyWith(const RoutedAccess &A, Address Other) {
  Addresses Way(B, A, P, Memory, Beside);
  Value *Count = elementCount(A);
  for (const Piece &Run : piecesOf(A, 0, A.size(), MaxUnrolled))
    emitLoops(Run, Count, nullptr, nullptr,
              [&](const Piece &Each, Value *Rows, Value *Bytes) {
                Address Ours = Way.of(B, Each, Rows), Theirs = Other;
                Theirs.Alignment = commonAlignment(Other.Alignment, Each.From);
                for (const Repeat &R : Run.Repeats)
                  Theirs.Alignment =
                      commonAlignment(Theirs.Alignment, R.Array->Stride);
                if (Bytes)
                  Theirs.Pointer =
                      B.CreateInBoundsPtrAdd(Theirs.Pointer, Bytes);
                if (Each.From)
                  Theirs.Pointer = B.CreateConstInBoundsGEP1_64(
                      B.getInt8Ty(), Theirs.Pointer, Each.From);
                A.Source->reads() ? move(Theirs, Ours, Each)
                                  : move(Ours, Theirs, Each);
              });
}

void AccessRewriter::copyMirrored(const RoutedAccess &To,
                                  const RoutedAccess &From) {
  Addresses ToWay(B, To, P, Memory, Beside),
      FromWay(B, From, P, Memory, Beside);
  bool MayOverlap = isa<MemMoveInst>(To.Source->instruction());
  emitByColumn(
      To,
      [&](const Piece &Each, Value *, Value *) {
        Address Target = ToWay.of(B, Each);
        move(Target, FromWay.of(B, Each), Each);
      },
      [&](const Section &Leaf, const Repeat &Run, Value *Bytes) {
        Address Target = ToWay.ofRun(B, Leaf, Run),
                Source = FromWay.ofRun(B, Leaf, Run);
        B.CreateMemTransferInst(
            MayOverlap ? Intrinsic::memmove : Intrinsic::memcpy, Target.Pointer,
            Target.Alignment, Source.Pointer, Source.Alignment, Bytes);
      });
}

AllocaInst *AccessRewriter::makeTemporary(int64_t Size) {
  BasicBlock &Entry = B.GetInsertBlock()->getParent()->getEntryBlock();
  AllocaInst *Temporary =
      IRBuilder<>(&Entry, Entry.begin())
          .CreateAlloca(ArrayType::get(B.getInt8Ty(), Size), nullptr, "moved");
  Temporary->setAlignment(Align(8));
  return Temporary;
}

/// A length of n * sizeof(T) that wrapped around may end inside an element.
/// This fills or copies those last bytes, to or from Temporary if that is
/// given.
void AccessRewriter::coverRest(const RoutedAccess &A, Instruction &Before,
                               Value *Temporary) {
  Instruction &I = A.Source->instruction();
  auto Number = [&](int64_t N) {
    return ConstantInt::get(Memory.indexType(), N);
  };
  Value *Stride = Number(A.Way.Scope->Stride);
  B.SetInsertPoint(&Before);
  Value *Rest = B.CreateURem(
      B.CreateZExtOrTrunc(A.Source->Length, Memory.indexType()), Stride);
  B.SetInsertPoint(SplitBlockAndInsertIfThen(
      B.CreateIsNotNull(Rest), &Before, /*Unreachable=*/false,
      MDBuilder(I.getContext()).createUnlikelyBranchWeights()));
  B.SetCurrentDebugLocation(I.getDebugLoc());
  Value *Count = elementCount(A), *Other = Temporary;
  if (!Other && A.Source->isCopy())
    Other = B.CreateInBoundsPtrAdd(A.Source->otherEnd(),
                                   B.CreateNSWMul(Count, Stride));
  Addresses Way(B, A, P, Memory, Beside);
  auto Cover = [&](const Piece &Each, Value *Rows, Value *Bytes) {
    Value *From = addScaled(B, Bytes, Number(Each.From), 1);
    Value *Size = B.CreateBinaryIntrinsic(
        Intrinsic::umin,
        B.CreateBinaryIntrinsic(Intrinsic::usub_sat, Rest, From),
        Number(Each.Size));
    Value *Ours = Way.of(B, Each, Rows).Pointer;
    if (!Other)
      B.CreateMemSet(Ours, cast<MemSetInst>(I).getValue(), Size, {});
    else if (A.Source->reads())
      B.CreateMemCpy(B.CreatePtrAdd(Other, From), {}, Ours, {}, Size);
    else
      B.CreateMemCpy(Ours, {}, B.CreatePtrAdd(Other, From), {}, Size);
  };
  for (Piece Each : Shape::pieces(A.Way, 0, 0)) {
    Each.Repeats.erase(Each.Repeats.begin());
    if (columnOf(Each))
      emitLoops(Each, nullptr,
                addScaled(B, nullptr, Count, Each.Leaf->rowsPer(*A.Way.Scope)),
                nullptr, Cover);
  }
}

void AccessRewriter::copyThroughTemporary(const RoutedAccess &To,
                                          const RoutedAccess &From) {
  AllocaInst *Temporary = makeTemporary(To.size());
  B.CreateLifetimeStart(Temporary);
  copyWith(From, {Temporary, Align(8)});
  copyWith(To, {Temporary, Align(8)});
  B.CreateLifetimeEnd(Temporary);
}

} // namespace sluice::splitting
