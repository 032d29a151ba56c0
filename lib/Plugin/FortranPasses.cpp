// It runs first in a pipeline, and capture takes its markers.

#include "FortranPasses.h"
#include "sluice/Extract/Fortran.h"
#include "sluice/Support/FortranMarks.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/TargetSelect.h"

using namespace llvm;
using namespace sluice;

using TextOption = cl::opt<std::string>;

/// A second copy of the plugin shares the first one's option.
static TextOption &registerOption() {
  if (cl::Option *Known =
          cl::getRegisteredOptions().lookup(fortran::CopiesOption))
    return *static_cast<TextOption *>(Known);
  static TextOption Own(fortran::CopiesOption, cl::ReallyHidden);
  return Own;
}

static const TextOption &Copies = registerOption();

namespace {
struct FortranPass : PassInfoMixin<FortranPass> {
  explicit FortranPass(bool IsOptimised) : IsOptimised(IsOptimised) {}
  static bool isRequired() { return true; }
  static StringRef name() { return "sluice-fortran"; }

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    if (Copies.empty())
      return PreservedAnalyses::all();
    // Flang starts none, and Sluice's code has inline assembly.
    InitializeAllAsmParsers();
    fortran::placeMarkers(M, IsOptimised);
    fortran::restoreDebugInfo(M, Copies);
    return PreservedAnalyses::none();
  }

  bool IsOptimised;
};
} // namespace

void sluice::registerFortranPasses(PassBuilder &PB) {
  PB.registerPipelineStartEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel Level) {
        Passes.addPass(FortranPass(Level != OptimizationLevel::O0));
      });
}
