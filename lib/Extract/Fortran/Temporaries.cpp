// Moves the loops that fill a temporary array into those that read it, where
// they run once, for the element that is wanted:
//
//   t = malloc(...)
//   for (i) t[i] = f(i);      ->     for (i) { x = f(i); a[i] = g(x); }
//   for (i) a[i] = g(t[i]);
//
// Now f may see what has been stored in a. So if the reading loops store
// anything, each iteration must have a cell of its own, and the kernel must
// turn out to have independent iterations.

#include "Flang.h"
#include "sluice/Support/Reasons/Fortran.def"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/Analysis/ScalarEvolutionDivision.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::fortran;

namespace {
/// An access that moves through the array with each of its loops.
struct Walk {
  Instruction *Access;
  /// Innermost first, as is Steps, which is in bytes.
  SmallVector<Loop *, 4> Loops;
  SmallVector<const SCEV *, 4> Steps;
  /// Of its first element, in elements.
  const SCEV *Offset;
};

class Fuser {
public:
  Fuser(PreparedNest &Nest, CopyAnalyses &Analyses, CallInst &Array)
      : Nest(Nest), Array(Array), Loops(Analyses.get<LoopAnalysis>(*Nest.Body)),
        SE(Analyses.get<ScalarEvolutionAnalysis>(*Nest.Body)),
        DT(Analyses.get<DominatorTreeAnalysis>(*Nest.Body)) {}

  /// Changes nothing.
  bool analyse();
  void fuse();

private:
  bool findAccesses();
  std::optional<Walk> walkOf(Instruction &Access);
  bool mayMove(Loop *From) const;
  bool writesOwnCell(Instruction &Write) const;

  PreparedNest &Nest;
  CallInst &Array;
  LoopInfo &Loops;
  ScalarEvolution &SE;
  DominatorTree &DT;
  SmallVector<Walk, 2> Stores, Loads;
  /// The outermost loops of Stores.
  SmallSetVector<Loop *, 2> Fillers;
  SmallVector<Instruction *, 1> Frees;
};
} // namespace

std::optional<Walk> Fuser::walkOf(Instruction &Access) {
  Walk Found = {&Access};
  const SCEV *At = SE.getMinusSCEV(
      SE.getSCEV(getLoadStorePointerOperand(&Access)), SE.getSCEV(&Array));
  for (Loop *L = Loops.getLoopFor(Access.getParent());
       L && !L->contains(&Array); L = L->getParentLoop()) {
    auto *Moves = dyn_cast<SCEVAddRecExpr>(At);
    std::optional<DoLoop> Do = matchDoLoop(*L);
    if (!Moves || Moves->getLoop() != L || !Moves->isAffine() || !Do ||
        Do->Step != 1 || !Do->Start->getType()->isIntegerTy(64) ||
        !L->getExitingBlock())
      return std::nullopt;
    Found.Loops.push_back(L);
    Found.Steps.push_back(Moves->getStepRecurrence(SE));
    At = Moves->getStart();
  }
  const SCEV *Size = SE.getElementSize(&Access), *Rest = nullptr;
  if (Found.Loops.empty() || Found.Steps[0] != Size)
    return std::nullopt;
  SCEVDivision::divide(SE, At, Size, &Found.Offset, &Rest);
  return Rest->isZero() ? std::optional(Found) : std::nullopt;
}

bool Fuser::findAccesses() {
  SmallVector<Value *> Pointers = {&Array};
  while (!Pointers.empty())
    for (Use &U : Pointers.pop_back_val()->uses()) {
      auto *I = cast<Instruction>(U.getUser());
      bool IsStore = isa<StoreInst>(I);
      if (isa<GetElementPtrInst>(I)) {
        Pointers.push_back(I);
      } else if (isCallTo(*I, "free")) {
        Frees.push_back(I);
      } else if (!isa<LoadInst, StoreInst>(I) || U.getOperandNo() != IsStore) {
        return false;
      } else if (std::optional<Walk> W = walkOf(*I)) {
        (IsStore ? Stores : Loads).push_back(*W);
      } else {
        return false;
      }
    }
  return !Stores.empty() && !Loads.empty();
}

