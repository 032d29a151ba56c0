// Whether an object that a program may create many times is ever used in more
// than one instance at once.

#ifndef SLUICE_SPLIT_ANALYSIS_INSTANCES_H
#define SLUICE_SPLIT_ANALYSIS_INSTANCES_H

#include "Analysis/Flow.h"

namespace sluice::splitting {

/// Whether every access to O is to the instance that was created last.
bool usesOnlyLatestInstance(const Object &O, const Flow &Pointers,
                            llvm::FunctionAnalysisManager &FAM);

} // namespace sluice::splitting

#endif
