// Gives a team to a piece of the code that one thread runs in a team's place.

#ifndef SLUICE_EXTRACT_TEAMFORKS_H
#define SLUICE_EXTRACT_TEAMFORKS_H

#include "TeamCode.h"
#include "llvm/IR/IRBuilder.h"

namespace sluice {

/// The arguments of a team's fork, as in DissolvedTeam. Binding may be null.
struct TeamShape {
  llvm::Value *Place, *Size, *Binding = nullptr;
};

void emitFork(llvm::IRBuilderBase &B, const TeamShape &Shape, llvm::Value *Body,
              llvm::ArrayRef<llvm::Value *> Arguments);

/// Moves the OpenMP form of a shared loop into a team of its own. Fresh has the
/// variables that its threads need not start from. No block is added.
void forkForLoop(MarkedCode &Loop, const TeamShape &Shape,
                 const llvm::SmallPtrSetImpl<llvm::Value *> &Fresh);

/// Has the first thread of a team make the call. No block is added.
void forkForCall(llvm::CallBase &Call, const TeamShape &Shape);

} // namespace sluice

#endif
