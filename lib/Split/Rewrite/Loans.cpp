// The call goes to a new function of the same prototype:
//
//   fwrite(p, size, n, f)  ->  lock f; for each chunk of p: copy it to a
//                              buffer, and fwrite that; unlock f
//   qsort(p, n, size, c)   ->  copy p to the heap, qsort that, copy it back
//
// C defines fread and fwrite byte by byte, so chunks move the same bytes.

#include "Rewrite/Loans.h"
#include "Analysis/Loans.h"
#include "Plan/Frequencies.h"
#include "Rewrite/Helpers.h"
#include "sluice/Support/CallEffects.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace sluice::splitting {

/// A thread may have as little as 16 KB of stack.
static constexpr int64_t StackChunkBytes = 1 << 10, HeapChunkBytes = 32 << 10;
/// The record of a clean-up handler: four words in glibc, three in musl.
static constexpr int64_t CleanUpBytes = 32;

namespace {
class Lender {
public:
  explicit Lender(const CopiedLoan &Loan);
  Function &make();

private:
  Value *number(int64_t N) { return B.getInt64(N); }
  BasicBlock *newBlock() { return BasicBlock::Create(B.getContext(), "", F); }
  Value *unitAt(Value *Start, Value *Index) {
    return B.CreateInBoundsGEP(ArrayType::get(B.getInt8Ty(), Unit), Start,
                               Index);
  }
  Value *bytesOf(Value *Units) { return B.CreateNUWMul(Units, number(Unit)); }
  void copy(Value *To, Value *From, Value *Bytes) {
    B.CreateMemCpy(To, Align(1), From, Align(1), Bytes);
  }
  Value *makeBuffer(int64_t Bytes);
  CallInst *call(StringRef Name, Type *Result, ArrayRef<Value *> Arguments);
  CallInst *allocate(Value *Bytes);
  void onlyIf(Value *Condition, function_ref<void()> Body);
  void callIfLinked(StringRef Name, ArrayRef<Value *> Arguments);

  Value *transfer(Value *Buffer, Value *Bytes);
  void copyStart(Value *To, Value *From, Value *Bytes);
  Value *transferUnit();
  Value *transferChunk(Value *Buffer, Value *At, Value *Bytes);
  Value *transferChunks();
  void sortCopy();
  void sortInPlace();

  Function &Library;
  Function *F, *Comparator;
  IRBuilder<> B;
  int64_t Unit;
  bool IsOneUnit, Reads;
  /// What the elements' size allows their type to demand.
  Align Alignment;
};
} // namespace

Lender::Lender(const CopiedLoan &Loan)
    : Library(*Loan.Call->getCalledFunction()),
      F(makeHelper(Library.getFunctionType(), Library.getName() + ".copy",
                   *Loan.Call->getFunction())),
      Comparator(comparatorOf(*Loan.Call)), B(F->getContext()),
      Unit(Loan.UnitBytes), IsOneUnit(Loan.IsOneUnit),
      Reads(matchLibraryCall(*Loan.Call)->Effects->Kind == CallKind::Reads),
      Alignment(std::max(Align(8), commonAlignment(Align(4096), Unit))) {
  F->addFnAttr(LenderAttribute);
  B.SetInsertPoint(newBlock());
}

Value *Lender::makeBuffer(int64_t Bytes) {
  AllocaInst *Buffer =
      IRBuilder<>(&F->getEntryBlock(), F->getEntryBlock().begin())
          .CreateAlloca(ArrayType::get(B.getInt8Ty(), Bytes));
  Buffer->setAlignment(Comparator ? Alignment : Align(16));
  return Buffer;
}

CallInst *Lender::call(StringRef Name, Type *Result,
                       ArrayRef<Value *> Arguments) {
  SmallVector<Type *> Types;
  for (Value *Argument : Arguments)
    Types.push_back(Argument->getType());
  return B.CreateCall(F->getParent()->getOrInsertFunction(
                          Name, FunctionType::get(Result, Types, false)),
                      Arguments);
}

/// A program that has its own free need not have its own aligned_alloc.
CallInst *Lender::allocate(Value *Bytes) {
  CallInst *Block = call("malloc", B.getPtrTy(), Bytes);
  setSplitResult(*Block);
  return Block;
}

void Lender::onlyIf(Value *Condition, function_ref<void()> Body) {
  BasicBlock *Then = newBlock(), *After = newBlock();
  B.CreateCondBr(Condition, Then, After);
  B.SetInsertPoint(Then);
  Body();
  B.CreateBr(After);
  B.SetInsertPoint(After);
}

