// The code that an OpenMP team runs, as clang leaves it: who runs each block,
// and whether one thread can do the work of all.

#ifndef SLUICE_EXTRACT_TEAMCODE_H
#define SLUICE_EXTRACT_TEAMCODE_H

#include "sluice/Extract/Directives.h"
#include "sluice/Support/Callees.h"
#include "llvm/IR/Instructions.h"
#include <map>

namespace sluice {

/// The callee, if it is sure to be the code that is here.
llvm::Function *visibleCallee(const llvm::CallBase &Call);

/// Calls that let one thread of a team in, and those that only pace the team.
bool choosesThread(const llvm::Instruction &I);
bool pacesTeam(const llvm::Instruction &I);
bool asksThreadNumber(const llvm::Value &V);

/// Whether the call might do otherwise outside a team.
bool mayNoticeTeam(const llvm::CallBase &Call);

/// Who runs a block.
struct Runner {
  enum Kind { Nobody, All, One, Shares } Who = Nobody;
  /// For Shares: the loop whose OpenMP form has the block.
  const MarkedCode *Loop = nullptr;
  /// For One and Shares: where the whole team goes on.
  const llvm::BasicBlock *End = nullptr;
};

class TeamCode {
public:
  /// Marked has to outlive this.
  explicit TeamCode(llvm::ArrayRef<MarkedCode> Marked) : Marked(Marked) {}

  /// Given that each thread calls the block's function.
  Runner runnerOf(const llvm::BasicBlock &BB);

  /// Body and the functions that all threads call from there.
  llvm::SetVector<llvm::Function *> functionsOf(llvm::Function &Body);
  /// Those among them that lead to a construct of OpenMP.
  llvm::SetVector<llvm::Function *>
  withConstructs(const llvm::SetVector<llvm::Function *> &Functions);

  /// Refuses if it matters how many threads run F.
  llvm::Error checkEffects(llvm::Function &F);
  /// Refuses unless F's variables are the same in all threads between its
  /// constructs (TeamVariables.cpp).
  llvm::Error checkVariables(llvm::Function &F);

  /// The shared loop that alone uses the variable, if there is one.
  const MarkedCode *ownerOf(const llvm::AllocaInst &Slot);

private:
  /// Whether the value of I does nothing but let one thread in.
  bool onlyChoosesThread(const llvm::Instruction &I);

  llvm::ArrayRef<MarkedCode> Marked;
  std::map<const llvm::Function *,
           llvm::DenseMap<const llvm::BasicBlock *, Runner>>
      Runners;
};

} // namespace sluice

#endif
