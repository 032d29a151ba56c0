// The calls that frame a region. They only name and pace the work: no result
// depends on where they are.

#include "Regions.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace sluice;

CallInst *sluice::bracketRegion(const MarkedCode &Region,
                                GlobalVariable &Descriptor) {
  auto CallBefore = [&](Instruction *I, RuntimeFunction Which) {
    IRBuilder<> B(I);
    B.SetCurrentDebugLocation(Region.Where);
    return callRuntime(B, Which, &Descriptor);
  };
  MapVector<BasicBlock *, SmallSetVector<BasicBlock *, 2>> Exits;
  for (BasicBlock *BB : Region.Blocks) {
    if (isa<ReturnInst, ResumeInst>(BB->getTerminator()) &&
        !BB->getTerminatingMustTailCall())
      CallBefore(BB->getTerminator(), RuntimeFunction::RegionEnd);
    for (BasicBlock *Next : successors(BB))
      if (!Region.Blocks.contains(Next) &&
          !isa<IndirectBrInst, CallBrInst>(BB->getTerminator()))
        Exits[Next].insert(BB);
  }
  for (auto &[Next, From] : Exits)
    if (BasicBlock *Edge =
            SplitBlockPredecessors(Next, From.getArrayRef(), ".leave"))
      CallBefore(Edge->getTerminator(), RuntimeFunction::RegionEnd);
  return CallBefore(Region.Before->getTerminator(),
                    RuntimeFunction::RegionBegin);
}

/// Whether BB calls a function of the user's that another file defines.
static bool callsOtherFile(const BasicBlock &BB,
                           const TargetLibraryInfo &Library) {
  return any_of(BB, [&](const Instruction &I) {
    auto *Call = dyn_cast<CallBase>(&I);
    const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
    LibFunc Known;
    return Callee && Callee->isDeclaration() && !Callee->isIntrinsic() &&
           !runtimeCallee(I) && !Library.getLibFunc(*Callee, Known);
  });
}

/// Within says whether a loop with this header is part of the region.
static bool markLoops(Function &F, function_ref<bool(BasicBlock *)> Within,
                      function_ref<bool(const BasicBlock &)> Launches) {
  DominatorTree DT(F);
  LoopInfo Loops(DT);
  bool Found = false;
  for (Loop *L : Loops.getLoopsInPreorder()) {
    if (!Within(L->getHeader()) ||
        (L->getParentLoop() && Within(L->getParentLoop()->getHeader())))
      continue;
    Loop *Common = nullptr;
    for (BasicBlock *BB : L->blocks())
      if (Launches(*BB))
        for (Common = Common ? Common : Loops.getLoopFor(BB);
             !Common->contains(BB);)
          Common = Common->getParentLoop();
    if (!Common || Common->getHeader()->isEHPad())
      continue;
    Found = true;
    IRBuilder<> B(&*Common->getHeader()->getFirstInsertionPt());
    if (runtimeCallee(*B.GetInsertPoint()) != RuntimeFunction::Step)
      callRuntime(B, RuntimeFunction::Step);
  }
  return Found;
}

void sluice::markSteps(const MarkedCode &Region, const Launchers &Launches) {
  auto InRegion = [&](BasicBlock *BB) { return Region.Blocks.contains(BB); };
  auto Launch = [&](const BasicBlock &BB) { return Launches.contains(BB); };
  TargetLibraryInfoImpl Library(Region.parent().getParent()->getTargetTriple());
  auto MayLaunch = [&](const BasicBlock &BB) {
    return callsOtherFile(BB, TargetLibraryInfo(Library));
  };
  if (markLoops(Region.parent(), InRegion, Launch) ||
      markLoops(Region.parent(), InRegion, MayLaunch))
    return;

  // The time loop may be in a function that the region calls.
  SmallSetVector<Function *, 8> Callees;
  auto AddCallees = [&](BasicBlock &BB) {
    for (Instruction &I : BB)
      if (Launches.contains(I) && !runtimeCallee(I))
        Callees.insert(cast<CallBase>(I).getCalledFunction());
  };
  for (BasicBlock *BB : Region.Blocks)
    AddCallees(*BB);
  for (unsigned I = 0; I < Callees.size(); ++I)
    if (!markLoops(*Callees[I], [](BasicBlock *) { return true; }, Launch))
      for_each(*Callees[I], AddCallees);
}
