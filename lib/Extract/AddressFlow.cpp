#include "AddressFlow.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace sluice;

static constexpr unsigned MaxIndirections = 6;

bool AddressFlow::noteHolder(const Value *Address, unsigned Depth,
                             bool CalledInside) {
  const Value *Holder = getUnderlyingObject(Address);
  if (!isa<AllocaInst>(Holder) || Depth > MaxIndirections)
    return false;
  Items.insert({Holder, Depth, CalledInside});
  return true;
}

void AddressFlow::passResults(Frame Of) {
  for (auto [Call, CalledInside] : Calls[Of])
    for (unsigned Depth : Results[Of])
      Items.insert({Call, Depth, CalledInside});
}

bool AddressFlow::followCall(const Use &U, unsigned Depth, bool CalledInside,
                             bool IsInside) {
  auto &Call = *cast<CallBase>(U.getUser());
  if (auto *Copy = dyn_cast<MemTransferInst>(&Call);
      Copy && &U == &Copy->getRawSourceUse())
    return !Depth || noteHolder(Copy->getRawDest(), Depth, CalledInside);
  if (isa<MemIntrinsic>(Call))
    return Depth || !IsInside;
  const Function *Callee = visibleCallee(Call);
  // Outside the constructs that is a clock or libm, which keeps no address.
  if (!Callee || U.getOperandNo() >= Callee->arg_size())
    return !Callee && !IsInside;
  if (Depth || !Call.isByValArgument(U.getOperandNo()))
    Items.insert({Callee->getArg(U.getOperandNo()), Depth, IsInside});
  Calls[{Callee, IsInside}].push_back({&Call, CalledInside});
  passResults({Callee, IsInside});
  return true;
}

bool AddressFlow::follow(const Use &U, unsigned Depth, bool CalledInside) {
  auto &I = *cast<Instruction>(U.getUser());
  Runner::Kind Who = WhoRuns(*I.getParent());
  bool IsInside = CalledInside || Who != Runner::All;
  if (Who == Runner::Nobody || isa<ICmpInst, LifetimeIntrinsic>(I))
    return true;
  if (isa<GetElementPtrInst, PHINode, SelectInst>(I)) {
    Items.insert({&I, Depth, CalledInside});
    return true;
  }
  if (isa<LoadInst>(I)) {
    if (Depth && I.getType()->isPointerTy())
      Items.insert({&I, Depth - 1, CalledInside});
    return !Depth || !I.getType()->isAggregateType();
  }
  if (auto *Store = dyn_cast<StoreInst>(&I))
    return U.getOperandNo() == StoreInst::getPointerOperandIndex()
               ? Depth || !IsInside
               : noteHolder(Store->getPointerOperand(), Depth + 1,
                            CalledInside);
  if (isa<ReturnInst>(I)) {
    Results[{I.getFunction(), CalledInside}].insert(Depth);
    passResults({I.getFunction(), CalledInside});
    return true;
  }
  return isa<CallBase>(I) && followCall(U, Depth, CalledInside, IsInside);
}

const Instruction *AddressFlow::findCulprit(const Value &Variable) {
  Items.insert({&Variable, 0, false});
  return followAll();
}

const Instruction *AddressFlow::findCulprit(const Use &Address) {
  return follow(Address, 0, false) ? followAll()
                                   : cast<Instruction>(Address.getUser());
}

const Instruction *AddressFlow::followAll() {
  for (unsigned Index = 0; Index < Items.size(); ++Index) {
    auto [Pointer, Depth, CalledInside] = Items[Index];
    for (const Use &U : Pointer->uses())
      if (!follow(U, Depth, CalledInside))
        return cast<Instruction>(U.getUser());
  }
  return nullptr;
}
