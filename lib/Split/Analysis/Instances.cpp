// That holds if each call of some function, or each trip of some loop, starts
// from nothing: no pointer to the object, nor to anything that points to it,
// comes in from before. It also holds if the object is created once, but only
// C++ promises that of main. In C, any file may call main again.

#include "Analysis/Instances.h"
#include "Analysis/Library.h"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Dominators.h"

using namespace llvm;

namespace sluice::splitting {

static constexpr StringLiteral RunsOnce = "sluice.once";

void noteSingleRun(Module &M) {
  Function *Main = M.getFunction("main");
  if (Main && !Main->isDeclaration() && Main->hasExternalLinkage() &&
      Main->doesNotRecurse())
    Main->setMetadata(RunsOnce, MDNode::get(M.getContext(), {}));
}

/// Whether F is the main of C++, or a constructor of globals, and nothing else.
static bool runsOnce(const Function &F) {
  if (F.hasMetadata(RunsOnce))
    return F.use_empty();
  // The entry of a constructor, then the list, then its variable.
  const Value *Holder = &F;
  for (unsigned Level = 0; Level < 3 && Holder->hasOneUse(); ++Level)
    Holder = Holder->user_back();
  return F.hasLocalLinkage() && isa<GlobalVariable>(Holder) &&
         Holder->getName() == "llvm.global_ctors";
}

/// The one call that runs F, once each time; or null.
static CallBase *onlyCallOf(Function &F, const Flow &Pointers) {
  std::optional<SmallVector<CallBase *, 2>> Callers = Pointers.callersOf(F);
  if (!Callers || Callers->size() != 1)
    return nullptr;
  Function *Named = Callers->front()->getCalledFunction();
  return !Named || Named == &F ? Callers->front() : nullptr;
}

/// Whether Block can run twice without Start running in between.
static bool repeatsAfter(const BasicBlock &Block, const BasicBlock &Start) {
  df_iterator_default_set<const BasicBlock *> Seen;
  Seen.insert(&Start);
  for (const BasicBlock *Later : depth_first_ext(&Block, Seen))
    if (is_contained(successors(Later), &Block))
      return true;
  return false;
}

/// Whether all pointers to Related are made anew each time that Creation runs.
static bool startsAfresh(Instruction &Creation,
                         ArrayRef<const Object *> Related,
                         FunctionAnalysisManager &FAM) {
  Function &F = *Creation.getFunction();
  auto &Tree = FAM.getResult<DominatorTreeAnalysis>(F);
  BasicBlock *Start = Creation.getParent();
  SmallPtrSet<BasicBlock *, 8> Merges;
  for (const Object *O : Related)
    for (const auto &[V, At] : O->Pointers) {
      auto *Parameter = dyn_cast<Argument>(V);
      auto *Call = dyn_cast<CallBase>(V);
      if (isa<Constant>(V) || (Parameter && Parameter->getParent() == &F) ||
          (Call && Call->getCalledFunction() == &F))
        return false;
      auto *I = dyn_cast<Instruction>(V);
      if (!I || I->getFunction() != &F)
        continue;
      if (!Tree.isReachableFromEntry(I->getParent()) ||
          !Tree.isReachableFromEntry(Start))
        return false;
      Start = Tree.findNearestCommonDominator(Start, I->getParent());
      if (isa<PHINode>(I))
        Merges.insert(I->getParent());
    }
  return !Merges.contains(Start) &&
         !repeatsAfter(*Creation.getParent(), *Start);
}

/// A function that is called through a pointer is not cloned for its direct
/// callers, even if only another object comes that way.
static bool canComeWithFrame(Value *V, const Flow &Pointers) {
  return none_of(Pointers.objectsOf(V),
                 [&](Object *O) { return O->RelayedTo.contains(V); }) ||
         canTakeMore(*cast<Argument>(V)->getParent());
}

/// Goes up the calls that lead to O, to a function that IsScope accepts, or to
/// the start of the process.
static std::optional<Function *>
findScope(const Object &O, const Flow &Pointers,
          function_ref<bool(Instruction &Creation)> IsScope) {
  if (O.Roots.size() != 1)
    return std::nullopt;
  auto *Creation = dyn_cast<Instruction>(O.Roots[0].Base);
  if (!Creation)
    return nullptr;
  for (SmallPtrSet<Function *, 8> Seen;
       Seen.insert(Creation->getFunction()).second;) {
    Function &F = *Creation->getFunction();
    if (mayBeReentered(F))
      break;
    if (IsScope(*Creation))
      return &F;
    if (repeatsAfter(*Creation->getParent(), F.getEntryBlock()))
      break;
    if (runsOnce(F))
      return nullptr;
    Creation = onlyCallOf(F, Pointers);
    if (!Creation)
      break;
  }
  return std::nullopt;
}

std::optional<Function *> scopeOfLatestInstance(const Object &O,
                                                const Flow &Pointers,
                                                FunctionAnalysisManager &FAM) {
  SetVector<const Object *> Related = Pointers.withHolders(&O);
  bool CanPassFrame = all_of(Related, [&](const Object *Each) {
    return all_of(make_first_range(Each->Pointers),
                  [&](Value *V) { return canComeWithFrame(V, Pointers); });
  });
  return findScope(O, Pointers, [&](Instruction &Creation) {
    if (CanPassFrame && startsAfresh(Creation, Related.getArrayRef(), FAM))
      return true;
    CanPassFrame = CanPassFrame && canTakeMore(*Creation.getFunction());
    return false;
  });
}

bool isCreatedOnce(const Object &O, const Flow &Pointers) {
  return findScope(O, Pointers, [](Instruction &) { return false; })
      .has_value();
}

} // namespace sluice::splitting
