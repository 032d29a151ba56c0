// Moves the loops that fill a temporary array into those that read it, where
// they run once, for the element that is wanted:
//
//   t = malloc(...)
//   for (i) t[i] = f(i);      ->     for (i) { x = f(i); a[i] = g(x); }
//   for (i) a[i] = g(t[i]);
//
// Now f may see what has been stored in a. So if the reading loops store
// anything, each iteration must have a cell of its own, and the kernel must
// turn out to have independent iterations. Where that fails, the array can
// stay as a buffer (Buffers.h).

#include "Buffers.h"
#include "Flang.h"
#include "Joins.h"
#include "sluice/Extract/Directives.h"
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

  /// Each changes nothing if it returns false.
  bool fuse();
  bool makeLocal();
  bool keep(unsigned Number);

private:
  bool findAccesses();
  bool findWalks();
  std::optional<Walk> walkOf(Instruction &Access);
  bool mayMove(Loop *From) const;
  bool writesOwnCell(Instruction &Write) const;
  bool mayFuse();
  void replaceBy(Value *Address);

  PreparedNest &Nest;
  CallInst &Array;
  LoopInfo &Loops;
  ScalarEvolution &SE;
  DominatorTree &DT;
  SmallVector<Instruction *> Accesses, Frees;
  SmallVector<Walk, 2> Stores, Loads;
};
} // namespace

std::optional<Walk> Fuser::walkOf(Instruction &Access) {
  Walk Found = {&Access};
  const SCEV *At = SE.getMinusSCEV(
      SE.getSCEV(getLoadStorePointerOperand(&Access)), SE.getSCEV(&Array));
  for (Loop *L = Loops.getLoopFor(Access.getParent());
       L && !L->contains(&Array); L = L->getParentLoop()) {
    auto *Moves = dyn_cast<SCEVAddRecExpr>(At);
    if (!Moves || Moves->getLoop() != L || !Moves->isAffine() ||
        !walksArray(*L))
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
      if (isa<GetElementPtrInst>(I))
        Pointers.push_back(I);
      else if (isCallTo(*I, "free"))
        Frees.push_back(I);
      else if (isa<LoadInst, StoreInst>(I) &&
               U.getOperandNo() == isa<StoreInst>(I))
        Accesses.push_back(I);
      else
        return false;
    }
  return true;
}

bool Fuser::findWalks() {
  if (!findAccesses())
    return false;
  for (Instruction *I : Accesses) {
    std::optional<Walk> W = walkOf(*I);
    if (!W)
      return false;
    (isa<StoreInst>(I) ? Stores : Loads).push_back(*W);
  }
  return !Stores.empty() && !Loads.empty();
}

