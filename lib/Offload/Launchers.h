// Which calls may lead to a launch.

#ifndef SLUICE_OFFLOAD_LAUNCHERS_H
#define SLUICE_OFFLOAD_LAUNCHERS_H

#include "sluice/Support/RuntimeFunctions.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace sluice {

/// The calls of one function of the runtime, in the module's order.
llvm::SmallVector<llvm::CallInst *> callsTo(llvm::Module &M,
                                            RuntimeFunction Which);

class Launchers {
public:
  explicit Launchers(llvm::Module &M);

  /// Whether I is a launch, or a call of a visible function that has one.
  bool contains(const llvm::Instruction &I) const;
  bool contains(const llvm::BasicBlock &BB) const;
  bool contains(const llvm::Function &F) const {
    return Functions.contains(&F);
  }
  void addCopy(const llvm::Function &Original, const llvm::Function &Copy);

private:
  llvm::SmallPtrSet<const llvm::Function *, 16> Functions;
};

} // namespace sluice

#endif
