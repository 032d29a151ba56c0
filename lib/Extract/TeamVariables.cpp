// Each thread has its own variables. One set can stand for all if they differ
// only inside a construct: what a shared loop or a single thread writes must be
// dead when the team goes on. A new team for one loop then starts from copies
// of the scalars, reads the other variables where they are, and has fresh ones
// for those that only this loop uses.

#include "AddressFlow.h"
#include "Variables.h"
#include "sluice/Support/Reasons/Directive.def"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace sluice;

static const BasicBlock &blockOf(const User *U) {
  return *cast<Instruction>(U)->getParent();
}

static const Instruction *findWriter(TeamCode &Team, const Value &Variable) {
  auto WhoRuns = [&](const BasicBlock &BB) { return Team.runnerOf(BB).Who; };
  return AddressFlow(WhoRuns).findCulprit(Variable);
}

/// Whether one run of the loop could leave something in Slot for the next.
static bool outlivesRun(const AllocaInst &Slot, const MarkedCode &Loop) {
  df_iterator_default_set<const BasicBlock *> Ends;
  Ends.insert(Slot.getParent());
  bool IsInBothForms = false;
  for (const User *U : Slot.users())
    if (isa<LifetimeIntrinsic>(U))
      Ends.insert(&blockOf(U));
    else
      IsInBothForms |= is_contained(Loop.Blocks, &blockOf(U));
  // What the loop itself declares is there once for each form.
  const BasicBlock *After = Loop.After;
  return IsInBothForms &&
         is_contained(depth_first_ext(After, Ends), Loop.Before);
}

const MarkedCode *TeamCode::ownerOf(const AllocaInst &Slot) {
  const MarkedCode *Owner = nullptr;
  for (const User *U : Slot.users()) {
    Runner Of = runnerOf(blockOf(U));
    if (Of.Who == Runner::Nobody || isa<LifetimeIntrinsic>(U))
      continue;
    if (!Of.Loop || (Owner && Owner != Of.Loop))
      return nullptr;
    Owner = Of.Loop;
  }
  return Owner;
}

/// A store inside a construct whose value may matter to another thread or
/// iteration; or null.
static const Instruction *findLastingStore(TeamCode &Team,
                                           const AllocaInst &Slot) {
  bool IsReadByOthers = any_of(Slot.users(), [&](const User *U) {
    Runner::Kind Who = Team.runnerOf(blockOf(U)).Who;
    return isa<LoadInst>(U) && (Who == Runner::All || Who == Runner::Shares);
  });
  SmallPtrSet<const BasicBlock *, 8> Seen;
  for (const User *U : Slot.users()) {
    Runner Of = Team.runnerOf(blockOf(U));
    if (!isa<StoreInst>(U) || !Of.End || !Seen.insert(Of.End).second)
      continue;
    if ((IsReadByOthers && isLiveAt(Slot, Of.End)) ||
        (Of.Loop && (isLiveAt(Slot, Of.End) ||
                     isLiveAt(Slot, Of.Loop->Before->getSingleSuccessor()))))
      return cast<Instruction>(U);
  }
  return nullptr;
}

static const Instruction *findCulprit(TeamCode &Team, const AllocaInst &Slot) {
  const MarkedCode *Owner = Team.ownerOf(Slot);
  if (Owner && !outlivesRun(Slot, *Owner))
    return nullptr;
  if (isLocalScalar(Slot))
    return findLastingStore(Team, Slot);
  if (Owner)
    return Owner->Before->getTerminator();
  if (all_of(Slot.users(), [&](const User *U) {
        return isa<LifetimeIntrinsic>(U) ||
               Team.runnerOf(blockOf(U)).Who == Runner::One;
      }))
    return nullptr;
  return findWriter(Team, Slot);
}

Error TeamCode::checkVariables(Function &F) {
  auto Refuse = [](const Value &Variable, const Instruction &Culprit) {
    StringRef Name = Variable.getName().split('.').first;
    return refuse(
        Reason::TeamIsNeeded, Culprit.getDebugLoc(),
        {(Name.empty() ? "a private variable" : "'" + Name.str() + "'") +
         " may come to differ between the threads"},
        "declare it inside the loop or block that writes it, or "
        "share it and use a 'reduction' clause");
  };
  for (Argument &Parameter : F.args())
    if (Parameter.hasByValAttr())
      if (auto *Culprit = findWriter(*this, Parameter))
        return Refuse(Parameter, *Culprit);
  for (Instruction &I : instructions(F))
    if (auto *Slot = dyn_cast<AllocaInst>(&I))
      if (const Instruction *Culprit = findCulprit(*this, *Slot))
        return Refuse(*Slot, *Culprit);
  return Error::success();
}
