// The struct splitter's entry points. docs/splitting.md has the design.

#ifndef SLUICE_SPLIT_SPLIT_H
#define SLUICE_SPLIT_SPLIT_H

#include "llvm/IR/PassManager.h"
#include "llvm/Pass.h"

namespace sluice {

struct SplitSettings {
  /// Group members by scalar type, rather than by access and cost.
  bool ByType = false;
  /// Take every subscript of an array member to stay inside that member.
  bool AssumeMemberBounds = false;
  /// Split whatever is legal, however little it pays.
  bool Force = false;
  /// A link will try again, and will report what is not split.
  bool LinkFollows = false;
  /// Tells which calls may yet be inlined.
  llvm::ThinOrFullLTOPhase Phase = llvm::ThinOrFullLTOPhase::None;
};

/// Which subscripts of array members are taken to be in range.
enum class TrustedSubscripts { None, UnderStrictAliasing, All };

/// Records annotations and member bounds, in metadata that no other pass acts
/// on. Runs on unoptimised IR, while GEPs still have their types. Returns
/// whether more than metadata changed.
bool captureForSplit(llvm::Module &M, TrustedSubscripts Trusted);

/// Removes what captureForSplit recorded.
void dropSplitCapture(llvm::Module &M);

/// Splits what is legal and pays, and reports each object in a remark and, if
/// given, on Log. Returns the functions that changed. Invalidates analyses.
llvm::SmallVector<llvm::Function *>
splitStructs(llvm::Module &M, llvm::ModuleAnalysisManager &MAM,
             const SplitSettings &Settings, llvm::raw_ostream *Log = nullptr);

/// Simplifies the functions that splitStructs changed, for the vectorisers.
void cleanUpAfterSplit(llvm::Module &M, llvm::ModuleAnalysisManager &MAM,
                       llvm::ArrayRef<llvm::Function *> Changed,
                       llvm::ThinOrFullLTOPhase Phase);

} // namespace sluice

#endif
