// A tail call is known by its place, because at -O1 none is marked yet.

#include "Plan/TailCalls.h"
#include "Analysis/Library.h"
#include "sluice/Support/Reasons/Split.def"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace sluice::splitting {

static bool mayBecomeJump(const CallInst &Call) {
  if (isa<IntrinsicInst>(Call) || Call.isInlineAsm() ||
      any_of(Call.args(), [&](const Use &U) {
        return !Call.isByValArgument(U.getOperandNo()) &&
               isa<AllocaInst>(getUnderlyingObject(U));
      }))
    return false;
  SmallPtrSet<const BasicBlock *, 4> Seen;
  for (const Instruction *I = Call.getNextNode();;) {
    if (isa<ReturnInst>(I))
      return true;
    if (I->isTerminator()) {
      const BasicBlock *Next = I->getParent()->getUniqueSuccessor();
      if (!Next || !Seen.insert(Next).second)
        return false;
      I = &Next->front();
    } else if (isa<PHINode, CastInst, ExtractValueInst, InsertValueInst,
                   LifetimeIntrinsic, AssumeInst, NoAliasScopeDeclInst>(I)) {
      I = I->getNextNode();
    } else {
      return false;
    }
  }
}

/// Whether a call through a pointer may lead to F by tail calls alone.
static bool followsIndirectCall(const Function &F) {
  SmallSetVector<const Function *, 8> Callers;
  Callers.insert(&F);
  for (unsigned I = 0; I < Callers.size(); ++I) {
    if (Callers[I]->hasAddressTaken())
      return true;
    for (const User *U : Callers[I]->users())
      if (auto *Call = dyn_cast<CallInst>(U); Call && mayBecomeJump(*Call))
        Callers.insert(Call->getFunction());
  }
  return false;
}

/// The call that closes a cycle of tail calls through F, or null.
static CallInst *closingCall(Function &F) {
  SmallSetVector<Function *, 8> Reached;
  Reached.insert(&F);
  for (unsigned I = 0; I < Reached.size(); ++I)
    for (Instruction &Each : instructions(*Reached[I])) {
      auto *Call = dyn_cast<CallInst>(&Each);
      if (!Call || !mayBecomeJump(*Call))
        continue;
      Function *Callee = Call->getCalledFunction();
      if (Callee ? Callee == &F : followsIndirectCall(F))
        return Call;
      if (Callee)
        Reached.insert(Callee);
    }
  return nullptr;
}

/// Those that are given the hidden variable of P's scope.
static SetVector<Function *> functionsGivenBlock(const Plan &P) {
  SetVector<Function *> Given;
  auto Add = [&](User *U) {
    Function *F = cast<Instruction>(U)->getFunction();
    if (F != P.SoleScope && canTakeMore(*F))
      Given.insert(F);
  };
  for (Value *V : make_first_range(P.Subject->Pointers))
    if (isa<Instruction>(V))
      Add(cast<User>(V));
  for (unsigned I = 0; I < Given.size(); ++I)
    for_each(Given[I]->users(), Add);
  return Given;
}

std::optional<Fault> checkTailCalls(const Plan &P) {
  const Object &O = *P.Subject;
  SetVector<Function *> Changed;
  if (P.SoleScope)
    Changed = functionsGivenBlock(P);
  for (Value *V : make_first_range(O.Pointers)) {
    if (P.Where == Placement::InPlace && !P.Used.contains(V))
      continue;
    if (auto *Parameter = dyn_cast<Argument>(V);
        Parameter && !O.RelayedTo.contains(V))
      Changed.insert(Parameter->getParent());
    else if (auto *Call = dyn_cast<CallBase>(V); Call && !O.rootAt(V))
      Changed.insert(Call->getCalledFunction());
  }
  for (Function *F : Changed)
    if (CallInst *Call = closingCall(*F))
      return Fault{Reason::InTailCycle, Call};
  return std::nullopt;
}

} // namespace sluice::splitting
