// How often each block runs in the whole program: from the profile if there is
// one, and otherwise from trip counts, branch estimates and the call graph.

#ifndef SLUICE_SPLIT_FREQUENCIES_H
#define SLUICE_SPLIT_FREQUENCIES_H

#include "llvm/IR/PassManager.h"

namespace llvm {
class BasicBlock;
class Loop;
} // namespace llvm

namespace sluice::splitting {

class Frequencies {
public:
  explicit Frequencies(llvm::FunctionAnalysisManager &FAM) : FAM(FAM) {}

  double of(llvm::BasicBlock &Block);
  double ofEntry(llvm::Function &F);

private:
  double perCall(llvm::BasicBlock &Block);
  double perCall(llvm::Loop &L);

  llvm::FunctionAnalysisManager &FAM;
  llvm::DenseMap<const void *, double> Known;
  unsigned CallDepth = 0;
};

} // namespace sluice::splitting

#endif
