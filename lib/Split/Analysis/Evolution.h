// ScalarEvolution, where it is affordable. One trip count can make it recurse
// through every earlier loop of the function.

#ifndef SLUICE_SPLIT_ANALYSIS_EVOLUTION_H
#define SLUICE_SPLIT_ANALYSIS_EVOLUTION_H

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"

namespace sluice::splitting {

/// Null if F has too many loops.
inline llvm::ScalarEvolution *evolutionOf(llvm::Function &F,
                                          llvm::FunctionAnalysisManager &FAM) {
  constexpr unsigned MaxLoops = 96;
  unsigned Loops = 0;
  for (llvm::Loop *Outermost : FAM.getResult<llvm::LoopAnalysis>(F))
    for ([[maybe_unused]] llvm::Loop *Each : llvm::depth_first(Outermost))
      if (++Loops > MaxLoops)
        return nullptr;
  return &FAM.getResult<llvm::ScalarEvolutionAnalysis>(F);
}

} // namespace sluice::splitting

#endif
