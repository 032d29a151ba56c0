// Tells the runtime how long a time loop will go on.

#ifndef SLUICE_OFFLOAD_STEPCOUNTS_H
#define SLUICE_OFFLOAD_STEPCOUNTS_H

#include "llvm/Analysis/TargetLibraryInfo.h"

namespace sluice {

/// Adds a call of sluice_steps_left to each time loop whose length is known
/// when it starts.
void countSteps(llvm::Module &M, const llvm::TargetLibraryInfo &Library);

bool isStepCount(const llvm::Instruction &I);

} // namespace sluice

#endif
