//   for (t = 0; t < n; t++) {        for (t = 0; t < n; t++) {
//     sluice_step();            ->     sluice_step();
//                                      sluice_steps_left(n - 1 - t);
//
// A loop that data may end gets none: its limit is usually far off. If the CPU
// may run ahead of a reduction, such a loop tells what it tests instead:
//
//   do {                             do {
//     sluice_step();                   sluice_step();
//                               ->     sluice_steps_at_most(n - 1 - t);
//     ...                              ...
//                                      sluice_step_test(r, tol);
//   } while (r > tol && ++t < n);    } while (r > tol && ++t < n);

#include "StepCounts.h"
#include "Descriptors.h"
#include "Launchers.h"
#include "sluice/Support/Callees.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;
using namespace sluice;

static constexpr StringLiteral StepsLeft = "sluice_steps_left",
                               StepsAtMost = "sluice_steps_at_most",
                               StepTest = "sluice_step_test";

bool sluice::isStepCount(const Instruction &I) {
  return is_contained({StepsLeft, StepsAtMost, StepTest}, calleeName(I));
}

static void callHint(IRBuilderBase &B, StringRef Name, ArrayRef<Value *> Args) {
  auto *Ty = FunctionType::get(
      B.getVoidTy(), map_to_vector(Args, [](Value *V) { return V->getType(); }),
      false);
  B.CreateCall(B.GetInsertBlock()->getModule()->getOrInsertFunction(Name, Ty),
               Args)
      ->setDoesNotThrow();
}

/// Whether the block only leads to an exception or to the program's end.
static bool isFailure(const BasicBlock &Exit) {
  constexpr unsigned MaxBlocks = 16;
  SmallSetVector<const BasicBlock *, MaxBlocks> Reached;
  Reached.insert(&Exit);
  for (unsigned I = 0; I < Reached.size(); ++I) {
    if (Reached[I]->isEHPad())
      continue;
    if (I == MaxBlocks || isa<ReturnInst>(Reached[I]->getTerminator()) ||
        any_of(*Reached[I], [](const Instruction &Each) {
          return runtimeCallee(Each) == RuntimeFunction::RegionEnd;
        }))
      return false;
    Reached.insert_range(successors(Reached[I]));
  }
  return true;
}

/// How often the loop repeats unless it fails, or null.
static const SCEV *countOf(const Loop &L, ScalarEvolution &SE) {
  SmallVector<Loop::Edge> Exits;
  L.getExitEdges(Exits);
  SmallVector<const SCEV *> Counts;
  for (auto [From, To] : Exits)
    if (const SCEV *Count = SE.getExitCount(&L, From);
        !isa<SCEVCouldNotCompute>(Count))
      Counts.push_back(Count);
    else if (!isFailure(*To))
      return nullptr;
  return Counts.empty()
             ? nullptr
             : SE.getUMinFromMismatchedTypes(Counts, /*Sequential=*/true);
}

/// What the ways out of the loop depend on, unless it fails. Logic is taken
/// apart.
static SmallVector<Value *> exitTestsOf(const Loop &L) {
  using namespace PatternMatch;
  SmallVector<Loop::Edge> Exits;
  L.getExitEdges(Exits);
  SmallSetVector<Value *, 8> Conditions;
  for (auto [From, To] : Exits)
    if (auto *Branch = dyn_cast<BranchInst>(From->getTerminator());
        !isFailure(*To))
      Conditions.insert(Branch ? Branch->getCondition()
                               : From->getTerminator());
  SmallVector<Value *> Tests;
  for (unsigned I = 0; I < Conditions.size(); ++I) {
    Value *Condition = Conditions[I], *X, *Y;
    if (match(Condition, m_LogicalOp(m_Value(X), m_Value(Y))))
      Conditions.insert_range(ArrayRef{X, Y});
    else if (match(Condition,
                   m_CombineOr(m_Not(m_Value(X)), m_Freeze(m_Value(X)))))
      Conditions.insert(X);
    else
      Tests.push_back(Condition);
  }
  return Tests;
}

/// The one comparison of floating-point numbers that may end the loop, or null.
static FCmpInst *findResidualTest(const Loop &L) {
  SmallVector<FCmpInst *> Tests;
  for (Value *Condition : exitTestsOf(L))
    if (auto *Test = dyn_cast<FCmpInst>(Condition);
        Test && L.contains(Test) && Test->isRelational() &&
        !Test->isCommutative() &&
        (Test->getOperand(0)->getType()->isFloatTy() ||
         Test->getOperand(0)->getType()->isDoubleTy()))
      Tests.push_back(Test);
  return Tests.size() == 1 ? Tests.front() : nullptr;
}

static bool isLoadedIn(const Loop &L, Value *V) {
  if (auto *Cast = dyn_cast<CastInst>(V))
    V = Cast->getOperand(0);
  return isa<LoadInst>(V) && L.contains(cast<LoadInst>(V));
}

