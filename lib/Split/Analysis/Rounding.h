// Operations whose last bit depends on how their function is optimised.

#ifndef SLUICE_SPLIT_ANALYSIS_ROUNDING_H
#define SLUICE_SPLIT_ANALYSIS_ROUNDING_H

#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/PassManager.h"

namespace sluice::splitting {

/// The first call in F that has a vector form with other results, or null.
llvm::CallBase *findVectorCall(llvm::Function &F,
                               llvm::FunctionAnalysisManager &FAM);

/// Whether such a call may meet the loops of M when other files are inlined.
bool mayMeetVectorCalls(llvm::Module &M, llvm::FunctionAnalysisManager &FAM);

/// Whether a multiply-add in F may round differently once F is inlined at a
/// call with constant arguments.
bool roundsByArguments(llvm::Function &F);

} // namespace sluice::splitting

#endif
