// Keeps launches from changing which values the optimiser finds constant.

#include "ConstantPasses.h"
#include "sluice/Extract/Constants.h"
#include "llvm/Passes/PassBuilder.h"

using namespace llvm;
using namespace sluice;

namespace {
struct ConstantPass : PassInfoMixin<ConstantPass> {
  explicit ConstantPass(bool (*Step)(Module &)) : Step(Step) {}
  static StringRef name() { return "sluice-constants"; }

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    return Step(M) ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }

  bool (*Step)(Module &);
};
} // namespace

void sluice::registerEarlyConstantPasses(PassBuilder &PB) {
  PB.registerFullLinkTimeOptimizationEarlyEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel Level) {
        if (Level != OptimizationLevel::O0)
          Passes.addPass(ConstantPass(unwatchHiddenGlobals));
        Passes.addPass(ConstantPass(resumeAtLink));
      });
}

void sluice::registerLateConstantPasses(PassBuilder &PB) {
  PB.registerPipelineStartEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel Level) {
        if (Level != OptimizationLevel::O0)
          Passes.addPass(ConstantPass(unwatchHiddenGlobals));
      });
  PB.registerOptimizerEarlyEPCallback([](ModulePassManager &Passes,
                                         OptimizationLevel,
                                         ThinOrFullLTOPhase Phase) {
    if (Phase == ThinOrFullLTOPhase::FullLTOPreLink)
      Passes.addPass(ConstantPass(postponeToLink));
  });
}