/// For a limit that is loaded in each step, as in `t < settings->steps`. The
/// hint comes with the test, for the step that follows.
static bool countToLoadedLimit(const Loop &L, ScalarEvolution &SE) {
  const SmallVector<Value *> Tests = exitTestsOf(L);
  for (Value *Condition : Tests) {
    auto *Test = dyn_cast<ICmpInst>(Condition);
    if (!Test || !L.contains(Test) ||
        !Test->getOperand(0)->getType()->isIntegerTy())
      continue;
    for (unsigned Side : {0, 1}) {
      Value *Counter = Test->getOperand(Side),
            *Limit = Test->getOperand(1 - Side);
      auto *Rising = dyn_cast<SCEVAddRecExpr>(SE.getSCEV(Counter));
      if (!Rising || Rising->getLoop() != &L || !isLoadedIn(L, Limit) ||
          !Rising->getStepRecurrence(SE)->isOne())
        continue;
      const CmpInst::Predicate Order =
          Side ? Test->getSwappedPredicate() : Test->getPredicate();
      const bool Reaches = ICmpInst::isLE(Order) || ICmpInst::isGT(Order);
      IRBuilder<> B(Test);
      Value *Left = B.CreateSub(B.CreateSub(Limit, Counter),
                                ConstantInt::get(Limit->getType(), !Reaches));
      callHint(B, Tests.size() == 1 ? StepsLeft : StepsAtMost,
               B.CreateZExtOrTrunc(B.CreateFreeze(Left), B.getInt64Ty()));
      return true;
    }
  }
  return false;
}

static void countStepsIn(Function &F, ArrayRef<CallInst *> Steps,
                         TargetLibraryInfo Library, bool HasReductions) {
  DominatorTree DT(F);
  LoopInfo Loops(DT);
  AssumptionCache Assumptions(F);
  ScalarEvolution SE(F, Library, Assumptions, DT, Loops);
  SCEVExpander Expander(SE, "steps", /*PreserveLCSSA=*/false);
  SmallPtrSet<Loop *, 4> Seen;
  for (CallInst *Step : Steps) {
    Loop *L = Loops.getLoopFor(Step->getParent());
    Instruction *Next = Step->getNextNode();
    if (!L || !Seen.insert(L).second ||
        any_of(L->blocks(), [](auto *BB) { return any_of(*BB, isStepCount); }))
      continue;
    // Such a loop starts one step more than it runs.
    const bool TestsFirst =
        L->isLoopExiting(Step->getParent()) &&
        none_of(make_range(Next->getIterator(), Next->getParent()->end()),
                [](Instruction &I) {
                  return isa<CallBase>(I) && I.mayWriteToMemory();
                });
    const SCEV *Count = countOf(*L, SE);
    const bool IsExact = Count;
    if (!IsExact && !HasReductions)
      continue;
    if (FCmpInst *Test = IsExact ? nullptr : findResidualTest(*L)) {
      IRBuilder<> B(Test);
      callHint(B, StepTest,
               {B.CreateFPExt(Test->getOperand(0), B.getDoubleTy()),
                B.CreateFPExt(Test->getOperand(1), B.getDoubleTy())});
    }
    if (!IsExact && countToLoadedLimit(*L, SE))
      continue;
    if (!IsExact)
      Count = SE.getSymbolicMaxBackedgeTakenCount(L);
    if (isa<SCEVCouldNotCompute>(Count))
      continue;
    IRBuilder<> B(Next);
    Type *Word = B.getInt64Ty();
    Count = SE.getTruncateOrZeroExtend(Count, Word);
    if (TestsFirst)
      Count = SE.getMinusSCEV(Count, SE.getOne(Word));
    const SCEV *Left =
        SE.getAddRecExpr(Count, SE.getMinusOne(Word), L, SCEV::FlagAnyWrap);
    if (!Expander.isSafeToExpandAt(Left, Next))
      continue;
    callHint(B, IsExact ? StepsLeft : StepsAtMost,
             Expander.expandCodeFor(Left, Word, Next));
  }
}

void sluice::countSteps(Module &M, const TargetLibraryInfo &Library,
                        bool MayChooseGPU) {
  const bool HasReductions =
      any_of(callsTo(M, RuntimeFunction::Launch), [](CallInst *Launch) {
        std::optional<stream::Kernel> K = kernelOf(Launch->getArgOperand(0));
        return K && !K->Accumulators.empty();
      });
  if (!HasReductions && !MayChooseGPU)
    return;
  MapVector<Function *, SmallVector<CallInst *>> Steps;
  for (CallInst *Step : callsTo(M, RuntimeFunction::Step))
    Steps[Step->getFunction()].push_back(Step);
  for (auto &[F, Own] : Steps)
    countStepsIn(*F, Own, Library, HasReductions);
}
