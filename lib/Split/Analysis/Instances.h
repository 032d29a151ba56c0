// Whether an object that a program may create many times is ever used in more
// than one instance at once.

#ifndef SLUICE_SPLIT_ANALYSIS_INSTANCES_H
#define SLUICE_SPLIT_ANALYSIS_INSTANCES_H

#include "Analysis/Flow.h"

namespace sluice::splitting {

/// Notes a main that the language lets run only once. LLVM later infers the
/// attribute that shows this for other reasons too.
void noteSingleRun(llvm::Module &M);

/// If every access to O is to the instance that was created last: the function
/// that no pointer to O enters or leaves, so that each of its calls has its own
/// last instance. Null if the whole process has only one.
std::optional<llvm::Function *>
scopeOfLatestInstance(const Object &O, const Flow &Pointers,
                      llvm::FunctionAnalysisManager &FAM);

/// Whether the whole process has only one instance of O.
bool isCreatedOnce(const Object &O, const Flow &Pointers);

} // namespace sluice::splitting

#endif
