// A guess is a call in the copy, where the source gets the value:
//
//   r = g->radius;        r = g->radius; sluice.guess(r == 2);
//   use(r);          ->   use(2);
//
// The copy equals the source as long as every guess that it reaches holds.
// Until the stub has checked it, the call counts as an effect. So the stub
// cannot call the nest empty, nor read what follows the call, on the strength
// of a guess.

#include "Guesses.h"
#include "Stub.h"
#include "sluice/Support/FortranWords.h"
#include "sluice/Support/Reasons/Fortran.def"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace sluice;

unsigned Variant::choose(unsigned Count) {
  if (Asked == Questions.size())
    Questions.push_back({0, Count});
  return std::min(Questions[Asked++].Answer, Count - 1);
}

bool Variant::advance() {
  Questions.truncate(std::exchange(Asked, 0));
  while (!Questions.empty() &&
         ++Questions.back().Answer >= Questions.back().Count)
    Questions.pop_back();
  HasShortLoops = false;
  return !Questions.empty();
}

void sluice::emitGuess(PreparedNest &Nest, IRBuilderBase &B, Value *Actual,
                       Constant *Guessed, StringRef Otherwise) {
  CallInst *Guess =
      B.CreateCall(Nest.Body->getParent()->getOrInsertFunction(
                       GuessFunction, B.getVoidTy(), B.getInt1Ty()),
                   B.CreateICmpEQ(Actual, Guessed));
  Guess->setDoesNotThrow();
  Guess->setOnlyAccessesInaccessibleMemory();
  Nest.WhyMissed = Otherwise;
}

static void missUnless(IRBuilderBase &B, Value *Condition) {
  Function *Code = B.GetInsertBlock()->getParent();
  auto *Next = BasicBlock::Create(B.getContext(), "", Code);
  IRBuilder<> Missed(BasicBlock::Create(B.getContext(), "", Code));
  Missed.CreateCall(
      Code->getParent()->getOrInsertFunction(MissFunction, B.getVoidTy()));
  Missed.CreateRet(Constant::getNullValue(Code->getReturnType()));
  B.CreateCondBr(B.CreateFreeze(Condition), Next, Missed.GetInsertBlock())
      ->setMetadata(GuardMetadata, MDNode::get(B.getContext(), {}));
  B.SetInsertPoint(Next);
}

void sluice::checkGuesses(const PreparedNest &Nest, Stub &Host) {
  SmallPtrSet<Value *, 4> Checked = {Host.B.getTrue()};
  // A guess that comes first may be what makes a later one safe to read.
  for (BasicBlock *BB : ReversePostOrderTraversal<Function *>(Nest.Body.get()))
    for (Instruction &I : make_early_inc_range(*BB)) {
      if (!isCallTo(I, GuessFunction) || !Host.isInvariant(I.getOperand(0)))
        continue;
      Host.guardSourcesOf(I.getOperand(0));
      Value *Holds = Host.hoist(I.getOperand(0));
      if (Checked.insert(Holds).second)
        missUnless(Host.B, Holds);
      I.eraseFromParent();
    }
  if (Function *Guess = Nest.Body->getParent()->getFunction(GuessFunction);
      Guess && Guess->use_empty())
    Guess->eraseFromParent();
}

Error sluice::refuseOpenGuesses(const PreparedNest &Nest) {
  for (Instruction &I : instructions(*Nest.Body))
    if (isCallTo(I, GuessFunction)) {
      auto *Test = dyn_cast<ICmpInst>(I.getOperand(0));
      if (isInFortran(Nest.Code->Where) &&
          !(Test && isa<Function>(Test->getOperand(1))))
        return refuse(Reason::ChangingArray, Nest.placeOf(I));
      return refuseCallThrough(Nest, I, Test ? Test->getOperand(0) : &I);
    }
  return Error::success();
}
