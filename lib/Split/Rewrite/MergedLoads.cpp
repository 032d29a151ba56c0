// loop:                                      loop:
//   %at = phi [%head, %a], [%next, %b]  ->     %p = phi [%first, %a], [%n, %b]
//   %p = load ptr, ptr %at
//
// The load runs whenever its block is entered, and nothing is written first.

#include "Rewrite/MergedLoads.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace sluice::splitting {

LoadInst *mergedLoadOf(PHINode &Address) {
  BasicBlock *Block = Address.getParent();
  auto *Load =
      Address.hasOneUse() ? dyn_cast<LoadInst>(Address.user_back()) : nullptr;
  if (!Load || !Load->isSimple() || Load->getParent() != Block)
    return nullptr;
  bool IsFirst =
      none_of(make_range(Block->begin(), Load->getIterator()),
              [](const Instruction &I) { return I.mayHaveSideEffects(); });
  bool HasPlainEdges = all_of(Address.blocks(), [](BasicBlock *From) {
    return isa<BranchInst, SwitchInst>(From->getTerminator());
  });
  return IsFirst && HasPlainEdges ? Load : nullptr;
}

void separateLoads(PHINode &Address) {
  LoadInst *Load = mergedLoadOf(Address);
  BasicBlock *Block = Address.getParent();
  SmallSetVector<BasicBlock *, 4> Edges(llvm::from_range, Address.blocks());
  for (BasicBlock *From : Edges)
    if (!From->getSingleSuccessor())
      SplitBlockPredecessors(Block, From, ".load");

  auto *Loaded = PHINode::Create(Load->getType(), 0, "", Block->begin());
  for (auto [At, From] : zip(Address.incoming_values(), Address.blocks())) {
    Instruction *Own = Load->clone();
    Own->setOperand(0, At);
    Own->insertBefore(From->getTerminator()->getIterator());
    Loaded->addIncoming(Own, From);
  }
  Loaded->takeName(Load);
  Load->replaceAllUsesWith(Loaded);
  Load->eraseFromParent();
  Address.eraseFromParent();
}

} // namespace sluice::splitting
