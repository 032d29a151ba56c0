// On a tiny grid even the tests around a launch show, and the calls behind them
// cost registers. So a time loop whose nests keep their size goes on in a copy
// without them, once the runtime has found every nest too small to launch:
//
//   for (; t < steps; t++) {     for (; t < steps; t++) {
//                                  if (!sluice_pending && all are small)
//                          ->        { for (; t < steps; t++) nests; break; }
//     launches, or else nests;     launches, or else nests;
//   }                            }
//
// Nothing in the copy can make work pending, so it has nothing to announce.

#include "PlainTimeLoops.h"
#include "Descriptors.h"
#include "PlainLaunch.h"
#include "StepCounts.h"
#include "sluice/Support/Definitions.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace sluice;

/// In instructions. A longer step hides the tests, and takes long to compile.
static constexpr unsigned MaxLoopSize = 1500;

/// The launches of L's nests; none unless each has the same size in every step.
static SmallVector<PlainLaunch> steadyLaunches(Loop &L,
                                               const Launchers &Launches) {
  SmallVector<PlainLaunch> Found;
  unsigned Size = 0;
  for (BasicBlock *BB : L.blocks())
    for (Instruction &I : *BB) {
      if (++Size > MaxLoopSize)
        return {};
      if (!Launches.contains(I))
        continue;
      if (runtimeCallee(I) != RuntimeFunction::Launch)
        return {};
      auto *Kernel = dyn_cast<GlobalVariable>(I.getOperand(0));
      if (Kernel && isHostStatement(*Kernel))
        continue;
      std::optional<PlainLaunch> Plain = PlainLaunch::match(cast<CallInst>(I));
      if (!Plain)
        return {};
      Found.push_back(*Plain);
    }
  bool Hoisted = false;
  for (const PlainLaunch &Plain : Found)
    for (Value *Word : Plain.Domain)
      if (!L.makeLoopInvariant(Word, Hoisted))
        return {};
  return Found;
}

/// Removes the calls that do nothing while nothing is pending. A launch
/// answers 0.
static void silence(ArrayRef<BasicBlock *> Blocks) {
  SmallVector<CallInst *> Calls;
  for (BasicBlock *BB : Blocks)
    for (Instruction &I : *BB)
      if (is_contained({RuntimeFunction::Launch, RuntimeFunction::Step,
                        RuntimeFunction::Touch, RuntimeFunction::Sync},
                       runtimeCallee(I)) ||
          isStepCount(I))
        Calls.push_back(cast<CallInst>(&I));
  for (CallInst *Call : Calls) {
    if (runtimeCallee(*Call) == RuntimeFunction::Launch) {
      for (Instruction *Store : argumentStores(*Call))
        Store->eraseFromParent();
      Call->replaceAllUsesWith(Constant::getNullValue(Call->getType()));
    }
    Call->eraseFromParent();
  }
  for (BasicBlock *BB : Blocks) {
    SimplifyInstructionsInBlock(BB);
    ConstantFoldTerminator(BB, /*DeleteDeadConditions=*/true);
  }
}

/// L is in simplified and closed form.
static void addQuietCopy(Loop &L, ArrayRef<PlainLaunch> Nests) {
  BasicBlock *Header = L.getHeader(), *Before = L.getLoopPreheader();
  Function &F = *Header->getParent();
  ValueToValueMapTy Copies;
  SmallVector<BasicBlock *> Blocks, Exits;
  for (BasicBlock *BB : L.blocks()) {
    Blocks.push_back(CloneBasicBlock(BB, Copies, ".quiet", &F));
    Copies[BB] = Blocks.back();
  }
  remapInstructionsInBlocks(Blocks, Copies);
  SmallVector<MDNode *> Scopes;
  identifyNoAliasScopesToClone(L.getBlocks(), Scopes);
  cloneAndAdaptNoAliasScopes(Scopes, Blocks, F.getContext(), "quiet");

  L.getUniqueExitBlocks(Exits);
  for (BasicBlock *Exit : Exits)
    for (PHINode &Phi : Exit->phis())
      for (unsigned I = 0, End = Phi.getNumIncomingValues(); I != End; ++I) {
        Value *Left = Phi.getIncomingValue(I), *Copy = Copies.lookup(Left);
        Phi.addIncoming(Copy ? Copy : Left,
                        cast<BasicBlock>(Copies[Phi.getIncomingBlock(I)]));
      }
  auto *Entry = BasicBlock::Create(F.getContext(), "quiet", &F, Blocks.front());
  IRBuilder<> B(Entry);
  B.CreateBr(Blocks.front());
  for (PHINode &Phi : Header->phis()) {
    auto *Copy = cast<PHINode>(Copies[&Phi]);
    Copy->setIncomingValueForBlock(Before, &Phi);
    Copy->replaceIncomingBlockWith(Before, Entry);
  }

  BasicBlock *Step = Header->splitBasicBlock(Header->getFirstNonPHIIt());
  Header->getTerminator()->eraseFromParent();
  B.SetInsertPoint(Header);
  Value *Quiet = B.CreateNot(emitIsPending(B));
  for (const PlainLaunch &Nest : Nests)
    Quiet = B.CreateAnd(Quiet, Nest.emitIsSmall(B));
  B.CreateCondBr(Quiet, Entry, Step);
  silence(Blocks);
}

bool sluice::addPlainTimeLoops(Function &F, const Launchers &Launches) {
  if (F.hasOptNone() || F.hasOptSize())
    return false;
  SmallVector<WeakVH> Steps;
  for (BasicBlock &BB : F)
    for (Instruction &I : BB)
      if (runtimeCallee(I) == RuntimeFunction::Step)
        Steps.push_back(&I);

  bool Changed = false;
  DominatorTree DT(F);
  LoopInfo Loops(DT);
  SmallPtrSet<BasicBlock *, 4> Seen;
  for (Value *Step : Steps) {
    Loop *L =
        Step ? Loops.getLoopFor(cast<CallInst>(Step)->getParent()) : nullptr;
    if (!L || !Seen.insert(L->getHeader()).second)
      continue;
    Changed = true;
    simplifyLoop(L, &DT, &Loops, nullptr, nullptr, nullptr,
                 /*PreserveLCSSA=*/false);
    if (!L->isLoopSimplifyForm() ||
        !all_of(L->blocks(), [](BasicBlock *BB) { return canBeCopied(*BB); }))
      continue;
    SmallVector<PlainLaunch> Nests = steadyLaunches(*L, Launches);
    if (Nests.empty())
      continue;
    formLCSSARecursively(*L, DT, &Loops, nullptr);
    addQuietCopy(*L, Nests);
    EliminateUnreachableBlocks(F);
    DT.recalculate(F);
    Loops.releaseMemory();
    Loops.analyze(DT);
  }
  return Changed;
}
