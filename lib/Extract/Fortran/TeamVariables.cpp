// A team can tell its size by its private variables. So none may carry a value
// out of a shared loop, or from the thread's start through its iterations. That
// of a reduction may, if nothing but its updates can see it.
//
// Other ways to tell, such as `omp_get_thread_num`, are calls, which no nest
// may keep.

#include "../AddressFlow.h"
#include "../Variables.h"
#include "Flang.h"
#include "Teams.h"
#include "sluice/Support/Reasons/Directive.def"
#include "llvm/Analysis/CFG.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::fortran;

namespace {
/// Each check returns an instruction that may tell threads apart, or null.
class Team {
public:
  explicit Team(Function &Body);
  const Instruction *findCulprit() const;
  bool mayStartOtherSum(ArrayRef<BasicBlock *> Blocks, bool IsWhole) const;

private:
  const Instruction *innerFoldAt(const Instruction &Access) const;
  const Instruction *checkPartialResult(const Value &Slot) const;
  const Instruction *checkScalar(const AllocaInst &Slot) const;
  const Instruction *checkAggregate(const AllocaInst &Slot) const;
  const Loop *sharedLoopOf(const Value *I) const {
    return Shared.lookup(cast<Instruction>(I)->getParent());
  }

  Function &Body;
  LoopInfo Loops;
  DenseMap<const BasicBlock *, const Loop *> Shared;
  SmallSetVector<const Value *, 4> PartialResults;
};
} // namespace

/// With the users of its members and elements in the place of those.
static SmallVector<const Instruction *> accessesOf(const Value &Slot) {
  SmallVector<const Instruction *> Found;
  for (const User *U : Slot.users())
    if (isa<GetElementPtrInst>(U))
      append_range(Found, accessesOf(*U));
    else
      Found.push_back(cast<Instruction>(U));
  return Found;
}

Team::Team(Function &Body) : Body(Body), Loops(DominatorTree(Body)) {
  for (Instruction &I : instructions(Body)) {
    if (startsSharing(I)) {
      if (BasicBlock *Next = sharedLoopAfter(I);
          Next && Loops.isLoopHeader(Next))
        for (BasicBlock *BB : Loops.getLoopFor(Next)->blocks())
          Shared[BB] = Loops.getLoopFor(Next);
    } else if (calleeName(I).starts_with("__kmpc_reduce")) {
      constexpr unsigned ListOfAddresses = 4;
      for (const Instruction *Use : accessesOf(*I.getOperand(ListOfAddresses)))
        if (auto *Store = dyn_cast<StoreInst>(Use))
          PartialResults.insert(Store->getValueOperand());
    }
  }
}

/// The store that ends `s = s + ...`, where Read is the second s; or null.
static const User *endOfUpdate(const Value &Read, unsigned Opcode) {
  for (const Value *V = &Read; V->hasOneUse(); V = V->user_back()) {
    auto *By = cast<Instruction>(V->user_back());
    if (isa<StoreInst>(By))
      return By;
    unsigned Own = By->getOpcode();
    bool Subtracts = (Opcode == Instruction::Add && Own == Instruction::Sub) ||
                     (Opcode == Instruction::FAdd && Own == Instruction::FSub);
    if (Own != Opcode && !(Subtracts && By->getOperand(0) == V) &&
        !isa<FPExtInst, FPTruncInst, SExtInst, TruncInst>(By))
      break;
  }
  return nullptr;
}

/// The operation that folds the partial result of an inner clause into the
/// variable, if Access belongs to one.
const Instruction *Team::innerFoldAt(const Instruction &Access) const {
  const Value *Slot = getLoadStorePointerOperand(&Access);
  auto *Fold = dyn_cast_or_null<Instruction>(
      isa<StoreInst>(Access) ? Access.getOperand(0)
      : Access.hasOneUse()   ? Access.user_back()
                             : nullptr);
  return Fold && Fold->getNumOperands() > 1 && Fold->hasOneUse() &&
                 getLoadStorePointerOperand(Fold->user_back()) == Slot &&
                 getLoadStorePointerOperand(Fold->getOperand(0)) == Slot &&
                 PartialResults.contains(
                     getLoadStorePointerOperand(Fold->getOperand(1)))
             ? Fold
             : nullptr;
}

