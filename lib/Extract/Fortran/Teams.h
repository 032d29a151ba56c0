// Flang's code for OpenMP, in the module. Flang.h has the steps for a copy.

#ifndef SLUICE_EXTRACT_FORTRAN_TEAMS_H
#define SLUICE_EXTRACT_FORTRAN_TEAMS_H

#include "llvm/IR/Instructions.h"

namespace sluice::fortran {

/// The function that V hands to a team, and those of the teams inside it, with
/// the code of `target` and `teams` (Teams.cpp).
llvm::SmallVector<llvm::Function *, 2> teamsUnder(const llvm::Value &V);
/// Turns these calls of one team into what they do in a team of one thread.
void serialise(llvm::ArrayRef<llvm::CallBase *> Calls);
/// Whether V asks libomp for a thread's share of a loop.
bool startsSharing(const llvm::Value &V);
/// The header of the loop that follows such a call; or null.
llvm::BasicBlock *sharedLoopAfter(llvm::Instruction &Start);

/// Whether the nest with these blocks, from its entry on, has a `reduction`
/// clause, and no sum that could be taken for a clause's (TeamVariables.cpp).
bool mayReorderSums(llvm::ArrayRef<llvm::BasicBlock *> Blocks);

/// Blocks are those of a nest, from its entry on, and End leaves them. Whether
/// they hold a lone `!$omp do`, and can be copied (SharedLoops.cpp).
bool isSharedLoop(llvm::ArrayRef<llvm::BasicBlock *> Blocks,
                  const llvm::Instruction &End);

struct OpenMPForm {
  llvm::BasicBlock *Entry;
  llvm::Instruction *End;
};
/// Returns a copy of such a nest, which nothing leads to yet. Blocks become
/// what one thread would run.
OpenMPForm splitForms(llvm::ArrayRef<llvm::BasicBlock *> Blocks,
                      llvm::Instruction &End);

} // namespace sluice::fortran

#endif
