// Variables, loops and constants, and the clean-up of a finished function.

#include "Building.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/InstructionSimplify.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsX86.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;
using namespace sluice;

AllocaInst *cpu::createVariable(IRBuilderBase &B, Value *Initial) {
  BasicBlock &Entry = B.GetInsertBlock()->getParent()->getEntryBlock();
  AllocaInst *Variable =
      IRBuilder<>(&Entry, Entry.begin()).CreateAlloca(Initial->getType());
  B.CreateStore(Initial, Variable);
  return Variable;
}

Value *cpu::valueOf(IRBuilderBase &B, AllocaInst *Variable) {
  return B.CreateLoad(Variable->getAllocatedType(), Variable);
}

static Value *markPure(CallInst *Call) {
  Call->setDoesNotAccessMemory();
  Call->setDoesNotThrow();
  Call->addFnAttr(Attribute::WillReturn);
  return Call;
}

/// The last Shift lanes of one register, and then the first of another.
static Value *shiftRegister(IRBuilderBase &B, Value *Left, Value *Right,
                            unsigned Shift, const cpu::Isa &Set) {
  auto *Ty = cast<FixedVectorType>(Left->getType());
  unsigned Skipped = Ty->getNumElements() - Shift;
  unsigned Bits = Ty->getScalarSizeInBits();
  if (!Shift)
    return Right;
  auto From = [&](unsigned Lane) {
    return B.CreateShuffleVector(
        Left, Right, createSequentialMask(Lane, Ty->getNumElements(), 0));
  };
  auto Align = [&](StringRef Opcode, unsigned By, Value *Low, Value *High) {
    return markPure(B.CreateCall(
        InlineAsm::get(FunctionType::get(Ty, {Ty, Ty}, false),
                       (Opcode + " $$" + Twine(By) + ", $1, $2, $0").str(),
                       Opcode == "valignd" ? "=v,v,v" : "=x,x,x",
                       /*hasSideEffects=*/false),
        {Low, High}));
  };
  // For floats LLVM picks a permute, which needs a copy and a register of
  // indices; or at 256 bits, two shuffles where one will do.
  if (Ty->getPrimitiveSizeInBits() == 512 && Bits >= 32)
    return Align("valignd", Skipped * Bits / 32, Left, Right);
  if (Ty->getPrimitiveSizeInBits() != 256 || Bits != 32 || !Set.HasPermutes ||
      Skipped == 4)
    return From(Skipped);
  return Skipped < 4 ? Align("vpalignr", 4 * Skipped, Left, From(4))
                     : Align("vpalignr", 4 * (Skipped - 4), From(4), Right);
}

Value *cpu::shiftLanes(IRBuilderBase &B, Value *Left, Value *Right,
                       unsigned Shift, const Isa &Set) {
  auto *Ty = cast<FixedVectorType>(Left->getType());
  unsigned Lanes = Ty->getNumElements();
  unsigned Each =
      std::min(Lanes, 8 * Set.VectorInBytes / Ty->getScalarSizeInBits());
  SmallVector<Value *> Registers, Shifted;
  for (Value *Vector : {Left, Right})
    for (unsigned First = 0; First < Lanes; First += Each)
      Registers.push_back(
          B.CreateShuffleVector(Vector, createSequentialMask(First, Each, 0)));
  for (unsigned I = Lanes / Each; I < Registers.size(); ++I)
    Shifted.push_back(shiftRegister(B, Registers[I - Shift / Each - 1],
                                    Registers[I - Shift / Each], Shift % Each,
                                    Set));
  return Shifted.size() == 1 ? Shifted.front() : concatenateVectors(B, Shifted);
}

void cpu::emitPrefetch(IRBuilderBase &B, Value *Address) {
  constexpr unsigned Read = 0, SecondLevel = 2, Data = 1;
  B.CreateIntrinsic(
      Intrinsic::prefetch, {B.getPtrTy()},
      {Address, B.getInt32(Read), B.getInt32(SecondLevel), B.getInt32(Data)});
}

static MDNode *finalLoopId(IRBuilderBase &B) {
  LLVMContext &C = B.getContext();
  MDNode *Id = MDNode::getDistinct(
      C, {nullptr, MDNode::get(C, MDString::get(C, "llvm.loop.unroll.disable")),
          MDNode::get(C, {MDString::get(C, "llvm.loop.isvectorized"),
                          ConstantAsMetadata::get(B.getInt32(1))})});
  Id->replaceOperandWith(0, Id);
  return Id;
}

