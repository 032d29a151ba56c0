// Keeps the libm calls of a kernel equal to those of the original nest.
//
// A kernel always calls libm. The optimiser may instead fold a call of the
// original, if it learns the arguments, and that can round differently: it
// computes `cosf(c)` in double, and `pow(x, 2)` as `x * x`. The copy of a nest
// may fold only what the optimiser is sure to. An argument that the copy can
// learn by other means is *doubtful*, and its call is *held*: nothing folds it,
// until both outcomes are shown to agree, or a guard tells them apart.

#ifndef SLUICE_EXTRACT_MATHCALLS_H
#define SLUICE_EXTRACT_MATHCALLS_H

#include "Prepare.h"
#include "llvm/Analysis/TargetLibraryInfo.h"

namespace sluice {

class AffineModel;
class Stub;

/// Whether I is `__builtin_powi` or Fortran's `x**n`. It runs by squaring, but
/// the optimiser folds it by pow.
bool isIntegerPower(const llvm::Instruction &I);
/// "powi", or the name of the libm function that I calls, if it has no node of
/// its own. Empty if a fast-math flag leaves the result open.
std::string libmNameOf(const llvm::Instruction &I,
                       const llvm::TargetLibraryInfo &Library);

/// Whether Call is `nobuiltin` only because it is held.
bool isHeld(const llvm::CallBase &Call);
bool isDoubtful(const llvm::CallBase &Call, unsigned Argument);

/// Marks the arguments of every call, as the callee may hand them on to libm.
void doubtArguments(llvm::Function &F, const llvm::TargetLibraryInfo &Library,
                    llvm::function_ref<bool(llvm::Value *)> IsSure);
/// For a call whose callee the optimiser may or may not find.
void doubtCallee(llvm::CallBase &Call, const llvm::TargetLibraryInfo &Library);

/// Holds the calls of a fresh copy that its function would not fold.
void holdCallsOfCopy(const PreparedNest &Nest,
                     const llvm::TargetLibraryInfo &Library);

/// Inlines Site, holding the calls that it brings as far as the optimiser might
/// not inline it.
void inlineHoldingCalls(llvm::CallBase &Site, const PreparedNest &Nest,
                        const llvm::TargetLibraryInfo &Library);

/// Rewrites each pow with a sure constant as the optimiser does. Then holds the
/// calls whose arguments unrolling or forwarding could yet make constant.
void rewriteAndHoldCalls(const PreparedNest &Nest, CopyAnalyses &Analyses);

/// Folds the held calls whose arguments have become constant, or refuses.
llvm::Error foldHeldCalls(const PreparedNest &Nest,
                          const llvm::TargetLibraryInfo &Library);

/// What the optimiser folds Call to, given these arguments; or null.
llvm::Constant *foldCall(llvm::CallInst &Call,
                         llvm::ArrayRef<llvm::Constant *> Arguments,
                         const llvm::TargetLibraryInfo &Library);

/// Refuses if folding Call with these arguments differs from calling libm.
llvm::Error checkFold(llvm::CallInst &Call,
                      llvm::ArrayRef<llvm::Constant *> Arguments,
                      const PreparedNest &Nest,
                      const llvm::TargetLibraryInfo &Library);

/// Turns the held calls of a stub into plain ones that stay calls.
void releaseHeldCalls(llvm::Function &Stub);

/// Guards or refuses the calls that are left (MathGuards.cpp). HostLibrary, if
/// given, is what the host's optimiser knows of vector libraries.
llvm::Error guardMathCalls(const PreparedNest &Nest, Stub &Host,
                           const AffineModel &Model, CopyAnalyses &Analyses,
                           const llvm::TargetLibraryInfo *HostLibrary);

} // namespace sluice

#endif
