// On a tiny grid a call into the runtime takes as long as the nest. This skips
// the calls that would do nothing:
//
//   sluice_step();             if (sluice_pending) sluice_step();
//   Args = {...};         ->   if (sluice_pending || volume >= K.TrifleVolume)
//   sluice_launch(&K, Args);     Args = {...}, sluice_launch(&K, Args);
//
// It comes last, so that the other steps see the calls alone.

#include "Descriptors.h"
#include "Launchers.h"
#include "sluice/Offload/Offload.h"
#include "sluice/Runtime/ABI.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace sluice;

/// On a call that has been through this step.
static constexpr StringLiteral DoneAttribute = "sluice-skippable";

/// Makes Call happen only under Condition; otherwise it answers 0.
static void guard(CallInst &Call, Value *Condition) {
  BasicBlock *Before = Call.getParent();
  Instruction *End = SplitBlockAndInsertIfThen(
      Condition, &Call, /*Unreachable=*/false,
      MDBuilder(Call.getContext()).createUnlikelyBranchWeights());
  if (!Call.use_empty()) {
    PHINode *Answer = IRBuilder<>(&Call).CreatePHI(Call.getType(), 2);
    Call.replaceAllUsesWith(Answer);
    Answer->addIncoming(&Call, End->getParent());
    Answer->addIncoming(Constant::getNullValue(Call.getType()), Before);
  }
  Call.moveBefore(End->getIterator());
}

/// The stores just before a launch that fill in its arguments, in order.
static SmallVector<Instruction *> argumentStores(CallInst &Launch) {
  auto IsArgument = [&](Value *Address) {
    return getUnderlyingObject(Address) == Launch.getArgOperand(1);
  };
  SmallVector<Instruction *> Stores;
  for (Instruction *I = Launch.getPrevNode(); I; I = I->getPrevNode()) {
    if (!I->mayReadOrWriteMemory() ||
        (isa<LoadInst>(I) && !IsArgument(I->getOperand(0))))
      continue;
    if (!isa<StoreInst, MemSetInst>(I) ||
        !IsArgument(I->getOperand(isa<StoreInst>(I))))
      break;
    Stores.insert(Stores.begin(), I);
  }
  return Stores;
}

using Domain = std::array<Value *, 2 * SLUICE_DIMS>;

/// The first words that Stores set; null where that is not plain.
static Domain domainOf(ArrayRef<Instruction *> Stores) {
  Domain Words = {};
  for (Instruction *I : Stores) {
    int64_t First = 0, Size = 0;
    GetPointerBaseWithConstantOffset(I->getOperand(isa<StoreInst>(I)), First,
                                     I->getDataLayout());
    Type *Word = Type::getInt64Ty(I->getContext());
    Value *Stored = I->getOperand(0);
    if (isa<StoreInst>(I) && Stored->getType() == Word)
      Size = 8;
    if (auto *Set = dyn_cast<MemSetInst>(I);
        Set && match(Set->getValue(), m_Zero())) {
      Stored = ConstantInt::get(Word, 0);
      Size = Set->getLengthInBytes().value_or(APInt()).getZExtValue();
    }
    for (auto [Index, Known] : enumerate(Words))
      if (int64_t At = 8 * Index; First <= At && At + 8 <= First + Size)
        Known = Stored;
  }
  return Words;
}

static void guardLaunch(CallInst &Launch) {
  auto *Kernel = dyn_cast<GlobalVariable>(Launch.getArgOperand(0));
  if (!Kernel || isHostStatement(*Kernel) ||
      !isa<AllocaInst>(Launch.getArgOperand(1)))
    return;
  SmallVector<Instruction *> Stores = argumentStores(Launch);
  Domain Words = domainOf(Stores);
  if (is_contained(Words, nullptr))
    return;

  // A product that wraps can only send a nest to its original code.
  IRBuilder<> B(&Launch);
  Value *Volume = B.getInt64(1);
  for (unsigned Dim = 0; Dim < SLUICE_DIMS; ++Dim)
    Volume =
        B.CreateMul(Volume, B.CreateSub(Words[SLUICE_DIMS + Dim], Words[Dim]));
  LoadInst *Limit = B.CreateAlignedLoad(
      B.getInt64Ty(),
      B.CreateConstGEP1_64(B.getInt8Ty(), Kernel,
                           offsetof(sluice_kernel, TrifleVolume)),
      Align(8));
  Limit->setAtomic(AtomicOrdering::Monotonic);
  guard(Launch, B.CreateOr(emitIsPending(B), B.CreateICmpUGE(Volume, Limit)));
  for (Instruction *Store : Stores)
    Store->moveBefore(Launch.getIterator());
}

bool sluice::addShortcuts(Module &M) {
  bool Changed = false;
  for (RuntimeFunction Which :
       {RuntimeFunction::Launch, RuntimeFunction::Step, RuntimeFunction::Sync})
    for (CallInst *Call : callsTo(M, Which)) {
      // Fixed allocas must stay in the entry block.
      if (Call->hasFnAttr(DoneAttribute) || Call->getFunction()->hasOptNone() ||
          any_of(make_range(Call->getIterator(), Call->getParent()->end()),
                 IsaPred<AllocaInst>))
        continue;
      Call->addFnAttr(Attribute::get(M.getContext(), DoneAttribute));
      Changed = true;
      IRBuilder<> B(Call);
      if (Which == RuntimeFunction::Launch)
        guardLaunch(*Call);
      else
        guard(*Call, emitIsPending(B));
    }
  return Changed;
}
