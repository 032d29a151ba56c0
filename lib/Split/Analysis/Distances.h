// Differences of two addresses. One within an object is just a number, but the
// distance from null, or from another object, can be made into a pointer again.

#ifndef SLUICE_SPLIT_ANALYSIS_DISTANCES_H
#define SLUICE_SPLIT_ANALYSIS_DISTANCES_H

#include "Analysis/Object.h"

namespace sluice::splitting {

/// Whether Difference is used only as a count, a length or an offset.
bool isOnlyMeasure(llvm::Instruction &Difference,
                   llvm::FunctionAnalysisManager &FAM);

/// Whether Difference, which has an address in O on one side, may let the
/// program reach O by a pointer that is not followed.
bool mayRevealAddress(const Object &O, llvm::Instruction &Difference,
                      llvm::FunctionAnalysisManager &FAM);

} // namespace sluice::splitting

#endif