/// The same value, about which LLVM knows nothing. Strength reduction would
/// give each address a counter of its own in each loop, and on short rows
/// updating them all takes as long as the work.
static Value *hidden(IRBuilderBase &B, Value *V) {
  CallInst *Copy = B.CreateCall(
      InlineAsm::get(FunctionType::get(V->getType(), V->getType(), false), "",
                     "=r,0", /*hasSideEffects=*/false),
      V);
  return markPure(Copy);
}

void cpu::emitLoop(IRBuilderBase &B, Value *First, Value *End, int64_t Step,
                   MutableArrayRef<Value *> Carried,
                   function_ref<void(Value *I)> Emit) {
  BasicBlock *Before = B.GetInsertBlock();
  auto *Header =
      BasicBlock::Create(B.getContext(), "loop", Before->getParent());
  auto *After = BasicBlock::Create(B.getContext(), "done", Before->getParent());
  B.CreateCondBr(B.CreateICmpSLT(First, End), Header, After);

  B.SetInsertPoint(Header);
  PHINode *I = B.CreatePHI(First->getType(), 2);
  I->addIncoming(First, Before);
  SmallVector<PHINode *> Phis;
  for (Value *&V : Carried) {
    Phis.push_back(B.CreatePHI(V->getType(), 2));
    Phis.back()->addIncoming(V, Before);
    V = Phis.back();
  }
  Emit(hidden(B, I));
  BasicBlock *Latch = B.GetInsertBlock();
  Value *Next = B.CreateNSWAdd(I, B.getInt64(Step));
  I->addIncoming(Next, Latch);
  B.CreateCondBr(B.CreateICmpSLT(Next, End), Header, After)
      ->setMetadata(LLVMContext::MD_loop, finalLoopId(B));

  After->moveAfter(Latch);
  B.SetInsertPoint(After);
  for (auto [V, Phi] : zip(Carried, Phis)) {
    Phi->addIncoming(V, Latch);
    PHINode *Last = B.CreatePHI(V->getType(), 2);
    Last->addIncoming(Phi->getIncomingValue(0), Before);
    Last->addIncoming(V, Latch);
    V = Last;
  }
}

Value *cpu::pickWords(IRBuilderBase &B, Value *Vector, Value *Indices) {
  auto *Ty = cast<FixedVectorType>(Indices->getType());
  return B.CreateIntrinsic(
      Ty->getNumElements() == 8 ? Intrinsic::x86_avx2_permps
                                : Intrinsic::x86_avx512_permvar_sf_512,
      {B.CreateBitCast(Vector, Ty->getWithNewType(B.getFloatTy())), Indices});
}

Value *cpu::wordAt(IRBuilderBase &B, Value *Words, unsigned Index) {
  return B.CreateConstGEP1_64(B.getInt64Ty(), Words, Index);
}

Value *cpu::loadWord(IRBuilderBase &B, Value *Words, unsigned Index) {
  return B.CreateLoad(B.getInt64Ty(), wordAt(B, Words, Index));
}

void cpu::emitIf(IRBuilderBase &B, Value *Condition, function_ref<void()> Emit,
                 function_ref<void()> EmitElse) {
  Function *F = B.GetInsertBlock()->getParent();
  auto *Then = BasicBlock::Create(B.getContext(), "then", F);
  auto *After = BasicBlock::Create(B.getContext(), "after", F);
  auto *Else = EmitElse ? BasicBlock::Create(B.getContext(), "else", F) : After;
  B.CreateCondBr(Condition, Then, Else);
  if (EmitElse) {
    B.SetInsertPoint(Else);
    EmitElse();
    B.CreateBr(After);
  }
  B.SetInsertPoint(Then);
  Emit();
  B.CreateBr(After);
  B.SetInsertPoint(After);
}

void cpu::emitRarely(IRBuilderBase &B, Value *Condition,
                     function_ref<void()> Emit, function_ref<void()> EmitElse) {
  BasicBlock *Test = B.GetInsertBlock();
  emitIf(B, Condition, Emit, EmitElse);
  Test->getTerminator()->setMetadata(
      LLVMContext::MD_prof,
      MDBuilder(B.getContext()).createUnlikelyBranchWeights());
}

