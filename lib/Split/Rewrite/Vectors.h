// The last step for new locals: from memory into registers.

#ifndef SLUICE_SPLIT_REWRITE_VECTORS_H
#define SLUICE_SPLIT_REWRITE_VECTORS_H

#include "Rewrite/Rewrite.h"

namespace sluice::splitting {

bool isGPU(llvm::Function &F, llvm::FunctionAnalysisManager &FAM);

/// The longest array that F's target indexes faster in registers than in
/// memory.
int64_t maxIndexedLanes(llvm::Function &F, llvm::FunctionAnalysisManager &FAM);

/// Promotes scalars, and turns arrays of one type into vectors: those that the
/// target indexes in registers, or with ByType all that are short enough.
void promoteLocals(llvm::ArrayRef<NewLocal> Locals, bool ByType,
                   llvm::FunctionAnalysisManager &FAM);

} // namespace sluice::splitting

#endif