/// For a function of the threads library, which a program may be without.
void Lender::callIfLinked(StringRef Name, ArrayRef<Value *> Arguments) {
  Module &M = *F->getParent();
  if (!M.getTargetTriple().isOSLinux())
    return;
  GlobalValue *Callee = M.getNamedValue(Name);
  if (!Callee)
    Callee = Function::Create(
        FunctionType::get(
            B.getVoidTy(),
            map_to_vector(Arguments, std::mem_fn(&Value::getType)), false),
        GlobalValue::ExternalWeakLinkage, Name, M);
  onlyIf(B.CreateIsNotNull(Callee),
         [&] { call(Name, B.getVoidTy(), Arguments); });
}

/// Returns the bytes that were read or written.
Value *Lender::transfer(Value *Buffer, Value *Bytes) {
  Value *Done =
      B.CreateCall(&Library, {Buffer, number(1), Bytes, F->getArg(3)});
  return B.CreateBinaryIntrinsic(Intrinsic::umin, Done, Bytes);
}

/// A file may end inside a unit, whose other bytes then keep their values.
void Lender::copyStart(Value *To, Value *From, Value *Bytes) {
  onlyIf(B.CreateIsNotNull(Bytes), [&] {
    Value *Whole = makeBuffer(Unit);
    copy(Whole, To, number(Unit));
    copy(Whole, From, Bytes);
    copy(To, Whole, number(Unit));
  });
}

Value *Lender::transferUnit() {
  Value *Buffer = makeBuffer(Unit), *At = F->getArg(0);
  if (!Reads)
    copy(Buffer, At, number(Unit));
  Value *Done = transfer(Buffer, number(Unit));
  if (Reads) {
    onlyIf(B.CreateICmpEQ(Done, number(Unit)),
           [&] { copy(At, Buffer, number(Unit)); });
    copyStart(At, Buffer, B.CreateURem(Done, number(Unit)));
  }
  return Done;
}

Value *Lender::transferChunk(Value *Buffer, Value *At, Value *Bytes) {
  if (!Reads)
    copy(Buffer, At,
         bytesOf(
             B.CreateUDiv(B.CreateAdd(Bytes, number(Unit - 1)), number(Unit))));
  Value *Done = transfer(Buffer, Bytes);
  if (Reads) {
    Value *Units = B.CreateUDiv(Done, number(Unit));
    copy(At, Buffer, bytesOf(Units));
    Value *To = unitAt(At, Units), *From = unitAt(Buffer, Units);
    copyStart(To, From, B.CreateURem(Done, number(Unit)));
  }
  return Done;
}

Value *Lender::transferChunks() {
  Value *Total = B.CreateMul(F->getArg(1), F->getArg(2));
  int64_t Few = std::max<int64_t>(StackChunkBytes / Unit, 1),
          Many = HeapChunkBytes / Unit;
  BasicBlock *Short = B.GetInsertBlock();
  CallInst *Made = nullptr;
  onlyIf(B.CreateICmpUGT(Total, number(Few * Unit)),
         [&] { Made = allocate(number(Many * Unit)); });
  PHINode *Block = B.CreatePHI(B.getPtrTy(), 2);
  Block->addIncoming(ConstantPointerNull::get(B.getPtrTy()), Short);
  Block->addIncoming(Made, Made->getParent());
  Value *OnHeap = B.CreateIsNotNull(Block);
  Value *Buffer = B.CreateSelect(OnHeap, Block, makeBuffer(Few * Unit));
  Value *Units = B.CreateSelect(OnHeap, number(Many), number(Few));
  Value *Chunk = bytesOf(Units);
  call("flockfile", B.getVoidTy(), F->getArg(3));
  // A thread may be cancelled while it waits, and must then release the lock.
  Value *Handler = makeBuffer(CleanUpBytes);
  FunctionCallee Unlock = F->getParent()->getOrInsertFunction(
      "funlockfile", B.getVoidTy(), B.getPtrTy());
  callIfLinked("_pthread_cleanup_push",
               {Handler, Unlock.getCallee(), F->getArg(3)});
  BasicBlock *Entry = B.GetInsertBlock(), *Loop = newBlock();
  B.CreateBr(Loop);
  B.SetInsertPoint(Loop);
  PHINode *First = B.CreatePHI(B.getInt64Ty(), 2);
  Value *Before = bytesOf(First), *Left = B.CreateSub(Total, Before);
  Value *At = unitAt(F->getArg(0), First);
  Value *Done = transferChunk(
      Buffer, At, B.CreateBinaryIntrinsic(Intrinsic::umin, Left, Chunk));
  First->addIncoming(number(0), Entry);
  First->addIncoming(B.CreateNSWAdd(First, Units), B.GetInsertBlock());
  BasicBlock *Exit = newBlock();
  Value *IsFull = B.CreateICmpEQ(Done, Chunk);
  B.CreateCondBr(B.CreateAnd(IsFull, B.CreateICmpUGT(Left, Chunk)), Loop, Exit);
  B.SetInsertPoint(Exit);
  callIfLinked("_pthread_cleanup_pop", {Handler, B.getInt32(0)});
  B.CreateCall(Unlock, F->getArg(3));
  call("free", B.getVoidTy(), Block);
  return B.CreateAdd(Before, Done);
}