Value *cpu::emitIfAll(IRBuilderBase &B, Value *Lanes,
                      function_ref<Value *()> Emit,
                      function_ref<Value *()> EmitElse) {
  SmallVector<std::pair<Value *, BasicBlock *>, 2> Arms;
  auto Keep = [&](Value *Result) {
    Arms.emplace_back(Result, B.GetInsertBlock());
  };
  emitRarely(
      B, B.CreateNot(B.CreateAndReduce(B.CreateFreeze(Lanes))),
      [&] { Keep(EmitElse()); }, [&] { Keep(Emit()); });
  PHINode *Merged = B.CreatePHI(Arms.front().first->getType(), Arms.size());
  for (auto [Result, From] : Arms)
    Merged->addIncoming(Result, From);
  return Merged;
}

void cpu::emitIfCarrying(IRBuilderBase &B, Value *Condition,
                         MutableArrayRef<Value *> Carried,
                         function_ref<void()> Emit) {
  const SmallVector<Value *> Old(Carried);
  BasicBlock *Before = B.GetInsertBlock(), *Taken = nullptr;
  emitIf(B, Condition, [&] {
    Emit();
    Taken = B.GetInsertBlock();
  });
  for (auto [V, Earlier] : zip(Carried, Old))
    if (V != Earlier) {
      PHINode *Merged = B.CreatePHI(V->getType(), 2);
      Merged->addIncoming(V, Taken);
      Merged->addIncoming(
          Earlier ? Earlier : Constant::getNullValue(V->getType()), Before);
      V = Merged;
    }
}

/// Moves I out of each loop that it does not depend on.
static void hoist(Instruction &I, const LoopInfo &Loops) {
  for (Loop *L = Loops.getLoopFor(I.getParent());
       L && L->hasLoopInvariantOperands(&I); L = L->getParentLoop())
    I.moveBefore(L->getLoopPredecessor()->getTerminator()->getIterator());
}

/// At -O0, LLVM turns a select on a floating-point comparison into a blend, and
/// folds a load into that. It then reads a whole vector, perhaps past the end
/// of a page. A frozen condition keeps it from choosing the blend.
static void keepLoadNarrow(SelectInst &Select) {
  Value *Condition = Select.getCondition();
  if (Select.getType()->isFloatingPointTy() && isa<FCmpInst>(Condition) &&
      any_of(Select.operands(), [](Value *Operand) {
        return isa<LoadInst>(Operand) && Operand->hasOneUse();
      }))
    Select.setCondition(IRBuilder<>(&Select).CreateFreeze(Condition));
}

void cpu::finishFunction(Function &F) {
  DominatorTree Dominators(F);
  SmallVector<AllocaInst *> Variables;
  for (Instruction &I : F.getEntryBlock())
    if (auto *Variable = dyn_cast<AllocaInst>(&I);
        Variable && isAllocaPromotable(Variable))
      Variables.push_back(Variable);
  PromoteMemToReg(Variables, Dominators);

  LoopInfo Loops(Dominators);
  DenseMap<hash_code, SmallVector<Instruction *, 1>> Seen;
  ReversePostOrderTraversal<Function *> Blocks(&F);
  for (BasicBlock *Block : Blocks)
    for (Instruction &I : make_early_inc_range(*Block)) {
      if (isa<PHINode>(I) || I.mayReadOrWriteMemory() ||
          !isSafeToSpeculativelyExecute(&I))
        continue;
      if (Value *Simpler = simplifyInstruction(&I, F.getDataLayout())) {
        I.replaceAllUsesWith(Simpler);
        continue;
      }
      hoist(I, Loops);
      auto &Alike = Seen[hash_combine(I.getOpcode(),
                                      hash_combine_range(I.operand_values()))];
      // Within a block Earlier comes first. To ask would renumber the block
      // after each move.
      auto Same = find_if(Alike, [&](Instruction *Earlier) {
        return Earlier->isIdenticalTo(&I) &&
               Dominators.dominates(Earlier->getParent(), I.getParent());
      });
      if (Same == Alike.end())
        Alike.push_back(&I);
      else
        I.replaceAllUsesWith(*Same);
    }
  for (BasicBlock *Block : reverse(Blocks))
    for (Instruction &I : make_early_inc_range(reverse(*Block)))
      if (isInstructionTriviallyDead(&I))
        I.eraseFromParent();
  for (Instruction &I : instructions(F))
    if (auto *Select = dyn_cast<SelectInst>(&I))
      keepLoadNarrow(*Select);
}

Image cpu::embedConstant(Module &Host, Constant *Contents) {
  auto *Global =
      new GlobalVariable(Host, Contents->getType(), true,
                         GlobalValue::PrivateLinkage, Contents, "sluice.cpu");
  Global->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
  return {Global, Host.getDataLayout().getTypeAllocSize(Contents->getType())};
}
