// A load moves only if the first iteration makes it under conditions that do
// not change, and the types say that nothing in the nest writes there.

#include "GuardedLoads.h"
#include "HostLoops.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/TypeBasedAliasAnalysis.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"

using namespace llvm;
using namespace sluice;

using Conditions = SmallVector<std::pair<Value *, bool>, 4>;

static bool makeInvariant(Value *V, const Loop &Nest) {
  bool HasChanged = false;
  return Nest.makeLoopInvariant(V, HasChanged);
}

/// What each test must give for the nest to reach BB at once, the last first.
static std::optional<Conditions> conditionsOf(BasicBlock *BB, const Loop &Nest,
                                              const LoopInfo &Loops) {
  Conditions Found;
  while (isGuaranteedToTransferExecutionToSuccessor(BB)) {
    if (BB == Nest.getHeader())
      return Found;
    BasicBlock *Before = Loops.isLoopHeader(BB)
                             ? Loops.getLoopFor(BB)->getLoopPreheader()
                             : BB->getSinglePredecessor();
    auto *Branch =
        Before ? dyn_cast<BranchInst>(Before->getTerminator()) : nullptr;
    if (!Branch || (Branch->isConditional() &&
                    !makeInvariant(Branch->getCondition(), Nest)))
      break;
    if (Branch->isConditional())
      Found.push_back({Branch->getCondition(), Branch->getSuccessor(0) == BB});
    BB = Before;
  }
  return std::nullopt;
}

static void hoist(LoadInst &Load, const Conditions &Tests,
                  Instruction *Before) {
  IRBuilder<> B(&Load.getFunction()->getEntryBlock().front());
  AllocaInst *Spare = B.CreateAlloca(Load.getType(), nullptr, "sluice.spare");
  Spare->setAlignment(std::max(Spare->getAlign(), Load.getAlign()));
  B.SetInsertPoint(Before);
  B.CreateStore(Constant::getNullValue(Load.getType()), Spare);
  Value *Address = Load.getPointerOperand();
  for (auto [Test, Outcome] : Tests)
    Address = B.CreateSelect(Test, Outcome ? Address : Spare,
                             Outcome ? Spare : Address);
  Load.setOperand(LoadInst::getPointerOperandIndex(), Address);
  Load.dropUnknownNonDebugMetadata();
  Load.moveBefore(Before->getIterator());
}

static void hoistFrom(Loop &Nest, const LoopInfo &Loops,
                      const TargetLibraryInfo &Library) {
  constexpr size_t MaxWrites = 64;
  SmallVector<LoadInst *> Loads;
  SmallVector<Instruction *> Writes;
  for (BasicBlock *BB : Nest.blocks())
    for (Instruction &I : *BB)
      if (I.mayWriteToMemory())
        Writes.push_back(&I);
      else if (auto *Load = dyn_cast<LoadInst>(&I);
               Load && Load->isSimple() && Load->getType()->isIntOrPtrTy() &&
               !Load->getPointerAddressSpace())
        Loads.push_back(Load);
  if (Writes.size() > MaxWrites)
    return;
  TypeBasedAAResult ByType(/*UsingTypeSanitizer=*/false);
  AAResults Aliases(Library);
  Aliases.addAAResult(ByType);
  for (LoadInst *Load : Loads) {
    if (any_of(Writes,
               [&](Instruction *Write) {
                 return isModSet(
                     Aliases.getModRefInfo(Write, MemoryLocation::get(Load)));
               }) ||
        !makeInvariant(Load->getPointerOperand(), Nest))
      continue;
    if (std::optional<Conditions> Tests =
            conditionsOf(Load->getParent(), Nest, Loops))
      hoist(*Load, *Tests, Nest.getLoopPreheader()->getTerminator());
  }
}

void sluice::hoistGuardedLoads(Function &F, const TargetLibraryInfo &Library,
                               function_ref<bool(BasicBlock &)> Wanted) {
  DominatorTree DT(F);
  LoopInfo Loops(DT);
  for (Loop *L : Loops.getLoopsInPreorder())
    ensurePreheader(*L, Loops, DT);
  for (Loop *L : Loops.getLoopsInPreorder())
    if (!L->isInnermost() && L->getLoopPreheader() && Wanted(*L->getHeader()))
      hoistFrom(*L, Loops, Library);
}
