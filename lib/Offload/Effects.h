// What host code in a region could observe of a launch that has not run yet.

#ifndef SLUICE_OFFLOAD_EFFECTS_H
#define SLUICE_OFFLOAD_EFFECTS_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/Instructions.h"

namespace sluice {

struct Touch {
  llvm::Value *Address, *SizeInBytes;
  bool Writes;
};

struct Effect {
  enum {
    /// It reaches the bytes in Touches, if any, and no others.
    Known,
    /// A call whose callee can announce its own accesses.
    Visible,
    /// It may reach any memory, or show it to another thread.
    Anything
  } Kind = Known;
  llvm::SmallVector<Touch, 2> Touches;
};

/// Whether Object lives only as long as the call of its function.
bool isLocalVariable(const llvm::Value &Object);

class EffectAnalysis {
public:
  explicit EffectAnalysis(llvm::Function &F) : F(F) {}

  Effect effectOf(llvm::Instruction &I);
  /// The effect of leaving the function, which ends the life of its variables.
  Effect effectOfReturn();
  /// Whether I may write anything but errno that a launch can reach.
  bool mayWriteShared(llvm::Instruction &I, unsigned CallDepth = 0);
  /// Whether no launch can reach the object behind this pointer.
  bool isPrivate(const llvm::Value *Address);
  /// Call when launches have been given new addresses.
  void forget() { Private.clear(); }

private:
  Effect effectOfCall(llvm::CallBase &Call);
  /// Returns false if the object's extent is not known.
  bool touchObject(llvm::Value *Address, Effect &Into);

  llvm::Function &F;
  llvm::DenseMap<const llvm::Value *, bool> Private;
};

} // namespace sluice

#endif