const Instruction *Team::checkPartialResult(const Value &Slot) const {
  SmallVector<const Instruction *> Inside, Outside, InnerFolds;
  for (const Instruction *I : accessesOf(Slot))
    if (sharedLoopOf(I))
      Inside.push_back(I);
    else if (const Instruction *Fold = innerFoldAt(*I))
      InnerFolds.push_back(Fold);
    else if (!isa<LoadInst>(I) || !I->use_empty())
      Outside.push_back(I);
  // Flang starts it, hands its address to libomp, and reads it to combine it.
  const auto *Read = find_if(Outside, IsaPred<LoadInst>);
  if (!isa<AllocaInst>(Slot) || Outside.size() != 3 || Read == Outside.end())
    return Outside.front();
  for (const Instruction *Fold : InnerFolds)
    if (auto *Own = cast<Instruction>((*Read)->user_back());
        !Fold->isSameOperationAs(Own) || calleeName(*Fold) != calleeName(*Own))
      return Fold;
  auto *Combines = (*Read)->hasOneUse()
                       ? dyn_cast<BinaryOperator>((*Read)->user_back())
                       : nullptr;
  if (!Combines || Combines->isIdempotent())
    return nullptr;
  SmallPtrSet<const User *, 4> Updates;
  for (const Instruction *I : make_filter_range(Inside, IsaPred<LoadInst>))
    if (const User *End = endOfUpdate(*I, Combines->getOpcode());
        !End || End->getOperand(1) != &Slot || !Updates.insert(End).second)
      return I;
  for (const Instruction *I : Inside)
    if (!isa<LoadInst>(I) && !Updates.contains(I))
      return I;
  return nullptr;
}

/// Whether Read only fills a variable that nothing reads later, as flang's copy
/// of the counter of `simd` does.
static bool isLost(const Instruction &Read) {
  auto *Store =
      Read.hasOneUse() ? dyn_cast<StoreInst>(Read.user_back()) : nullptr;
  auto *Slot = Store ? dyn_cast<AllocaInst>(Store->getOperand(1)) : nullptr;
  return Slot && isLocalScalar(*Slot) &&
         none_of(accessesOf(*Slot), [&](const Instruction *I) {
           return isa<LoadInst>(I) && isPotentiallyReachable(Store, I);
         });
}

const Instruction *Team::checkScalar(const AllocaInst &Slot) const {
  SmallVector<const Instruction *> Stores = accessesOf(Slot);
  erase_if(Stores, std::not_fn(IsaPred<StoreInst>));
  for (const Instruction *Store : Stores) {
    const Loop *L = sharedLoopOf(Store);
    if (!L)
      continue;
    // Otherwise its first value is undefined, and no iteration can rely on it.
    bool HasStart =
        any_of(Stores, [&](const User *U) { return sharedLoopOf(U) != L; });
    bool IsReadElsewhere = any_of(accessesOf(Slot), [&](const Instruction *I) {
      return isa<LoadInst>(I) && sharedLoopOf(I) != L && !isLost(*I);
    });
    if (!L->getExitBlock() ||
        ((IsReadElsewhere || L->getParentLoop()) &&
         isLiveAt(Slot, L->getExitBlock())) ||
        (HasStart && isLiveAt(Slot, L->getHeader())))
      return Store;
  }
  return nullptr;
}

const Instruction *Team::checkAggregate(const AllocaInst &Slot) const {
  SmallVector<const Instruction *> Accesses = accessesOf(Slot);
  if (any_of(Accesses,
             [](auto *I) { return calleeName(*I).starts_with("__kmpc_"); }) ||
      all_of(Accesses, [&](auto *I) {
        return sharedLoopOf(I) == sharedLoopOf(Accesses.front());
      }))
    return nullptr;
  auto WhoRuns = [&](const BasicBlock &BB) {
    return Shared.contains(&BB) ? Runner::Shares : Runner::All;
  };
  return AddressFlow(WhoRuns).findCulprit(Slot);
}

