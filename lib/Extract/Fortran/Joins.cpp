// A loop that moves keeps its blocks, but runs at most once.

#include "Joins.h"
#include "Flang.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::fortran;

bool sluice::fortran::writesVariable(const Instruction &I) {
  if (auto *Store = dyn_cast<StoreInst>(&I))
    return !isCallTo(*getUnderlyingObject(Store->getPointerOperand()),
                     "malloc");
  return isa<MemIntrinsic>(I);
}

bool sluice::fortran::hasAny(const Loop &L,
                             function_ref<bool(Instruction &)> Holds) {
  return any_of(L.blocks(), [&](BasicBlock *BB) { return any_of(*BB, Holds); });
}

bool sluice::fortran::onlyCounts(Loop &From,
                                 function_ref<bool(Loop *)> IsKnown) {
  return all_of(From.getLoopsInPreorder(), [&](Loop *L) {
    return L->getExitBlock() && L->getExitBlock()->phis().empty() &&
           IsKnown(L) && range_size(L->getHeader()->phis()) == 2;
  });
}

bool sluice::fortran::walksArray(const Loop &L) {
  std::optional<DoLoop> Do = matchDoLoop(L);
  return Do && Do->Step == 1 && Do->Start->getType()->isIntegerTy(64) &&
         L.getExitingBlock();
}

Instruction *sluice::fortran::startOfBody(const Loop &L) {
  return &*matchDoLoop(L)->Test->getSuccessor(0)->getFirstInsertionPt();
}

void sluice::fortran::moveInto(PreparedNest &Nest, ArrayRef<Loop *> Into,
                               ArrayRef<MovedChain> Moved,
                               const DominatorTree &DT, IRBuilderBase &B) {
  // All that needs the analyses comes before the first change of a branch.
  SmallVector<DoLoop, 4> Reading;
  for (Loop *L : Into)
    Reading.push_back(*matchDoLoop(*L));
  struct Filling {
    DoLoop Do;
    BasicBlock *Preheader, *Latch;
    unsigned Dim;
    Value *Offset;
  };
  SmallMapVector<Loop *, Filling, 4> Fillings;
  SmallSetVector<Loop *, 2> Outermost;
  for (const MovedChain &Chain : Moved) {
    Outermost.insert(Chain.Loops.back());
    for (auto [Dim, L] : enumerate(Chain.Loops))
      Fillings.insert(
          {L,
           {*matchDoLoop(*L), L->getLoopPreheader(), L->getLoopLatch(),
            unsigned(Dim), Dim ? nullptr : Chain.Offset}});
  }

  SmallVector<Loop *, 2> InOrder = Outermost.takeVector();
  sort(InOrder, [&](Loop *First, Loop *Second) {
    return DT.properlyDominates(First->getHeader(), Second->getHeader());
  });
  for (Loop *From : InOrder) {
    Filling &F = Fillings[From];
    Instruction *Next = &*B.GetInsertPoint();
    BasicBlock *Above = Next->getParent(),
               *Below = Above->splitBasicBlock(Next);
    F.Preheader->getTerminator()->setSuccessor(0, F.Do.Test->getSuccessor(1));
    F.Do.Test->setSuccessor(1, Below);
    Above->getTerminator()->setSuccessor(0, From->getHeader());
    F.Preheader = Above;
    B.SetInsertPoint(Next);
  }
  for (Filling &F : make_second_range(Fillings)) {
    const DoLoop &Own = F.Do, &Other = Reading[F.Dim];
    B.SetInsertPoint(F.Preheader->getTerminator());
    Value *Trip = B.CreateNSWSub(Other.Counter, Other.Start),
          *Runs = B.getTrue();
    if (F.Offset) {
      assume(Nest, B, B.CreateIsNotNeg(F.Offset));
      assume(
          Nest, B,
          B.CreateICmpSLE(B.CreateAdd(F.Offset, Own.NumTrips), Other.NumTrips));
      Trip = B.CreateNSWSub(Trip, F.Offset);
      Value *HasStarted = B.CreateIsNotNeg(Trip);
      Runs = B.CreateAnd(HasStarted, B.CreateICmpSLT(Trip, Own.NumTrips));
    } else {
      assume(Nest, B, B.CreateICmpEQ(Own.NumTrips, Other.NumTrips));
    }
    Value *Index = B.CreateNSWAdd(Trip, Own.Start);
    for (PHINode &Phi : make_early_inc_range(Own.Test->getParent()->phis())) {
      Phi.replaceAllUsesWith(&Phi == Own.Counter ? Index : Own.NumTrips);
      Phi.eraseFromParent();
    }
    Own.Test->setCondition(Runs);
    F.Latch->getTerminator()->replaceSuccessorWith(Own.Test->getParent(),
                                                   Own.Test->getSuccessor(1));
  }
}
