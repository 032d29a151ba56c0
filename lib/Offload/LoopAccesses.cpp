// An access is announced for every iteration that its loops may have. One that
// a condition skips costs time at worst.

#include "LoopAccesses.h"
#include "AddressBoxes.h"
#include "HostLoops.h"
#include "sluice/Support/RuntimeFunctions.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;
using namespace sluice;

static constexpr StringLiteral Mark = "sluice.announced";
static constexpr unsigned MaxAccesses = 256;

namespace {
/// The fields of a sluice_loop_access.
enum {
  Base,
  Strides,
  Counts = Strides + SLUICE_DIMS,
  Size = Counts + SLUICE_DIMS,
  Writes,
  NumFields
};
using Fields = std::array<const SCEV *, NumFields>;

struct Summary {
  Loop *Nest;
  SmallVector<Fields, 4> Accesses;
  SmallVector<Instruction *> Covered;
  SmallVector<Value *> Words;
};
} // namespace

static std::optional<Fields> describe(const Touch &T, const Loop &Nest,
                                      ScalarEvolution &SE) {
  std::optional<AddressBox> Box = T.Extent == Touch::Bytes
                                      ? boxOfAddress(T.Address, Nest, SE)
                                      : std::nullopt;
  if (!Box)
    return std::nullopt;
  Type *Word = Box->MayWrap->getType();
  Fields F = {Box->Base};
  copy(Box->Strides, &F[Strides]);
  copy(Box->Counts, &F[Counts]);
  // A size beyond any memory makes everything run.
  F[Size] = SE.getUMaxExpr(
      SE.getTruncateOrZeroExtend(SE.getSCEV(T.SizeInBytes), Word),
      SE.getNegativeSCEV(Box->MayWrap));
  F[Writes] = SE.getConstant(Word, T.Writes);
  return F;
}

static std::optional<Summary>
summarise(Loop &Nest, ScalarEvolution &SE, const SCEVExpander &Expander,
          function_ref<Effect(Instruction &)> EffectOf) {
  Summary Found = {&Nest};
  for (BasicBlock *BB : Nest.blocks())
    for (Instruction &I : *BB) {
      Effect E = EffectOf(I);
      if (E.Kind != Effect::Known || runtimeCallee(I))
        return std::nullopt;
      for (const Touch &T : E.Touches) {
        std::optional<Fields> F = describe(T, Nest, SE);
        if (!F || Found.Accesses.size() == MaxAccesses ||
            !all_of(*F, [&](const SCEV *Field) {
              return SE.isLoopInvariant(Field, &Nest) &&
                     Expander.isSafeToExpandAt(
                         Field, Nest.getLoopPreheader()->getTerminator());
            }))
          return std::nullopt;
        if (!is_contained(Found.Accesses, *F))
          Found.Accesses.push_back(*F);
      }
      if (!E.Touches.empty())
        Found.Covered.push_back(&I);
    }
  return Found.Accesses.empty() ? std::nullopt : std::optional(Found);
}

/// Whether all that moves does so in step, as the arrays of a sweep do.
static bool seemsToSweep(const Summary &S) {
  SmallDenseSet<ArrayRef<const SCEV *>> Steps;
  for (const Fields &F : S.Accesses)
    if (ArrayRef Step(&F[Strides], SLUICE_DIMS); !Step.back()->isZero())
      Steps.insert(Step);
  return Steps.size() <= 1;
}

static void emitAnnouncement(const Summary &S, Instruction *Before) {
  Function &F = *Before->getFunction();
  MDNode *Announced = MDNode::get(F.getContext(), {});
  IRBuilder<> B(&F.getEntryBlock().front());
  Type *Word = B.getInt64Ty();
  Value *List = B.CreateAlloca(ArrayType::get(Word, S.Words.size()), nullptr,
                               "sluice.accesses");
  B.SetInsertPoint(Before);
  B.SetInsertPoint(SplitBlockAndInsertIfThen(emitIsPending(B), Before, false));
  for (auto [Index, Field] : enumerate(S.Words))
    B.CreateStore(B.CreateFreeze(Field),
                  B.CreateConstInBoundsGEP1_32(Word, List, Index))
        ->setMetadata(Mark, Announced);
  CallInst *Call = B.CreateCall(
      F.getParent()->getOrInsertFunction("sluice_touch_loop", B.getVoidTy(),
                                         B.getPtrTy(), B.getInt32Ty()),
      {List, B.getInt32(S.Accesses.size())});
  Call->setDoesNotThrow();
  Call->setMetadata(Mark, Announced);
  for (Instruction *I : S.Covered)
    I->setMetadata(Mark, Announced);
}

void sluice::announceLoopsAtOnce(Function &F, const TargetLibraryInfo &Library,
                                 function_ref<Effect(Instruction &)> EffectOf,
                                 function_ref<void(const Loop &)> Explain) {
  DominatorTree DT(F);
  LoopInfo Loops(DT);
  if (ReversePostOrderTraversal<Function *> Order(&F);
      containsIrreducibleCFG<BasicBlock *>(Order, Loops))
    return;
  for (Loop *L : Loops.getLoopsInPreorder())
    ensurePreheader(*L, Loops, DT);
  SmallVector<std::pair<Summary, Instruction *>, 0> Found;
  {
    TargetLibraryInfo OwnLibrary = Library;
    AssumptionCache Assumptions(F);
    ScalarEvolution SE(F, OwnLibrary, Assumptions, DT, Loops);
    SCEVExpander Expander(SE, "sluice.loop", /*PreserveLCSSA=*/false);
    for (Loop *L : Loops.getLoopsInPreorder()) {
      if (!L->getLoopPreheader() ||
          (!Found.empty() && Found.back().first.Nest->contains(L)))
        continue;
      if (std::optional<Summary> S = summarise(*L, SE, Expander, EffectOf))
        Found.emplace_back(std::move(*S),
                           L->getLoopPreheader()->getTerminator());
    }
    for (auto &[S, Before] : Found) {
      if (seemsToSweep(S))
        Explain(*S.Nest);
      for (const Fields &Access : S.Accesses)
        for (const SCEV *Field : Access)
          S.Words.push_back(Expander.expandCodeFor(Field, nullptr, Before));
    }
  }
  for (const auto &[S, Before] : Found)
    emitAnnouncement(S, Before);
}

bool sluice::isAnnouncedByLoop(const Instruction &I) {
  return I.hasMetadata(Mark);
}

void sluice::forgetLoopAnnouncements(Function &F) {
  for (Instruction &I : instructions(F))
    I.setMetadata(Mark, nullptr);
}
