// libm calls and choices in the copy of a nest.

#ifndef SLUICE_EXTRACT_OPERATIONS_H
#define SLUICE_EXTRACT_OPERATIONS_H

#include "sluice/Stream/IR.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/IRBuilder.h"

namespace sluice {

/// A node, without its operands, for a call to libm or the like.
std::optional<stream::Node>
mathOperationOf(const llvm::Instruction &I,
                const llvm::TargetLibraryInfo &Library);

/// Rewrites the libm calls that have no node of their own, such as lrint. With
/// IsOptimised, it also folds pow as the optimiser does, since `x * x` and
/// `pow(x, 2)` can round differently.
void rewriteMathCalls(llvm::Function &Body,
                      const llvm::TargetLibraryInfo &Library, bool IsOptimised);

/// Whether the optimiser would fold a pow that had Value as this operand.
llvm::Value *isFoldedOperandOfPow(llvm::IRBuilderBase &B, llvm::Value *Value,
                                  bool IsExponent);

struct Choice {
  llvm::Value *Condition, *IfTrue, *IfFalse;
};

/// Matches a select, or the phi that ends an if.
std::optional<Choice> matchChoice(llvm::Value *V);

} // namespace sluice

#endif
