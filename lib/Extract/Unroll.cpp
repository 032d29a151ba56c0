// Loop transformations on the copy of a nest.

#include "Unroll.h"
#include "Fortran/Flang.h"
#include "Guesses.h"
#include "sluice/Stream/IR.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/ScalarEvolutionPatternMatch.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/LoopRotationUtils.h"
#include "llvm/Transforms/Utils/UnrollLoop.h"

using namespace llvm;
using namespace sluice;

static constexpr unsigned MaxTrips = 257, ComponentTrips = 5;
/// A loop with more is rather a dimension of the grid than one over members.
static constexpr unsigned MemberTrips = 33;

static bool hasStores(const Loop &L) {
  return any_of(L.blocks(),
                [](BasicBlock *BB) { return any_of(*BB, IsaPred<StoreInst>); });
}

/// Whether unrolling is what makes the loop's accesses into taps.
static bool indexesByCounter(const Loop &L, ScalarEvolution &SE) {
  bool Stores = false;
  for (BasicBlock *BB : L.blocks())
    for (Instruction &I : *BB) {
      Value *Address = getLoadStorePointerOperand(&I);
      if (!Address)
        continue;
      const Value *Object = getUnderlyingObject(Address);
      auto *Global = dyn_cast<GlobalVariable>(Object);
      const SCEV *Form = SE.getSCEV(Address);
      if (isa<AllocaInst>(Object) || (Global && Global->isConstant() &&
                                      SE.hasComputableLoopEvolution(Form, &L)))
        return true;
      Stores |= isa<StoreInst>(I) && !L.isLoopInvariant(Address);
    }
  // A loop that only sums, in a nest that stores, is a loop over taps.
  return !Stores && hasStores(*L.getOutermostLoop());
}

/// Whether L runs over the cells of a block, whose start an outer loop gives.
static bool isBlock(const Loop &L, unsigned Trips, ScalarEvolution &SE) {
  return Trips > ComponentTrips &&
         any_of(L.getHeader()->phis(), [&](PHINode &Phi) {
           using namespace SCEVPatternMatch;
           return Phi.getType()->isIntegerTy() &&
                  match(SE.getSCEV(&Phi),
                        m_scev_AffineAddRec(
                            m_scev_AffineAddRec(m_SCEV(),
                                                m_scev_SpecificInt(Trips - 1)),
                            m_scev_One()));
         });
}

static bool shouldUnroll(const Loop &L, unsigned Trips, ScalarEvolution &SE,
                         const DominatorTree &DT) {
  const Loop *Parent = L.getParentLoop();
  if (!Parent || !Trips || Trips > MaxTrips)
    return false;
  // Only the iterations of a kernel's loops are proved independent.
  const Function &Body = *L.getHeader()->getParent();
  if (Body.hasFnAttribute(fortran::IndependentAttribute) && hasStores(L))
    return false;
  unsigned Size = 0;
  for (BasicBlock *BB : L.blocks())
    Size += BB->size();
  if (Size * Trips + Body.getInstructionCount() > MaxNestInstructions)
    return false;
  bool IsExtra =
      L.getLoopDepth() > stream::NumDims || Parent->getSubLoops().size() > 1;
  return (IsExtra && Trips <= MemberTrips && !isBlock(L, Trips, SE)) ||
         findOptionMDForLoop(&L, ShortLoopOption) ||
         (Parent->getLoopLatch() &&
          !DT.dominates(L.getHeader(), Parent->getLoopLatch())) ||
         (Trips <= ComponentTrips && !SE.getSmallConstantTripCount(Parent)) ||
         indexesByCounter(L, SE);
}

/// The count of a loop from k to k + 1 is known too, although it would not run
/// if that overflowed. Unrolling keeps its first test.
static unsigned tripsOf(const Loop &L, ScalarEvolution &SE) {
  unsigned Trips = SE.getSmallConstantTripCount(&L);
  if (Trips || !SE.isBackedgeTakenCountMaxOrZero(&L))
    return Trips;
  Trips = SE.getSmallConstantMaxTripCount(&L);
  return Trips <= ComponentTrips ? Trips : 0;
}

