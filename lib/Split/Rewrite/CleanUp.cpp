// The simplification pipeline has already run when the splitter does, so the
// functions that it changed go through the relevant part of it again.

#include "sluice/Split/Split.h"
#include "llvm/Analysis/GlobalsModRef.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/IPO/ArgumentPromotion.h"
#include "llvm/Transforms/IPO/DeadArgumentElimination.h"
#include "llvm/Transforms/IPO/FunctionAttrs.h"
#include "llvm/Transforms/InstCombine/InstCombine.h"
#include "llvm/Transforms/Scalar/ADCE.h"
#include "llvm/Transforms/Scalar/DeadStoreElimination.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/GVN.h"
#include "llvm/Transforms/Scalar/IndVarSimplify.h"
#include "llvm/Transforms/Scalar/LICM.h"
#include "llvm/Transforms/Scalar/LoopIdiomRecognize.h"
#include "llvm/Transforms/Scalar/LoopPassManager.h"
#include "llvm/Transforms/Scalar/MemCpyOptimizer.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"

using namespace llvm;

/// Survives the changes of signature that replace a function.
static constexpr StringLiteral Selected = "sluice-split-clean-up";

static void runOnSelected(Module &M, ModuleAnalysisManager &MAM,
                          FunctionPassManager Passes) {
  auto &FAM = MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
  for (Function &F : M)
    if (F.hasFnAttribute(Selected))
      Passes.run(F, FAM);
  MAM.invalidate(M, PreservedAnalyses::none());
}

static FunctionPassManager tidyPasses() {
  FunctionPassManager Passes;
  Passes.addPass(SROAPass(SROAOptions::ModifyCFG));
  Passes.addPass(EarlyCSEPass());
  Passes.addPass(ADCEPass());
  Passes.addPass(InstCombinePass());
  return Passes;
}

/// Members that a callee only reads are passed by value from here on.
static ModulePassManager callPasses() {
  CGSCCPassManager BottomUp;
  BottomUp.addPass(PostOrderFunctionAttrsPass());
  BottomUp.addPass(ArgumentPromotionPass());
  ModulePassManager Passes;
  Passes.addPass(DeadArgumentEliminationPass());
  Passes.addPass(createModuleToPostOrderCGSCCPassAdaptor(std::move(BottomUp)));
  return Passes;
}

static FunctionPassManager loopPasses() {
  FunctionPassManager Passes;
  Passes.addPass(MemCpyOptPass());
  Passes.addPass(SROAPass(SROAOptions::ModifyCFG));
  Passes.addPass(SimplifyCFGPass());
  Passes.addPass(createFunctionToLoopPassAdaptor(LICMPass(LICMOptions()),
                                                 /*UseMemorySSA=*/true));
  LoopPassManager Loops;
  Loops.addPass(IndVarSimplifyPass());
  Loops.addPass(LoopIdiomRecognizePass());
  Passes.addPass(createFunctionToLoopPassAdaptor(std::move(Loops)));
  Passes.addPass(GVNPass());
  Passes.addPass(DSEPass());
  Passes.addPass(InstCombinePass());
  Passes.addPass(SimplifyCFGPass());
  return Passes;
}

void sluice::cleanUpAfterSplit(Module &M, ModuleAnalysisManager &MAM,
                               ArrayRef<Function *> Changed,
                               ThinOrFullLTOPhase Phase) {
  bool HasCalls = false;
  for (Function *F : Changed) {
    F->addFnAttr(Selected);
    HasCalls |= !F->use_empty();
  }
  runOnSelected(M, MAM, tidyPasses());
  // A full link has the others still to come.
  if (Phase != ThinOrFullLTOPhase::FullLTOPostLink) {
    if (HasCalls)
      callPasses().run(M, MAM);
    MAM.getResult<GlobalsAA>(M);
    runOnSelected(M, MAM, loopPasses());
  }
  for (Function &F : M)
    F.removeFnAttr(Selected);
}
