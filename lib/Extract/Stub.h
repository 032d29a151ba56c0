// Builds the host's side of a nest: a function that computes what the nest does
// not change, checks what extraction assumed, and launches the kernel.
//
// Values are hoisted on demand, in the order asked for. That is safe because
// the loops' guards are asked for first: past them, every block that is not
// under a condition is certain to run.

#ifndef SLUICE_EXTRACT_STUB_H
#define SLUICE_EXTRACT_STUB_H

#include "Prepare.h"
#include "sluice/Extract/Polynomial.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/ValueHandle.h"

namespace sluice {

class Stub {
public:
  Stub(const PreparedNest &Nest, CopyAnalyses &Analyses);

  /// Whether the host can compute a value of the nest beforehand.
  bool isInvariant(llvm::Value *V, unsigned Depth = 0);
  /// Call after a branch of the nest is folded: more values may be invariant.
  void forgetVariants();
  bool alwaysRuns(const llvm::BasicBlock &BB);
  /// The stub's value for an invariant one.
  llvm::Value *hoist(llvm::Value *V);

  /// Call before the stub reads on the strength of V, an address or a
  /// condition of the nest.
  void guardSourcesOf(llvm::Value *V);

  /// The atom for a stub's pointer, or its integer extended to 64 bits. Source
  /// is the nest's value, for its name.
  Polynomial atomFor(llvm::Value *V, llvm::Value *Source, bool Signed = true);
  /// The nest's value behind an atom.
  llvm::Value *sourceOf(Atom A) const {
    return Atoms[A - stream::NumDims].Source;
  }
  /// What a printed model calls it.
  std::string nameOf(Atom A) const;
  llvm::Value *evaluate(const Polynomial &Invariant);

  /// Test < 0 ? IfNegative : Otherwise
  llvm::Value *choose(const Polynomial &Test, const Polynomial &IfNegative,
                      const Polynomial &Otherwise);

  /// If Condition fails, the original code runs and counts as a fallback.
  void require(llvm::Value *Condition, llvm::StringRef Why);
  /// If Condition fails, the stub ends: with Done, as if the nest had run.
  void leaveUnless(llvm::Value *Condition, bool Done);
  /// Adds a range of memory that the nest must not write.
  void watch(llvm::Value *Address, llvm::Value *SizeInBytes);
  /// A buffer of 64-bit words.
  llvm::Value *allocate(unsigned NumWords);

  struct Output {
    llvm::Value *Address;
    /// The stub's value, or null for the result of Accumulator.
    llvm::Value *Value;
    unsigned Accumulator;
    llvm::Type *Ty;
    /// The stub's first value, if the source may not store at all.
    llvm::Value *IfUnstored = nullptr;
    /// If the accumulator ends so, the original must run after all.
    bool IsWrongIfZero = false, IsWrongIfInfinite = false;
    /// If the nest computes the output from the accumulator's result: its
    /// values for those two. The stub has all else that this needs.
    llvm::Value *Reduced = nullptr, *Derived = nullptr;
  };
  /// For a call of OutputFunction. The caller fills in where the result is.
  Output outputOf(const llvm::CallInst &Call);
  /// Words are the kernel's arguments up to its watches, which this adds. The
  /// stub takes the nest's inputs, and returns whether the nest is done. Its
  /// calls of sluice_launch and sluice_fallback have a null descriptor.
  OwnedFunction finish(stream::Kernel &K,
                       llvm::SmallVector<llvm::Value *> Words,
                       llvm::ArrayRef<Output> Outputs);

  /// Whether the stub makes this load of the nest.
  bool reads(const llvm::Instruction &I) const;
  /// The address and the size of all that the nest must not write, as words.
  llvm::SmallVector<std::pair<llvm::Value *, llvm::Value *>> watches();
  /// For a stub that launches nothing. It is to be continued at B.
  OwnedFunction finishOpen() {
    maskSpeculation();
    return std::move(Code);
  }

  llvm::IRBuilder<> B;

private:
  bool isSafeToLoad(llvm::LoadInst &Load);
  void guardAgainstOutputs(llvm::LoadInst &Source);
  /// Call before the stub makes Load.
  void guardRead(llvm::LoadInst &Load);
  bool canHoist(llvm::Instruction &I);
  llvm::Value *insertOnce(llvm::Instruction *I);
  llvm::BasicBlock *exitBlock(bool Done);
  void branchUnless(llvm::Value *Condition, llvm::BasicBlock *Otherwise);
  void maskSpeculation();
  bool needsWatch(const llvm::Value *Address) const;
  void prepareUnstored(const stream::Kernel &K, const Output &Out);
  void storeOutput(const Output &Out, llvm::Value *Result);

  const PreparedNest &Nest;
  CopyAnalyses &Analyses;
  OwnedFunction Code;
  llvm::DenseMap<llvm::Value *, bool> Invariant;
  llvm::DenseMap<llvm::Value *, llvm::Value *> Hoisted;
  /// Instructions of the stub, by their first operand.
  llvm::DenseMap<llvm::Value *, llvm::SmallVector<llvm::Instruction *, 2>> Made;
  struct KnownValue {
    llvm::Value *Word, *Source;
  };
  llvm::SmallVector<KnownValue> Atoms;
  std::map<Polynomial, llvm::Value *> Evaluated;
  llvm::SetVector<llvm::LoadInst *> Loads;
  llvm::SmallPtrSet<llvm::Value *, 16> GuardedSources;
  /// Whether the stub has relied on a value that a store may overwrite first.
  bool MayBeMisled = false;
  llvm::DenseSet<std::pair<llvm::Value *, llvm::Type *>> KnownReadable;
  /// Each of the nest's instructions that was hoisted, and its copy.
  llvm::SmallVector<std::pair<llvm::WeakVH, llvm::Value *>> Copies;
  llvm::SmallVector<std::pair<llvm::Value *, llvm::Value *>> Ranges;
  llvm::BasicBlock *Exits[2] = {};
  llvm::StringMap<llvm::BasicBlock *> Fallbacks;
};

} // namespace sluice

#endif
