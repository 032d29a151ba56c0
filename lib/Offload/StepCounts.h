// Tells the runtime how long a time loop will go on.

#ifndef SLUICE_OFFLOAD_STEPCOUNTS_H
#define SLUICE_OFFLOAD_STEPCOUNTS_H

#include "sluice/Support/Options.h"
#include "llvm/Analysis/TargetLibraryInfo.h"

namespace sluice {

/// Whether there is code for a device that the runtime chooses by itself.
inline bool mayChooseGPU(const Options &Opts) {
  return Opts.hasTarget("cuda") || Opts.hasTarget("hsa");
}

/// Adds hints to each time loop, if the runtime can use them: to choose a GPU,
/// or to run ahead of a reduction.
void countSteps(llvm::Module &M, const llvm::TargetLibraryInfo &Library,
                bool MayChooseGPU);

bool isStepCount(const llvm::Instruction &I);

} // namespace sluice

#endif
