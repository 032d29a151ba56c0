// The only argument of such a function is a struct that its only caller has
// just filled. Nothing else sees that struct, so each load gets what was
// stored.

#include "Outlined.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

static void forwardFields(AllocaInst &Struct) {
  const DataLayout &DL = Struct.getDataLayout();
  SmallVector<Instruction *> Accesses;
  DenseMap<int64_t, Value *> Stored;
  auto OffsetOf = [&](Instruction &Access) {
    int64_t Offset = 0;
    GetPointerBaseWithConstantOffset(getLoadStorePointerOperand(&Access),
                                     Offset, DL);
    return Offset;
  };
  SmallVector<Value *> Addresses = {&Struct};
  copy_if(Struct.users(), std::back_inserter(Addresses),
          IsaPred<GetElementPtrInst>);
  for (Value *Address : Addresses)
    for (User *U : Address->users())
      if (getLoadStorePointerOperand(U) == Address)
        Accesses.push_back(cast<Instruction>(U));
  for (Instruction *Access : Accesses)
    if (auto *Store = dyn_cast<StoreInst>(Access))
      Stored[OffsetOf(*Store)] = Store->getValueOperand();
  for (Instruction *Access : Accesses) {
    if (isa<LoadInst>(Access))
      Access->replaceAllUsesWith(Stored.at(OffsetOf(*Access)));
    Value *Address = getLoadStorePointerOperand(Access);
    Access->eraseFromParent();
    RecursivelyDeleteTriviallyDeadInstructions(Address);
  }
}

static void inlineIntoCaller(Function &F) {
  auto *Call = F.hasOneUse() ? dyn_cast<CallBase>(F.user_back()) : nullptr;
  if (!Call || F.arg_size() != 1 || !F.getArg(0)->hasOneUse())
    return;
  // Clang keeps the argument in a variable.
  auto *Struct = dyn_cast<AllocaInst>(Call->getArgOperand(0));
  auto *Slot = dyn_cast_or_null<AllocaInst>(
      getLoadStorePointerOperand(F.getArg(0)->user_back()));
  if (!Struct || !Slot || !isAllocaPromotable(Slot))
    return;
  DominatorTree DT(F);
  PromoteMemToReg(Slot, DT);
  InlineFunctionInfo Info;
  if (!InlineFunction(*Call, Info, /*MergeAttributes=*/false, nullptr,
                      /*InsertLifetime=*/false)
           .isSuccess())
    return;
  F.eraseFromParent();
  forwardFields(*Struct);
}

void sluice::inlineOutlined(Module &M) {
  SmallVector<Instruction *> Notes;
  StringRef Text;
  for (Function &F : M)
    if (F.getIntrinsicID() == Intrinsic::annotation)
      for (User *U : F.users())
        if (getConstantStringInfo(U->getOperand(1), Text) &&
            Text == "spd.inline" && U->use_empty())
          Notes.push_back(cast<Instruction>(U));
  for (Instruction *Note : Notes) {
    Function &F = *Note->getFunction();
    Note->eraseFromParent();
    inlineIntoCaller(F);
  }
}
