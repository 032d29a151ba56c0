// In a default pipeline the splitter captures at the start and splits just
// before the vectorisers. With full LTO it does so twice: what stays in one
// file is split by the compile, and the rest by the link.

#include "SplitPasses.h"
#include "CommandLine.h"
#include "PagePasses.h"
#include "sluice/Split/ScalarCopies.h"
#include "sluice/Split/Split.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;
using namespace sluice;

namespace {
/// Runs Action unless the splitter is turned off. Action invalidates whatever
/// analyses it makes stale.
struct SplitStep : PassInfoMixin<SplitStep> {
  using Body =
      std::function<void(Module &, ModuleAnalysisManager &, SplitSettings)>;
  explicit SplitStep(Body Action) : Action(std::move(Action)) {}

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &MAM) {
    std::optional<Options> Given = optionsFor(M);
    if (Given && Given->Split != SplitMode::Off)
      Action(M, MAM,
             {Given->Split == SplitMode::ByType, /*AssumeMemberBounds=*/false,
              Given->ForceSplit});
    return PreservedAnalyses::all();
  }
  static StringRef name() { return "sluice-split"; }

  Body Action;
};
} // namespace

static void capture(Module &M, ModuleAnalysisManager &MAM,
                    TrustedSubscripts Trusted) {
  if (captureForSplit(M, Trusted))
    MAM.invalidate(M, PreservedAnalyses::none());
}

static void captureAndSplit(Module &M, ModuleAnalysisManager &MAM,
                            const SplitSettings &Settings, raw_ostream *Log) {
  capture(M, MAM,
          Settings.AssumeMemberBounds ? TrustedSubscripts::All
                                      : TrustedSubscripts::None);
  splitStructs(M, MAM, Settings, Log);
  dropSplitCapture(M);
}

/// Later plans depend on earlier rewrites, so this splits a copy of M.
static void printPlans(Module &M, ModuleAnalysisManager &MAM,
                       const SplitSettings &Settings) {
  std::unique_ptr<Module> Copy = CloneModule(M);
  captureAndSplit(*Copy, MAM, Settings, &errs());
  MAM.clear(*Copy, Copy->getName());
}

static std::optional<SplitSettings> parseParameters(StringRef Text) {
  SplitSettings Settings;
  if (!Text.empty() && !(Text.consume_front("<") && Text.consume_back(">")))
    return std::nullopt;
  for (StringRef Name : split(Text, ';')) {
    if (Name == "by-type")
      Settings.ByType = true;
    else if (Name == "assume-member-bounds")
      Settings.AssumeMemberBounds = true;
    else if (!Name.empty()) {
      errs() << "'" << Name << "' is not a parameter of sluice-split; use "
             << "by-type or assume-member-bounds, separated by ';'\n";
      return std::nullopt;
    }
  }
  return Settings;
}

static bool parsePass(StringRef Name, ModulePassManager &Passes,
                      ArrayRef<PassBuilder::PipelineElement>) {
  bool Prints = Name.starts_with("print<sluice-split") && Name.ends_with(">");
  if (Prints)
    Name = Name.drop_front(StringRef("print<").size()).drop_back();
  std::optional<SplitSettings> Asked;
  if (!Name.consume_front("sluice-split") || !(Asked = parseParameters(Name)))
    return false;
  addWithPages(Passes, SplitStep([=](Module &M, ModuleAnalysisManager &MAM,
                                     SplitSettings Settings) {
                 Settings.ByType |= Asked->ByType;
                 Settings.AssumeMemberBounds = Asked->AssumeMemberBounds;
                 if (Prints)
                   printPlans(M, MAM, Settings);
                 else
                   captureAndSplit(M, MAM, Settings, nullptr);
               }));
  return true;
}

static SplitStep lowering(ThinOrFullLTOPhase Phase,
                          const std::shared_ptr<ScalarTrial> &Trial) {
  return SplitStep(
      [=](Module &M, ModuleAnalysisManager &MAM, SplitSettings Settings) {
        Settings.Phase = Phase;
        Settings.LinkFollows = Phase == ThinOrFullLTOPhase::FullLTOPreLink;
        SmallVector<Function *> Changed = splitStructs(M, MAM, Settings);
        if (Trial->end(Changed))
          MAM.invalidate(M, PreservedAnalyses::none());
        if (!Changed.empty())
          cleanUpAfterSplit(M, MAM, Changed, Phase);
        if (Settings.LinkFollows)
          makeScalarCopies(M, MAM);
        else
          dropSplitCapture(M);
      });
}

namespace {
/// The linker cannot see our options, so they travel in the module.
struct KeepOptions : PassInfoMixin<KeepOptions> {
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    storeOptions(M, commandLineOptions());
    return PreservedAnalyses::all();
  }
};

/// Runs whatever the options are, as other files may have had other ones.
struct TrialStep : PassInfoMixin<TrialStep> {
  explicit TrialStep(std::function<bool(Module &)> Step)
      : Step(std::move(Step)) {}

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) const {
    return Step(M) ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
  static StringRef name() { return "sluice-scalar-copies"; }
  static bool isRequired() { return true; }

  std::function<bool(Module &)> Step;
};
} // namespace

std::shared_ptr<ScalarTrial> sluice::registerEarlySplitPasses(PassBuilder &PB) {
  auto Trial = std::make_shared<ScalarTrial>();
  PB.registerFullLinkTimeOptimizationEarlyEPCallback(
      [=](ModulePassManager &Passes, OptimizationLevel) {
        Passes.addPass(TrialStep([=](Module &M) { return Trial->begin(M); }));
      });
  return Trial;
}

void sluice::registerSplitPasses(PassBuilder &PB,
                                 const std::shared_ptr<ScalarTrial> &Trial) {
  PB.registerPipelineParsingCallback(parsePass);
  PB.registerPipelineStartEPCallback([](ModulePassManager &Passes,
                                        OptimizationLevel Level) {
    if (Level != OptimizationLevel::O0)
      Passes.addPass(
          SplitStep([](Module &M, ModuleAnalysisManager &MAM, SplitSettings) {
            capture(M, MAM, TrustedSubscripts::UnderStrictAliasing);
          }));
  });
  PB.registerOptimizerEarlyEPCallback([=](ModulePassManager &Passes,
                                          OptimizationLevel Level,
                                          ThinOrFullLTOPhase Phase) {
    if (Phase == ThinOrFullLTOPhase::FullLTOPreLink ||
        Phase == ThinOrFullLTOPhase::ThinLTOPreLink)
      Passes.addPass(KeepOptions());
    if (Level != OptimizationLevel::O0)
      Passes.addPass(lowering(Phase, Trial));
  });
  PB.registerOptimizerLastEPCallback([](ModulePassManager &Passes,
                                        OptimizationLevel,
                                        ThinOrFullLTOPhase Phase) {
    if (Phase == ThinOrFullLTOPhase::FullLTOPreLink)
      Passes.addPass(SplitStep([](Module &M, ModuleAnalysisManager &,
                                  SplitSettings) { attachScalarCopies(M); }));
  });
  PB.registerFullLinkTimeOptimizationEarlyEPCallback(
      [=](ModulePassManager &Passes, OptimizationLevel Level) {
        if (Level != OptimizationLevel::O0)
          Passes.addPass(lowering(ThinOrFullLTOPhase::FullLTOPostLink, Trial));
        Passes.addPass(TrialStep([=](Module &) { return Trial->end(); }));
      });
}