/// Of what the program can see: guesses and temporaries do not count.
static bool writesVariable(const Instruction &I) {
  if (auto *Store = dyn_cast<StoreInst>(&I))
    return !isCallTo(*getUnderlyingObject(Store->getPointerOperand()),
                     "malloc");
  return isa<MemIntrinsic>(I);
}

/// Any other call that writes is refused later.
bool Fuser::mayMove(Loop *From) const {
  Loop *To = Loads[0].Loops.back();
  if (From == To || !DT.dominates(From->getExitBlock(), To->getHeader()))
    return false;
  for (Loop *L : From->getLoopsInPreorder()) {
    if (!L->getExitBlock() || !L->getExitBlock()->phis().empty() ||
        none_of(Stores,
                [&](const Walk &W) { return is_contained(W.Loops, L); }) ||
        range_size(L->getHeader()->phis()) != 2)
      return false;
  }
  SmallVector<const Value *> Sources;
  for (BasicBlock *BB : From->blocks())
    for (Instruction &I : *BB) {
      if (isa<StoreInst>(I) &&
          none_of(Stores, [&](const Walk &W) { return W.Access == &I; }))
        return false;
      if (auto *Load = dyn_cast<LoadInst>(&I))
        getUnderlyingObjects(Load->getPointerOperand(), Sources);
    }
  auto MayChangeSource = [&](Instruction &I) {
    auto *Store = dyn_cast<StoreInst>(&I);
    return writesVariable(I) ||
           (Store && is_contained(Sources, getUnderlyingObject(
                                               Store->getPointerOperand())));
  };
  df_iterator_default_set<BasicBlock *> Seen;
  Seen.insert(To->getHeader());
  BasicBlock *Start = From->getHeader();
  return none_of(depth_first_ext(Start, Seen),
                 [&](BasicBlock *BB) { return any_of(*BB, MayChangeSource); });
}

/// An independent kernel may still hand a reduction or a counter from one
/// iteration to the next, and a row's iterations see what is stored before it.
bool Fuser::writesOwnCell(Instruction &Write) const {
  ArrayRef<Loop *> Reading = Loads[0].Loops;
  if (Loops.getLoopFor(Write.getParent()) != Reading[0])
    return false;
  auto *Block = dyn_cast<MemIntrinsic>(&Write);
  const SCEV *At = SE.getSCEV(Block ? Block->getRawDest()
                                    : getLoadStorePointerOperand(&Write));
  // Under a mask, the descriptor is read in the loop, so At is no recurrence.
  return all_of(Reading, [&](Loop *L) {
    return SCEVExprContains(At, [&](const SCEV *Part) {
      auto *Moves = dyn_cast<SCEVAddRecExpr>(Part);
      return Moves && Moves->getLoop() == L;
    });
  });
}

bool Fuser::analyse() {
  if (!findAccesses())
    return false;
  const Walk &Read = Loads[0];
  auto IsLike = [&](const Walk &W) {
    return W.Steps == Read.Steps &&
           getLoadStoreType(W.Access) == getLoadStoreType(Read.Access) &&
           SE.isLoopInvariant(W.Offset, W.Loops.back());
  };
  auto IsFixed = [&](const SCEV *S) {
    return SE.dominates(S, Read.Loops.back()->getLoopPreheader()) &&
           SCEVExpander(SE, "").isSafeToExpand(S);
  };
  auto ReadsAll = [&](const Walk &W) {
    return IsLike(W) && W.Loops == Read.Loops && W.Offset->isZero();
  };
  auto FillsPart = [&](const Walk &W) {
    auto Disagrees = [&](const Walk &Other) {
      return W.Loops[0] == Other.Loops[0] && W.Offset != Other.Offset;
    };
    return IsLike(W) && IsFixed(W.Offset) && none_of(Stores, Disagrees) &&
           mayMove(W.Loops.back());
  };
  if (!all_of(Read.Steps, IsFixed) || !all_of(Loads, ReadsAll) ||
      !all_of(Stores, FillsPart))
    return false;
  for (BasicBlock *BB : Read.Loops.back()->blocks())
    for (Instruction &I : *BB)
      if (writesVariable(I) && !writesOwnCell(I))
        return false;
  for (const Walk &W : Stores)
    Fillers.insert(W.Loops.back());
  return true;
}

