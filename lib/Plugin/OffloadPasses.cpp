// Runs capture at the start of a pipeline, and lowering before the vectorisers.

#include "OffloadPasses.h"
#include "CommandLine.h"
#include "PagePasses.h"
#include "Targets.h"
#include "sluice/Extract/Traps.h"
#include "sluice/Offload/Offload.h"
#include "sluice/Target/SYCL/Target.h"
#include "llvm/Analysis/GlobalsModRef.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;
using namespace sluice;

/// Vector libraries are the same for all functions. Null if M defines none.
static const TargetLibraryInfo *libraryOf(Module &M,
                                          ModuleAnalysisManager &Analyses) {
  for (Function &F : M.getFunctionDefs())
    return &Analyses.getResult<FunctionAnalysisManagerModuleProxy>(M)
                .getManager()
                .getResult<TargetLibraryAnalysis>(F);
  return nullptr;
}

namespace {
/// Settle is for where no more inlining follows.
enum Step : unsigned {
  Capture = 1,
  Defer = 2,
  Generate = 4,
  Settle = 8,
  Resume = 16
};

struct OffloadPass : PassInfoMixin<OffloadPass> {
  explicit OffloadPass(unsigned Steps, std::shared_ptr<LinkTimeWork> Later = {})
      : Steps(Steps), Later(std::move(Later)) {}
  static bool isRequired() { return true; }
  static StringRef name() { return OffloadPassName; }

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &Analyses) {
    if (!(Steps & Capture) && !hasCapturedCode(M))
      return PreservedAnalyses::all();
    std::optional<Options> Opts = optionsFor(M);
    if (!Opts)
      return PreservedAnalyses::all();
    bool Changed = Steps & Capture &&
                   captureOffload(M, *Opts, libraryOf(M, Analyses), nullptr,
                                  Later ? *Later : LinkTimeWork::None);
    if (Changed)
      storeOptions(M, commandLineOptions());
    // It erases functions, which must not leave their analyses behind.
    if (Steps & Resume && captureAtLink(M, *Opts, libraryOf(M, Analyses))) {
      Analyses.getResult<FunctionAnalysisManagerModuleProxy>(M)
          .getManager()
          .clear();
      Changed = true;
    }
    if (hasCapturedCode(M)) {
      // Deferring makes kernels of host statements, so it comes first.
      Changed |=
          Steps & Defer && deferLaunches(M, *Opts, libraryOf(M, Analyses));
      Changed |= Steps & Generate &&
                 generateCode(M, *Opts, chosenTargets(*Opts), !(Steps & Defer));
      Changed |= Steps & Defer && buildSYCLLibrary(M, *Opts);
      Changed |= Steps & Settle && settleFusing(M);
      Changed |= Steps & Defer && skipIdleCalls(M, *Opts);
      Changed |= Steps & Settle && nameLines(M);
    }
    if (!Changed)
      return PreservedAnalyses::all();
    // The runtime now has the addresses of globals that nothing else had.
    return PreservedAnalyses::none().abandon<GlobalsAA>();
  }

  unsigned Steps;
  /// Known only once the whole pass pipeline has been built.
  std::shared_ptr<LinkTimeWork> Later;
};

struct WatchPass : PassInfoMixin<WatchPass> {
  static StringRef name() { return "sluice-drop-watches"; }

  PreservedAnalyses run(Function &F, FunctionAnalysisManager &) {
    return hasCapturedCode(*F.getParent()) && dropNeedlessWatches(F)
               ? PreservedAnalyses::allInSet<CFGAnalyses>()
               : PreservedAnalyses::all();
  }
};

struct StreamPrinter : PassInfoMixin<StreamPrinter> {
  static bool isRequired() { return true; }
  static StringRef name() { return "print<sluice-streams>"; }

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &Analyses) {
    if (std::optional<Options> Opts = optionsFor(M))
      captureOffload(*CloneModule(M), *Opts, libraryOf(M, Analyses), &errs());
    return PreservedAnalyses::all();
  }
};

struct SchedulePrinter : PassInfoMixin<SchedulePrinter> {
  static bool isRequired() { return true; }
  static StringRef name() { return "print<sluice-schedule>"; }

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &Analyses) {
    if (std::optional<Options> Opts = optionsFor(M)) {
      std::unique_ptr<Module> Copy = CloneModule(M);
      captureOffload(*Copy, *Opts, libraryOf(M, Analyses));
      listSchedules(*Copy, *Opts, chosenTargets(*Opts), errs());
    }
    return PreservedAnalyses::all();
  }
};
} // namespace

void sluice::registerOffloadPasses(PassBuilder &PB) {
  PB.registerPipelineParsingCallback(
      [](StringRef Name, ModulePassManager &Passes,
         ArrayRef<PassBuilder::PipelineElement>) {
        if (Name == OffloadPass::name())
          addWithPages(Passes, OffloadPass(Capture | Defer | Generate));
        else if (Name == StreamPrinter::name())
          Passes.addPass(StreamPrinter());
        else if (Name == SchedulePrinter::name())
          Passes.addPass(SchedulePrinter());
        else
          return false;
        return true;
      });
  auto Later = std::make_shared<LinkTimeWork>();
  PB.registerPipelineStartEPCallback(
      [=](ModulePassManager &Passes, OptimizationLevel) {
        Passes.addPass(OffloadPass(Capture, Later));
      });
  PB.registerPeepholeEPCallback(
      [](FunctionPassManager &Passes, OptimizationLevel) {
        Passes.addPass(WatchPass());
      });
  // A full link sees callees in other files, so deferring waits for it. Code is
  // generated before, so that a link without the plugin still has it.
  PB.registerOptimizerEarlyEPCallback([=](ModulePassManager &Passes,
                                          OptimizationLevel,
                                          ThinOrFullLTOPhase Phase) {
    unsigned Steps = Generate;
    // A fat object comes here twice: for its bitcode, and for its own code.
    if (Phase == ThinOrFullLTOPhase::FullLTOPreLink)
      *Later = LinkTimeWork::Full;
    else if (Phase != ThinOrFullLTOPhase::None || *Later != LinkTimeWork::None)
      *Later = LinkTimeWork::Inlining;
    if (*Later != LinkTimeWork::Full)
      Steps |=
          Phase == ThinOrFullLTOPhase::ThinLTOPreLink ? Defer : Defer | Settle;
    Passes.addPass(OffloadPass(Steps));
  });
  PB.registerFullLinkTimeOptimizationEarlyEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel) {
        Passes.addPass(OffloadPass(Resume | Defer | Generate));
      });
  PB.registerFullLinkTimeOptimizationLastEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel) {
        Passes.addPass(OffloadPass(Settle));
      });
}
