// An annotation on a variable or a member speaks of the object that it is part
// of; on a pointer, of what it points to; on a function, of the objects that it
// uses. Variables may be optimised away, so the accesses are marked too.

#include "Capture/Annotations.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace sluice::splitting {

static Wish parseWish(const Value *Text) {
  StringRef Name;
  if (!getConstantStringInfo(Text, Name))
    return Wish::None;
  return Name == "sluice.split"     ? Wish::Split
         : Name == "sluice.nosplit" ? Wish::NoSplit
                                    : Wish::None;
}

static void markAccess(Instruction &I, const Value *Address, Wish W,
                       Marks &Table) {
  auto Is = [&](const Value *V) { return !Address || V == Address; };
  auto *Copy = dyn_cast<MemTransferInst>(&I);
  auto *Bulk = dyn_cast<MemIntrinsic>(&I);
  if (isa<LoadInst>(I) || (Copy && Is(Copy->getRawSource())))
    Table.add(I, Side::Read, W);
  if ((isa<StoreInst>(I) && Is(getLoadStorePointerOperand(&I))) ||
      (Bulk && Is(Bulk->getRawDest())))
    Table.add(I, Side::Write, W);
}

static void markAccesses(Value &Variable, Wish W, Marks &Table) {
  SmallSetVector<Value *, 16> Addresses;
  Addresses.insert(&Variable);
  for (unsigned Next = 0; Next < Addresses.size(); ++Next) {
    Value *Address = Addresses[Next];
    bool IsVariable = Address->stripPointerCasts() == &Variable;
    for (User *U : Address->users()) {
      auto *Store = dyn_cast<StoreInst>(U);
      if (isa<GEPOperator, AddrSpaceCastOperator>(U) ||
          (IsVariable && isa<LoadInst>(U) && U->getType()->isPointerTy())) {
        Addresses.insert(U);
      } else if (IsVariable && Store &&
                 Store->getValueOperand()->getType()->isPointerTy()) {
        Value *Stored = Store->getValueOperand()->stripPointerCasts();
        if (isa<CallBase, AllocaInst, GlobalVariable>(Stored))
          setWish(*Stored, W);
      } else if (auto *I = dyn_cast<Instruction>(U)) {
        markAccess(*I, Address, W, Table);
      }
    }
  }
}

static void applyWish(Value &Subject, Wish W, Marks &Table) {
  if (auto *F = dyn_cast<Function>(&Subject)) {
    for (Instruction &I : instructions(*F))
      markAccess(I, nullptr, W, Table);
    return;
  }
  if (isa<AllocaInst, GlobalVariable>(Subject))
    setWish(Subject, W);
  markAccesses(Subject, W, Table);
}

static bool captureGlobalAnnotations(Module &M, Marks &Table) {
  GlobalVariable *List = M.getNamedGlobal("llvm.global.annotations");
  auto *Entries = List && List->hasInitializer()
                      ? dyn_cast<ConstantArray>(List->getInitializer())
                      : nullptr;
  if (!Entries)
    return false;
  SmallVector<Constant *> Kept;
  for (Value *Operand : Entries->operands()) {
    auto *Entry = cast<Constant>(Operand);
    Wish W = Entry->getNumOperands() >= 2 ? parseWish(Entry->getOperand(1))
                                          : Wish::None;
    if (W == Wish::None)
      Kept.push_back(Entry);
    else
      applyWish(*Entry->getOperand(0)->stripPointerCasts(), W, Table);
  }
  if (Kept.size() == Entries->getNumOperands())
    return false;
  if (Kept.empty())
    List->eraseFromParent();
  else
    List->replaceInitializer(ConstantArray::get(
        ArrayType::get(Kept[0]->getType(), Kept.size()), Kept));
  return true;
}

bool captureAnnotations(Module &M, Marks &Table) {
  bool Changed = captureGlobalAnnotations(M, Table);
  for (Function &F : M) {
    bool OnMember = F.getIntrinsicID() == Intrinsic::ptr_annotation;
    if (!OnMember && F.getIntrinsicID() != Intrinsic::var_annotation)
      continue;
    for (User *U : make_early_inc_range(F.users())) {
      auto *Call = cast<CallBase>(U);
      Wish W = parseWish(Call->getArgOperand(1));
      if (W == Wish::None)
        continue;
      Value *Address = Call->getArgOperand(0);
      applyWish(OnMember ? *Call : *Address->stripPointerCasts(), W, Table);
      if (OnMember)
        Call->replaceAllUsesWith(Address);
      Call->eraseFromParent();
      Changed = true;
    }
  }
  return Changed;
}

} // namespace sluice::splitting