void Fuser::fuse() {
  const Walk &Read = Loads[0];
  if (any_of(Read.Loops.back()->blocks(),
             [](BasicBlock *BB) { return any_of(*BB, writesVariable); }))
    Nest.Body->addFnAttr(IndependentAttribute);

  // All that needs the analyses comes before the first change of a branch.
  SmallVector<DoLoop, 4> Reading;
  for (Loop *L : Read.Loops)
    Reading.push_back(*matchDoLoop(*L));
  IRBuilder<> B(&*Reading[0].Test->getSuccessor(0)->getFirstInsertionPt());
  SCEVExpander Expander(SE, "");
  auto ValueOf = [&](const SCEV *S) {
    return Expander.expandCodeFor(
        S, B.getInt64Ty(),
        Read.Loops.back()->getLoopPreheader()->getTerminator());
  };
  // Rows do not meet, so no two iterations have the same element.
  for (unsigned Dim = 1; Dim < Reading.size(); ++Dim) {
    Value *Row =
        B.CreateMul(ValueOf(Read.Steps[Dim - 1]), Reading[Dim - 1].NumTrips);
    assume(Nest, B, B.CreateICmpSGE(ValueOf(Read.Steps[Dim]), Row));
  }
  struct Filling {
    DoLoop Do;
    BasicBlock *Preheader, *Latch;
    unsigned Dim;
    /// Null if it covers the whole of its dimension.
    Value *Offset;
  };
  SmallMapVector<Loop *, Filling, 4> Fillings;
  for (const Walk &W : Stores)
    for (auto [Dim, L] : enumerate(W.Loops))
      Fillings.insert({L,
                       {*matchDoLoop(*L), L->getLoopPreheader(),
                        L->getLoopLatch(), unsigned(Dim),
                        Dim || (Stores.size() == 1 && W.Offset->isZero())
                            ? nullptr
                            : ValueOf(W.Offset)}});

  Type *Ty = getLoadStoreType(Read.Access);
  Value *Element =
      IRBuilder<>(&Nest.Body->getEntryBlock().front()).CreateAlloca(Ty);
  B.CreateStore(Constant::getNullValue(Ty), Element);
  for (const Walk &W : concat<Walk>(Stores, Loads))
    W.Access->setOperand(isa<StoreInst>(W.Access), Element);

  // Each dominates the reading loops, so they have an order.
  SmallVector<Loop *, 2> InOrder = Fillers.takeVector();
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
  for (Instruction *Free : Frees)
    Free->eraseFromParent();
  Array.replaceAllUsesWith(PoisonValue::get(Array.getType()));
  Array.eraseFromParent();
}

Error sluice::fortran::removeTemporaries(PreparedNest &Nest,
                                         CopyAnalyses &Analyses) {
  Function &Body = *Nest.Body;
  while (true) {
    SmallVector<CallInst *> Arrays;
    for (Instruction &I : instructions(Body))
      if (isCallTo(I, "malloc"))
        Arrays.push_back(cast<CallInst>(&I));
    if (Arrays.empty())
      return Error::success();
    Analyses.canonicalizeLoops(Body);
    if (none_of(Arrays, [&](CallInst *Array) {
          Fuser F(Nest, Analyses, *Array);
          if (!F.analyse())
            return false;
          F.fuse();
          return true;
        }))
      return refuse(Reason::ArrayTemporary, Nest.placeOf(*Arrays[0]));
    Analyses.simplify(Body);
  }
}