/// Any other call that writes is refused later.
bool Fuser::mayMove(Loop *From) const {
  Loop *To = Loads[0].Loops.back();
  auto IsWalked = [&](Loop *L) {
    return any_of(Stores,
                  [&](const Walk &W) { return is_contained(W.Loops, L); });
  };
  if (From == To || !onlyCounts(*From, IsWalked) ||
      !DT.dominates(From->getExitBlock(), To->getHeader()))
    return false;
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
  // Stores to variables are judged by the kernel's dependences.
  if (hasAny(*To, [&](Instruction &I) {
        return !writesVariable(I) && MayChangeSource(I);
      }))
    return false;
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

bool Fuser::mayFuse() {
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
  return all_of(Read.Steps, IsFixed) && all_of(Loads, ReadsAll) &&
         all_of(Stores, FillsPart) &&
         !hasAny(*Read.Loops.back(), [&](Instruction &I) {
           return writesVariable(I) &&
                  (mayHaveBuffers(Nest) || !writesOwnCell(I));
         });
}

void Fuser::replaceBy(Value *Address) {
  for (Instruction *Free : Frees)
    Free->eraseFromParent();
  Array.replaceAllUsesWith(Address);
  Array.eraseFromParent();
}

bool Fuser::fuse() {
  if (!findWalks() || !mayFuse())
    return false;
  const Walk &Read = Loads[0];
  if (hasAny(*Read.Loops.back(), writesVariable))
    Nest.Body->addFnAttr(IndependentAttribute);

  IRBuilder<> B(startOfBody(*Read.Loops[0]));
  auto ValueOf = [&](const SCEV *S) {
    return SCEVExpander(SE, "").expandCodeFor(
        S, B.getInt64Ty(),
        Read.Loops.back()->getLoopPreheader()->getTerminator());
  };
  // Rows do not meet, so no two iterations have the same element.
  for (unsigned Dim = 1; Dim < Read.Loops.size(); ++Dim) {
    Value *Row = B.CreateMul(ValueOf(Read.Steps[Dim - 1]),
                             matchDoLoop(*Read.Loops[Dim - 1])->NumTrips);
    assume(Nest, B, B.CreateICmpSGE(ValueOf(Read.Steps[Dim]), Row));
  }
  SmallVector<MovedChain, 2> Fillers;
  for (const Walk &W : Stores)
    Fillers.push_back({W.Loops, Stores.size() == 1 && W.Offset->isZero()
                                    ? nullptr
                                    : ValueOf(W.Offset)});
  Type *Ty = getLoadStoreType(Read.Access);
  Value *Element =
      IRBuilder<>(&Nest.Body->getEntryBlock().front()).CreateAlloca(Ty);
  B.CreateStore(Constant::getNullValue(Ty), Element);
  for (Instruction *Access : Accesses)
    Access->setOperand(isa<StoreInst>(Access), Element);
  moveInto(Nest, Read.Loops, Fillers, DT, B);
  replaceBy(PoisonValue::get(Array.getType()));
  return true;
}

/// For a few values in each iteration, or a private array.
bool Fuser::makeLocal() {
  constexpr uint64_t MaxSizeInBytes = 256;
  auto *Size = dyn_cast<ConstantInt>(Array.getArgOperand(0));
  if (!Size || Size->getZExtValue() > MaxSizeInBytes ||
      !(Loops.getLoopFor(Array.getParent()) || Nest.Code->Outlined ||
        isShared(*Nest.Code)) ||
      !findAccesses())
    return false;
  IRBuilder<> B(&Nest.Body->getEntryBlock().front());
  AllocaInst *Slot =
      B.CreateAlloca(ArrayType::get(B.getInt8Ty(), Size->getZExtValue()),
                     nullptr, "temporary");
  Slot->setAlignment(Align(8));
  B.SetInsertPoint(&Array);
  B.CreateMemSet(Slot, B.getInt8(0), Size, Slot->getAlign());
  replaceBy(Slot);
  return true;
}

/// The mask of a `forall` has single bits.
static void widenToByte(Instruction &Access) {
  IRBuilder<> B(&Access);
  if (isa<StoreInst>(Access))
    return Access.setOperand(0,
                             B.CreateZExt(Access.getOperand(0), B.getInt8Ty()));
  Access.replaceAllUsesWith(
      B.CreateIsNotNull(B.CreateLoad(B.getInt8Ty(), Access.getOperand(0))));
}

bool Fuser::keep(unsigned Number) {
  if (!mayHaveBuffers(Nest) || Loops.getLoopFor(Array.getParent()) ||
      !findAccesses())
    return false;
  for (Instruction *Access : Accesses)
    if (getLoadStoreType(Access)->isIntegerTy(1))
      widenToByte(*Access);
  replaceBy(emitBuffer(Nest, Array, Number));
  return true;
}

/// Returns whether that is news.
static bool makeNonNull(CallInst *Array) {
  bool Was = Array->hasRetAttr(Attribute::NonNull);
  Array->addRetAttr(Attribute::NonNull);
  return !Was;
}

Error sluice::fortran::removeTemporaries(PreparedNest &Nest,
                                         CopyAnalyses &Analyses) {
  Function &Body = *Nest.Body;
  while (true) {
    SmallVector<CallInst *> Arrays;
    for (Instruction &I : instructions(Body))
      if (isCallTo(I, "malloc"))
        Arrays.push_back(cast<CallInst>(&I));
    if (Arrays.empty() && !Body.hasFnAttribute(IndependentAttribute))
      return Error::success();
    // What takes their place is never null, and tests would keep them alive.
    if (count_if(Arrays, makeNonNull)) {
      Analyses.simplify(Body);
      continue;
    }
    Analyses.canonicalizeLoops(Body);
    if (none_of(Arrays,
                [&](CallInst *Array) {
                  return Fuser(Nest, Analyses, *Array).makeLocal() ||
                         Fuser(Nest, Analyses, *Array).fuse();
                }) &&
        (mayHaveBuffers(Nest) || !joinMaskedNests(Nest, Analyses))) {
      if (Arrays.empty())
        return Error::success();
      for (auto [Number, Array] : enumerate(Arrays))
        if (!Fuser(Nest, Analyses, *Array).keep(Number))
          return refuse(Reason::ArrayTemporary, Nest.placeOf(*Array));
    }
    Analyses.simplify(Body);
  }
}
