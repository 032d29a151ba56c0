// The plugin's entry point.

#include "ConstantPasses.h"
#include "FortranPasses.h"
#include "LoadFrontend.h"
#include "OffloadPasses.h"
#include "PagePasses.h"
#include "SplitPasses.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"

using namespace llvm;

static void registerPasses(PassBuilder &PB) {
  // Order matters: at each extension point, they run in this order.
  auto Trial = sluice::registerEarlySplitPasses(PB);
  sluice::registerFortranPasses(PB);
  sluice::registerPagePasses(PB);
  sluice::registerEarlyConstantPasses(PB);
  sluice::registerOffloadPasses(PB);
  sluice::registerLateConstantPasses(PB);
  sluice::registerSplitPasses(PB, Trial);
}

/// The plugin may be named twice, or by both -fplugin and -fpass-plugin. A pass
/// name that parses tells that PB has it already.
static void registerPassesOnce(PassBuilder &PB) {
  static constexpr StringLiteral Probe = "sluice-is-loaded";
  ModulePassManager Unused;
  if (!errorToBool(PB.parsePassPipeline(Unused, Probe)))
    return;
  PB.registerPipelineParsingCallback(
      [](StringRef Name, ModulePassManager &,
         ArrayRef<PassBuilder::PipelineElement>) { return Name == Probe; });
  registerPasses(PB);
}

// -fplugin calls no function of ours, so this happens on loading.
[[maybe_unused]] static const bool HasFrontend =
    sluice::loadFrontend(registerPassesOnce);

extern "C" LLVM_ATTRIBUTE_VISIBILITY_DEFAULT PassPluginLibraryInfo
llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "Sluice", SLUICE_VERSION,
          registerPassesOnce};
}
