// LLVM's own mutators change the shape of code. Two more change what Sluice
// reasons about: numbers, and which value goes where.

#include "Mutations.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/FuzzMutate/IRMutator.h"
#include "llvm/FuzzMutate/RandomIRBuilder.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"

using namespace llvm;

template <typename Range>
static auto pick(const Range &From, std::mt19937 &Dice) {
  return From[Dice() % std::size(From)];
}

static SmallVector<Function *> definitions(Module &M) {
  SmallVector<Function *> Defined;
  for (Function &F : M)
    if (!F.isDeclaration())
      Defined.push_back(&F);
  return Defined;
}

void sluice::keepOneFunction(Module &M, std::mt19937 &Dice) {
  SetVector<Function *> Kept;
  Kept.insert(pick(definitions(M), Dice));
  Kept[0]->setLinkage(GlobalValue::ExternalLinkage);
  for (size_t Next = 0; Next < Kept.size(); ++Next)
    for (Instruction &I : instructions(Kept[Next]))
      for (Value *Operand : I.operands())
        if (auto *Callee = dyn_cast<Function>(Operand))
          Kept.insert(Callee);
  for (Function *F : definitions(M))
    if (!Kept.contains(F)) {
      F->deleteBody();
      F->setComdat(nullptr);
    }
}

static void mark(Loop &L, const Twine &Kind) {
  Module &M = *L.getHeader()->getModule();
  BasicBlock *Before = L.getLoopPreheader(), *After = L.getUniqueExitBlock();
  if (!Before || !After)
    return;
  IRBuilder<> B(Before->getTerminator());
  auto Call = [&](StringRef End) {
    B.CreateCall(
        M.getOrInsertFunction(("sluice." + Kind + End).str(), B.getVoidTy()));
  };
  Call(".begin");
  B.SetInsertPoint(After->getFirstInsertionPt());
  Call(".end");
}

void sluice::addBait(Module &M) {
  for (Function *F : definitions(M)) {
    DominatorTree DT(*F);
    LoopInfo Loops(DT);
    for (Loop *L : to_vector(Loops))
      simplifyLoop(L, &DT, &Loops, nullptr, nullptr, nullptr, false);
    for (Loop *L : Loops.getLoopsInPreorder()) {
      if (L->isOutermost())
        mark(*L, "region");
      mark(*L, "offload");
    }
    for (Instruction &I : instructions(F))
      if (auto *Local = dyn_cast<AllocaInst>(&I)) {
        Type *Old = Local->getAllocatedType();
        Local->setAllocatedType(ArrayType::get(
            StructType::get(Old, Type::getInt32Ty(M.getContext()), Old), 8));
      }
  }
}

static SmallVector<Use *> operandsOf(Function &F,
                                     function_ref<bool(Value *)> Matches) {
  SmallVector<Use *> Found;
  for (Instruction &I : instructions(F))
    for (Use &U : I.operands())
      if (Matches(U) && !isa<SwitchInst>(I))
        Found.push_back(&U);
  return Found;
}

static void changeNumber(Function &F, std::mt19937 &Dice) {
  auto Numbers = operandsOf(F, [](Value *V) { return isa<ConstantInt>(V); });
  if (Numbers.empty())
    return;
  Use &U = *pick(Numbers, Dice);
  const APInt &Old = cast<ConstantInt>(U)->getValue();
  unsigned Bits = Old.getBitWidth();
  const APInt Choices[] = {Old + 1,
                           Old - 1,
                           -Old,
                           Old * 3,
                           Old - Old,
                           APInt::getAllOnes(Bits),
                           APInt::getOneBitSet(Bits, Dice() % Bits),
                           APInt::getSignedMaxValue(Bits),
                           APInt::getSignedMinValue(Bits)};
  U.set(ConstantInt::get(U->getType(), pick(Choices, Dice)));
}

static void changeOperand(Function &F, std::mt19937 &Dice) {
  auto Uses = operandsOf(F, [](Value *V) {
    return isa<Instruction, Argument, GlobalVariable>(V);
  });
  if (Uses.empty())
    return;
  Use &U = *pick(Uses, Dice);
  DominatorTree DT(F);
  SmallVector<Value *> Others;
  for (Use *Other : Uses)
    if (Value *V = *Other; V->getType() == U->getType() && DT.dominates(V, U))
      Others.push_back(V);
  Others.append(
      {PoisonValue::get(U->getType()), UndefValue::get(U->getType())});
  U.set(pick(Others, Dice));
}

void sluice::mutate(Module &M, std::mt19937 &Dice) {
  LLVMContext &C = M.getContext();
  RandomIRBuilder Builder(
      Dice(), {Type::getInt1Ty(C), Type::getInt8Ty(C), Type::getInt32Ty(C),
               Type::getInt64Ty(C), Type::getFloatTy(C), Type::getDoubleTy(C),
               FixedVectorType::get(Type::getInt32Ty(C), 4)});
  Function &F = *pick(definitions(M), Dice);
  auto Apply = [&](IRMutationStrategy &&Strategy) {
    Strategy.mutate(F, Builder);
  };
  switch (Dice() % 12) {
  case 0:
    return Apply(InjectorIRStrategy());
  case 1:
    return Apply(InstDeleterIRStrategy());
  case 2:
    return Apply(InstModificationIRStrategy());
  case 3:
    return Apply(InsertCFGStrategy());
  case 4:
    return Apply(InsertPHIStrategy());
  case 5:
    return Apply(SinkInstructionStrategy());
  case 6:
  case 7:
  case 8:
    return changeOperand(F, Dice);
  default:
    return changeNumber(F, Dice);
  }
}
