//   for (t = 0; t < n; t++) {        for (t = 0; t < n; t++) {
//     sluice_step();            ->     sluice_step();
//                                      sluice_steps_left(n - 1 - t);
//
// A loop that data may end gets none: its limit is usually far off.

#include "StepCounts.h"
#include "Launchers.h"
#include "sluice/Support/Callees.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;
using namespace sluice;

static constexpr StringLiteral Name = "sluice_steps_left";

bool sluice::isStepCount(const Instruction &I) { return calleeName(I) == Name; }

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

static void countStepsIn(Function &F, ArrayRef<CallInst *> Steps,
                         TargetLibraryInfo Library) {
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
    const SCEV *Count = countOf(*L, SE);
    if (!Count)
      continue;
    IRBuilder<> B(Next);
    Type *Word = B.getInt64Ty();
    const SCEV *Left =
        SE.getAddRecExpr(SE.getTruncateOrZeroExtend(Count, Word),
                         SE.getMinusOne(Word), L, SCEV::FlagAnyWrap);
    if (!Expander.isSafeToExpandAt(Left, Next))
      continue;
    B.CreateCall(F.getParent()->getOrInsertFunction(Name, B.getVoidTy(), Word),
                 Expander.expandCodeFor(Left, Word, Next))
        ->setDoesNotThrow();
  }
}

void sluice::countSteps(Module &M, const TargetLibraryInfo &Library) {
  MapVector<Function *, SmallVector<CallInst *>> Steps;
  for (CallInst *Step : callsTo(M, RuntimeFunction::Step))
    Steps[Step->getFunction()].push_back(Step);
  for (auto &[F, Own] : Steps)
    countStepsIn(*F, Own, Library);
}