static bool unrollInnermostLoops(Function &Body, CopyAnalyses &Analyses) {
  Analyses.canonicalizeLoops(Body);
  auto &Loops = Analyses.get<LoopAnalysis>(Body);
  auto &SE = Analyses.get<ScalarEvolutionAnalysis>(Body);
  auto &DT = Analyses.get<DominatorTreeAnalysis>(Body);
  // Decide first: a loop's siblings are a reason even if they go before it.
  SmallVector<std::pair<Loop *, unsigned>> Chosen;
  for (Loop *L : Loops.getLoopsInPreorder()) {
    unsigned Trips = L->isInnermost() ? tripsOf(*L, SE) : 0;
    if (shouldUnroll(*L, Trips, SE, DT))
      Chosen.push_back({L, Trips});
  }
  bool Changed = false;
  for (auto [L, Trips] : Chosen) {
    if (Body.getInstructionCount() > MaxNestInstructions)
      break;
    UnrollLoopOptions Options = {};
    Options.Count = Trips;
    Options.Force = Options.ForgetAllSCEV = true;
    Changed |= UnrollLoop(L, Options, &Loops, &SE, &DT,
                          &Analyses.get<AssumptionAnalysis>(Body),
                          &Analyses.get<TargetIRAnalysis>(Body), nullptr,
                          true) == LoopUnrollResult::FullyUnrolled;
  }
  return Changed;
}

void sluice::unrollShortLoops(Function &Body, CopyAnalyses &Analyses) {
  while (unrollInnermostLoops(Body, Analyses)) {
    Analyses.simplify(Body);
    // A test that only a loop without end would fail leaves one behind.
    for (Instruction &I : make_early_inc_range(instructions(Body)))
      if (isa<AssumeInst>(I))
        I.eraseFromParent();
  }
}

/// The load that V is, if nothing is written between it and the end of BB.
static LoadInst *asFreshLoad(Value *V, BasicBlock *BB) {
  auto *Load = dyn_cast<LoadInst>(V);
  for (; Load && Load->isSimple() && BB; BB = BB->getSinglePredecessor())
    for (Instruction &I : reverse(*BB))
      if (&I == Load || I.mayWriteToMemory())
        return &I == Load ? Load : nullptr;
  return nullptr;
}

/// Where the body shares a load with the loop's test, as of a bound behind a
/// reference, rotation makes a value that seems to be carried. Loads it anew.
static void reloadRotatedValues(Loop &L) {
  BasicBlock *Header = L.getHeader();
  for (PHINode &Phi : make_early_inc_range(Header->phis())) {
    if (Phi.getNumIncomingValues() != 2)
      continue;
    LoadInst *One =
                 asFreshLoad(Phi.getIncomingValue(0), Phi.getIncomingBlock(0)),
             *Other =
                 asFreshLoad(Phi.getIncomingValue(1), Phi.getIncomingBlock(1));
    if (!One || !Other || !One->isIdenticalTo(Other))
      continue;
    Instruction *Again = One->clone();
    Again->insertBefore(Header->getFirstInsertionPt());
    Phi.replaceAllUsesWith(Again);
    Phi.eraseFromParent();
  }
}

void sluice::rotateLoops(Function &Body, CopyAnalyses &Analyses) {
  Analyses.canonicalizeLoops(Body);
  auto &Loops = Analyses.get<LoopAnalysis>(Body);
  SmallVector<Loop *, 4> Preorder = Loops.getLoopsInPreorder();
  for (Loop *L : reverse(Preorder))
    if (L->getLoopLatch() && !L->isLoopExiting(L->getLoopLatch()))
      LoopRotation(L, &Loops, &Analyses.get<TargetIRAnalysis>(Body),
                   &Analyses.get<AssumptionAnalysis>(Body),
                   &Analyses.get<DominatorTreeAnalysis>(Body), nullptr, nullptr,
                   SimplifyQuery(Body.getDataLayout()), /*RotationOnly=*/true,
                   MaxNestInstructions, /*IsUtilMode=*/true);
  for (Loop *L : Preorder)
    reloadRotatedValues(*L);
  Analyses.canonicalizeLoops(Body);
}
