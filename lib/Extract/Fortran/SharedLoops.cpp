// Gives a lone `!$omp do` the two forms that clang's front end gives an
// `omp for`: one for its team, and one for a single thread. From there on it is
// treated as in C (sluice/Extract/Teams.h).

#include "Teams.h"
#include "llvm/IR/DebugProgramInstruction.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;
using namespace sluice::fortran;

using BlockSet = SmallPtrSet<const BasicBlock *, 32>;

static bool isUsedOnlyIn(const BlockSet &Inside, const Instruction &I) {
  return all_of(I.users(), [&](const User *U) {
    return Inside.contains(cast<Instruction>(U)->getParent());
  });
}

bool sluice::fortran::isSharedLoop(ArrayRef<BasicBlock *> Blocks,
                                   const Instruction &End) {
  BlockSet Inside(from_range, Blocks);
  auto IsInside = [&](const BasicBlock *BB) { return Inside.contains(BB); };
  auto IsClosed = [&](BasicBlock *BB) {
    return !isa<ReturnInst>(BB->getTerminator()) && !BB->hasAddressTaken() &&
           (BB == Blocks.front() || all_of(predecessors(BB), IsInside)) &&
           (BB == End.getParent() || all_of(successors(BB), IsInside)) &&
           all_of(*BB, [&](Instruction &I) { return isUsedOnlyIn(Inside, I); });
  };
  return any_of(Blocks,
                [](BasicBlock *BB) { return any_of(*BB, startsSharing); }) &&
         IsInside(End.getParent()) && all_of(Blocks, IsClosed);
}

/// The variables that keep nothing from one run of the nest to the next: those
/// of its clauses and blocks, and flang's own.
static SmallVector<AllocaInst *> findOwn(ArrayRef<BasicBlock *> Blocks) {
  BlockSet Inside(from_range, Blocks);
  SmallPtrSet<Value *, 8> Declared;
  for (BasicBlock *BB : Blocks)
    for (Instruction &I : *BB)
      for (DbgVariableRecord &Record : filterDbgVars(I.getDbgRecordRange()))
        if (Record.isDbgDeclare())
          Declared.insert(Record.getVariableLocationOp(0));
  SmallVector<AllocaInst *> Own;
  for (Instruction &I : Blocks.front()->getParent()->getEntryBlock())
    if (auto *Slot = dyn_cast<AllocaInst>(&I);
        Slot && !Slot->use_empty() && isUsedOnlyIn(Inside, I) &&
        (Declared.contains(Slot) || !(I.getName().contains(".addr") ||
                                      I.getName().starts_with("omp.private"))))
      Own.push_back(Slot);
  return Own;
}

OpenMPForm sluice::fortran::splitForms(ArrayRef<BasicBlock *> Blocks,
                                       Instruction &End) {
  ValueToValueMapTy Map;
  SmallVector<AllocaInst *> Own = findOwn(Blocks);
  for (AllocaInst *Slot : Own)
    Map[Slot] = IRBuilder<>(Slot).Insert(Slot->clone(), Slot->getName());
  SmallVector<BasicBlock *> Copies;
  SmallVector<CallBase *> Calls;
  for (BasicBlock *BB : Blocks) {
    Map[BB] =
        Copies.emplace_back(CloneBasicBlock(BB, Map, "", BB->getParent()));
    for (Instruction &I : *BB)
      if (auto *Call = dyn_cast<CallBase>(&I))
        Calls.push_back(Call);
  }
  remapInstructionsInBlocks(Copies, Map);
  OpenMPForm Form = {Copies.front(), cast<Instruction>(Map[&End])};
  Map.clear();

  serialise(Calls);
  IRBuilder<> B(&*Blocks.front()->getFirstInsertionPt());
  for (AllocaInst *Slot : Own)
    if (Slot->isStaticAlloca())
      B.CreateLifetimeStart(Slot);
  return Form;
}