const Instruction *Team::findCulprit() const {
  for (const Value *Slot : PartialResults)
    if (const Instruction *Culprit = checkPartialResult(*Slot))
      return Culprit;
  for (const Instruction &I : instructions(Body))
    if (auto *Slot = dyn_cast<AllocaInst>(&I);
        Slot && !PartialResults.contains(Slot))
      if (const Instruction *Culprit =
              isLocalScalar(*Slot) ? checkScalar(*Slot) : checkAggregate(*Slot))
        return Culprit;
  return nullptr;
}

/// Whether these blocks may start a sum that no clause names. One that starts
/// in a shared loop does so in each iteration, and is never reordered. If they
/// are a whole team, checkTeams lets no private scalar bring a sum into one.
bool Team::mayStartOtherSum(ArrayRef<BasicBlock *> Blocks, bool IsWhole) const {
  auto IsPartial = [&](const Value *Access) {
    return PartialResults.contains(getLoadStorePointerOperand(Access));
  };
  auto MayStart = [&](const Instruction &I) {
    if (Function *Inner = teamBodyOf(I); Inner && !Inner->isDeclaration())
      return Team(*Inner).mayStartOtherSum(
          to_vector(make_pointer_range(*Inner)), /*IsWhole=*/true);
    if (isa<CallBase>(I) && !isa<IntrinsicInst>(I))
      return !calleeName(I).starts_with("__kmpc_") && !isCallTo(I, "malloc") &&
             !isCallTo(I, "free");
    if (auto *Store = dyn_cast<StoreInst>(&I)) {
      auto *Stored = dyn_cast<User>(Store->getValueOperand());
      auto *Slot = dyn_cast<AllocaInst>(Store->getPointerOperand());
      return Stored &&
             (Stored->getType()->isFloatingPointTy() ||
              isa<ConstantStruct, ConstantAggregateZero>(Stored)) &&
             !(IsWhole && Slot && isLocalScalar(*Slot)) &&
             !isa<LoadInst>(Stored) && !IsPartial(Store) &&
             none_of(Stored->operand_values(), IsPartial);
    }
    return isa<FPMathOperator>(I) &&
           Loops.getLoopFor(I.getParent()) != Loops.getLoopFor(Blocks.front());
  };
  return any_of(Blocks, [&](BasicBlock *BB) {
    return !Shared.contains(BB) && any_of(*BB, MayStart);
  });
}

static bool endsReduction(const Instruction &I) {
  return calleeName(I).starts_with("__kmpc_reduce") ||
         any_of(teamsUnder(I), [](Function *Body) {
           return any_of(instructions(*Body), endsReduction);
         });
}

bool sluice::fortran::mayReorderSums(ArrayRef<BasicBlock *> Blocks) {
  return any_of(Blocks,
                [](BasicBlock *BB) { return any_of(*BB, endsReduction); }) &&
         !Team(*Blocks.front()->getParent())
              .mayStartOtherSum(Blocks, /*IsWhole=*/false);
}

Error sluice::fortran::checkTeams(const MarkedCode &Code) {
  SmallSetVector<Function *, 2> Bodies;
  for (const BasicBlock *BB : Code.Blocks)
    for (const Instruction &I : *BB)
      Bodies.insert_range(teamsUnder(I));
  // That of a lone `!$omp do`.
  if (Code.Outlined && !Code.Outlined->isDeclaration())
    Bodies.insert(const_cast<Function *>(Code.Outlined));
  for (Function *Body : Bodies)
    if (const Instruction *Culprit = Team(*Body).findCulprit())
      return refuse(
          Reason::TeamIsNeeded,
          Culprit->getDebugLoc() ? Culprit->getDebugLoc() : Code.Where,
          {"a private variable may come to differ between the threads"},
          "let each iteration of '!$omp do' assign to it first, or use it "
          "only there, in a reduction such as 's = s + ...'");
  return Error::success();
}