void Lender::sortCopy() {
  Value *Start = F->getArg(0), *Bytes = bytesOf(F->getArg(1));
  int64_t Boundary = Alignment.value();
  CallInst *Block = allocate(B.CreateAdd(Bytes, number(Boundary)));
  BasicBlock *Made = newBlock(), *Failed = newBlock();
  B.CreateCondBr(B.CreateIsNotNull(Block), Made, Failed,
                 MDBuilder(B.getContext()).createLikelyBranchWeights());
  B.SetInsertPoint(Made);
  Value *Copy = B.CreatePtrAdd(
      Block, B.CreateAnd(B.CreateNeg(B.CreatePtrToInt(Block, B.getInt64Ty())),
                         Boundary - 1));
  copy(Copy, Start, Bytes);
  B.CreateCall(&Library, {Copy, F->getArg(1), number(Unit), Comparator});
  copy(Start, Copy, Bytes);
  call("free", B.getVoidTy(), Block);
  B.CreateRetVoid();
  B.SetInsertPoint(Failed);
  sortInPlace();
}

/// qsort cannot fail, so without memory this is a comb sort. As in the library,
/// equal elements may then end in another order.
void Lender::sortInPlace() {
  Value *Start = F->getArg(0), *Count = F->getArg(1);
  Value *Pair[] = {makeBuffer(Unit), makeBuffer(Unit)};
  BasicBlock *Entry = B.GetInsertBlock(), *Pass = newBlock(),
             *Step = newBlock(), *Passed = newBlock(), *Exit = newBlock();
  B.CreateCondBr(B.CreateICmpUGT(Count, number(1)), Pass, Exit);

  B.SetInsertPoint(Pass);
  PHINode *LastGap = B.CreatePHI(B.getInt64Ty(), 2);
  Value *Gap = B.CreateBinaryIntrinsic(
      Intrinsic::umax, B.CreateLShr(B.CreateMul(LastGap, number(3)), 2),
      number(1));
  B.CreateBr(Step);

  B.SetInsertPoint(Step);
  PHINode *Index = B.CreatePHI(B.getInt64Ty(), 2);
  PHINode *HadSwapped = B.CreatePHI(B.getInt1Ty(), 2);
  Value *At[] = {unitAt(Start, B.CreateSub(Index, Gap)), unitAt(Start, Index)};
  for (unsigned Side : {0, 1})
    copy(Pair[Side], At[Side], number(Unit));
  // The parameter keeps the call indirect, whatever the comparator's type.
  Value *Order = B.CreateCall(
      FunctionType::get(B.getInt32Ty(), {B.getPtrTy(), B.getPtrTy()}, false),
      F->getArg(3), Pair);
  Value *Swaps = B.CreateICmpSGT(Order, B.getInt32(0));
  onlyIf(Swaps, [&] {
    for (unsigned Side : {0, 1})
      copy(At[Side], Pair[!Side], number(Unit));
  });
  Value *Next = B.CreateAdd(Index, number(1));
  Value *HasSwapped = B.CreateOr(HadSwapped, Swaps);
  Index->addIncoming(Gap, Pass);
  Index->addIncoming(Next, B.GetInsertBlock());
  HadSwapped->addIncoming(B.getFalse(), Pass);
  HadSwapped->addIncoming(HasSwapped, B.GetInsertBlock());
  B.CreateCondBr(B.CreateICmpULT(Next, Count), Step, Passed);

  B.SetInsertPoint(Passed);
  LastGap->addIncoming(Count, Entry);
  LastGap->addIncoming(Gap, Passed);
  B.CreateCondBr(B.CreateOr(HasSwapped, B.CreateICmpUGT(Gap, number(1))), Pass,
                 Exit);
  B.SetInsertPoint(Exit);
  B.CreateRetVoid();
}

Function &Lender::make() {
  if (Comparator) {
    sortCopy();
    return *F;
  }
  Value *Done = IsOneUnit ? transferUnit() : transferChunks();
  B.CreateRet(B.CreateUDiv(
      Done, B.CreateBinaryIntrinsic(Intrinsic::umax, F->getArg(1), number(1))));
  return *F;
}

void lendCopy(const CopiedLoan &Loan) {
  Loan.Call->setCalledFunction(&Lender(Loan).make());
  Loan.Call->removeFnAttr(Attribute::Memory);
}

} // namespace sluice::splitting
