// Lets the optimiser learn as much about a stub's values as about those of the
// original nest, and lets the stub ask what it has learnt. A libm call rounds
// differently when it is folded, so both matter for the result.

#ifndef SLUICE_EXTRACT_CONSTANTS_H
#define SLUICE_EXTRACT_CONSTANTS_H

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/IRBuilder.h"

namespace sluice {

/// Emits a test of whether the optimiser finds V to be constant in the end.
llvm::Value *emitIsConstant(llvm::IRBuilderBase &B, llvm::Value *V);

/// Keeps those tests, and the watches of globals, for a full link, which may
/// know more. Unless it resumes them, the answer is no and the watches stay.
bool postponeToLink(llvm::Module &M);
bool resumeAtLink(llvm::Module &M);

/// The optimiser knows that no pointer leads to a variable of M's own, and that
/// it is constant if nothing writes it, unless a watch gives its address away.
/// Drops such watches.
bool unwatchHiddenGlobals(llvm::Module &M);
/// What Load gives if it reads such a constant; or null.
llvm::Constant *readFixedGlobal(llvm::LoadInst &Load);

using Constants = llvm::SmallSetVector<llvm::Constant *, 4>;

/// What a value of the host becomes where its function is inlined into callers
/// that pass constants, or where a short loop is unrolled. Launches make a
/// function larger, so the optimiser may learn this only in a build without
/// them, and no test in the stub can tell.
Constants findHostConstants(llvm::Value *V);

/// Whether a libm call or a multiply-add in a simplified loop may round
/// differently if the loop is unrolled, peeled or vectorised. A changed copy of
/// it may not be.
bool roundsByLoopForm(const llvm::Loop &L,
                      const llvm::TargetLibraryInfo &Library);

} // namespace sluice

#endif
