// What host code in a region could observe of a launch that has not run yet.

#ifndef SLUICE_OFFLOAD_EFFECTS_H
#define SLUICE_OFFLOAD_EFFECTS_H

#include "sluice/Support/CallEffects.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/Instructions.h"

namespace sluice {

struct Touch {
  llvm::Value *Address, *SizeInBytes;
  bool Writes;
  /// SizeInBytes is null unless this is Bytes. The runtime finds the others.
  enum { Bytes, String, Object } Extent = Bytes;
};

struct Effect {
  enum {
    /// It reaches the bytes in Touches, if any, and no others.
    Known,
    /// Library code that is Known only if a check at run time passes.
    Checked,
    /// A call that reaches the bytes in Touches, and otherwise nothing that a
    /// launch uses. Launches are suspended while it runs.
    Suspending,
    /// A call whose callee can announce its own accesses.
    Visible,
    /// It may reach any memory, or show it to another thread.
    Anything
  } Kind = Known;
  llvm::SmallVector<Touch, 2> Touches;
};

/// Whether the call is of a function that returns once, and could be made from
/// a frame of ours.
bool canSuspendFor(const llvm::CallBase &Call);

/// Whether Object lives only as long as the call of its function.
bool isLocalVariable(const llvm::Value &Object);

/// A function of M that may be a signal handler and call longjmp, or null. It
/// could leave from the middle of a launch, or while launches wait.
const llvm::Function *findJumpingHandler(const llvm::Module &M);

/// A function of M that replaces a part of the C library's allocator, or null.
/// The runtime and the C library call it unannounced, so it must not get a
/// block back while launches wait. Once inlined, its code looks like any other.
const llvm::GlobalValue *findOwnAllocator(const llvm::Module &M);

class EffectAnalysis {
public:
  explicit EffectAnalysis(llvm::Function &F) : F(F) {}

  Effect effectOf(llvm::Instruction &I);
  /// The effect of leaving the function, which ends the life of its variables.
  Effect effectOfReturn();
  /// Whether I may write anything but errno that a launch can reach.
  bool mayWriteShared(llvm::Instruction &I) {
    return mayReach(I, Reach::Writes, 0);
  }
  /// Whether I may read or write any such thing.
  bool mayUseShared(llvm::Instruction &I) {
    return mayReach(I, Reach::ReadsOrWrites, 0);
  }
  /// Whether no launch can reach the object behind this pointer. The answer is
  /// the same for every pointer into a variable.
  bool isPrivate(const llvm::Value *Address);
  /// Call when the addresses of variables have got new uses.
  void forget() { Private.clear(); }

private:
  enum class Reach { Writes, ReadsOrWrites };

  bool mayReach(llvm::Instruction &I, Reach How, unsigned CallDepth);
  Effect effectOfCall(llvm::CallBase &Call);
  Effect effectOfIntrinsic(llvm::CallBase &Call);
  Effect effectOfLibraryCall(llvm::CallBase &Call, LibraryCall Library);
  Effect effectOfHarmlessCall(llvm::CallBase &Call);
  /// Returns false if what a library function reaches through it is not known.
  bool touchArgument(llvm::CallBase &Call, const CallEffects &Row,
                     unsigned Index, Effect &Into);
  /// The caller makes the copy of an argument that is passed by value.
  void touchCopies(llvm::CallBase &Call, Effect &Into);
  /// Returns false if the object's extent is not known.
  bool touchObject(llvm::Value *Address, bool Writes, Effect &Into);

  llvm::Function &F;
  llvm::DenseMap<const llvm::Value *, bool> Private;
};

} // namespace sluice

#endif
