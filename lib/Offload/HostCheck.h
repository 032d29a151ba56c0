// Which functions may hold nests and regions at all.

#ifndef SLUICE_OFFLOAD_HOSTCHECK_H
#define SLUICE_OFFLOAD_HOSTCHECK_H

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/DebugLoc.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

namespace sluice {

class HostCheck {
public:
  explicit HostCheck(const llvm::Module &M);

  /// Refuses, at Where, if F cannot.
  llvm::Error check(const llvm::Function &F, const llvm::DebugLoc &Where) const;

private:
  const llvm::Function *JumpingHandler;
  llvm::SetVector<const llvm::Function *> InAllocator;
};

} // namespace sluice

#endif
