// Small functions that talk to the runtime for the host, so that an access or a
// call in a region needs no blocks of its own.

#ifndef SLUICE_OFFLOAD_WRAPPERS_H
#define SLUICE_OFFLOAD_WRAPPERS_H

#include "Effects.h"
#include "sluice/Support/Options.h"
#include "llvm/IR/IRBuilder.h"

namespace sluice {

/// Announces an access whose extent the runtime must find. For a string,
/// returns its length.
llvm::Value *emitOpenTouch(llvm::IRBuilderBase &B, const Touch &T);

/// A function with one empty block, which syncs if its frame is unwound.
llvm::Function *makeSyncingFrame(llvm::Module &M, llvm::FunctionType *Ty,
                                 const llvm::Twine &Name);

class Wrappers {
public:
  explicit Wrappers(llvm::Module &M) : M(M) {}

  /// Sends a call whose effect is Checked through the runtime's checks.
  void check(llvm::CallBase &Call, const Options &Opts);
  /// Replaces a call whose effect is Suspending.
  void suspendFor(llvm::CallBase &Call);
  /// Announces an access by one call.
  void emitTouch(llvm::IRBuilderBase &B, llvm::Value *Address,
                 llvm::Value *SizeInBytes, bool Writes);

private:
  llvm::Function *makeCheck(llvm::CallBase &Call, LibraryCall Library,
                            llvm::FunctionType *Ty);
  llvm::Function *makeAllocation(llvm::CallBase &Call, const CallEffects &Row,
                                 const Options &Opts);
  llvm::Function *makeFree(llvm::CallBase &Call);
  llvm::Function *makeSuspension(llvm::CallBase &Call, llvm::FunctionType *Ty);
  /// The module's sluice_allocator.
  llvm::Constant *allocator();

  llvm::Module &M;
  /// By callee, the types of the arguments, their attributes, and whatever else
  /// the wrapper depends on.
  llvm::DenseMap<
      std::tuple<llvm::Function *, llvm::Type *, llvm::AttributeList, unsigned>,
      llvm::Function *>
      Checks;
  llvm::Function *TouchAt = nullptr;
  llvm::GlobalVariable *Zero = nullptr, *Allocator = nullptr;
};

} // namespace sluice

#endif
