// Each thread has its own variables. One set can stand for all if they differ
// only inside a construct: what a shared loop or a single thread writes must be
// dead when the team goes on. A new team for one loop then starts from copies
// of the scalars, reads the other variables where they are, and has fresh ones
// for those that only this loop uses.

#include "TeamCode.h"
#include "Variables.h"
#include "sluice/Support/Reasons/Directive.def"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include <set>

using namespace llvm;
using namespace sluice;

static constexpr unsigned MaxIndirections = 6;

static const BasicBlock &blockOf(const User *U) {
  return *cast<Instruction>(U)->getParent();
}

namespace {
/// Follows a variable's address, to find who may write through it.
class AddressFlow {
public:
  explicit AddressFlow(TeamCode &Team) : Team(Team) {}

  /// A use that loses the address, or writes inside a construct; or null.
  const Instruction *findCulprit(const Value &Variable);

private:
  /// A pointer, the number of loads from it to the address, and whether its
  /// function was called from inside a construct.
  using Item = std::tuple<const Value *, unsigned, bool>;
  using Frame = std::pair<const Function *, bool>;

  bool follow(const Use &U, unsigned Depth, bool CalledInside);
  bool followCall(const Use &U, unsigned Depth, bool CalledInside,
                  bool IsInside);
  bool noteHolder(const Value *Address, unsigned Depth, bool CalledInside);
  void passResults(Frame Of);

  TeamCode &Team;
  SetVector<Item, std::vector<Item>, std::set<Item>> Items;
  std::map<Frame, std::set<unsigned>> Results;
  std::map<Frame, SmallVector<std::pair<const CallBase *, bool>>> Calls;
};
} // namespace

bool AddressFlow::noteHolder(const Value *Address, unsigned Depth,
                             bool CalledInside) {
  const Value *Holder = getUnderlyingObject(Address);
  if (!isa<AllocaInst>(Holder) || Depth > MaxIndirections)
    return false;
  Items.insert({Holder, Depth, CalledInside});
  return true;
}

void AddressFlow::passResults(Frame Of) {
  for (auto [Call, CalledInside] : Calls[Of])
    for (unsigned Depth : Results[Of])
      Items.insert({Call, Depth, CalledInside});
}

bool AddressFlow::followCall(const Use &U, unsigned Depth, bool CalledInside,
                             bool IsInside) {
  auto &Call = *cast<CallBase>(U.getUser());
  if (auto *Copy = dyn_cast<MemTransferInst>(&Call);
      Copy && &U == &Copy->getRawSourceUse())
    return !Depth || noteHolder(Copy->getRawDest(), Depth, CalledInside);
  if (isa<MemIntrinsic>(Call))
    return Depth || !IsInside;
  const Function *Callee = visibleCallee(Call);
  // Outside the constructs that is a clock or libm, which keeps no address.
  if (!Callee || U.getOperandNo() >= Callee->arg_size())
    return !Callee && !IsInside;
  if (Depth || !Call.isByValArgument(U.getOperandNo()))
    Items.insert({Callee->getArg(U.getOperandNo()), Depth, IsInside});
  Calls[{Callee, IsInside}].push_back({&Call, CalledInside});
  passResults({Callee, IsInside});
  return true;
}

bool AddressFlow::follow(const Use &U, unsigned Depth, bool CalledInside) {
  auto &I = *cast<Instruction>(U.getUser());
  Runner::Kind Who = Team.runnerOf(*I.getParent()).Who;
  bool IsInside = CalledInside || Who != Runner::All;
  if (Who == Runner::Nobody || isa<ICmpInst, LifetimeIntrinsic>(I))
    return true;
  if (isa<GetElementPtrInst, PHINode, SelectInst>(I)) {
    Items.insert({&I, Depth, CalledInside});
    return true;
  }
  if (isa<LoadInst>(I)) {
    if (Depth && I.getType()->isPointerTy())
      Items.insert({&I, Depth - 1, CalledInside});
    return !Depth || !I.getType()->isAggregateType();
  }
  if (auto *Store = dyn_cast<StoreInst>(&I))
    return U.getOperandNo() == StoreInst::getPointerOperandIndex()
               ? Depth || !IsInside
               : noteHolder(Store->getPointerOperand(), Depth + 1,
                            CalledInside);
  if (isa<ReturnInst>(I)) {
    Results[{I.getFunction(), CalledInside}].insert(Depth);
    passResults({I.getFunction(), CalledInside});
    return true;
  }
  return isa<CallBase>(I) && followCall(U, Depth, CalledInside, IsInside);
}

const Instruction *AddressFlow::findCulprit(const Value &Variable) {
  Items.insert({&Variable, 0, false});
  for (unsigned Index = 0; Index < Items.size(); ++Index) {
    auto [Pointer, Depth, CalledInside] = Items[Index];
    for (const Use &U : Pointer->uses())
      if (!follow(U, Depth, CalledInside))
        return cast<Instruction>(U.getUser());
  }
  return nullptr;
}

/// Whether one run of the loop could leave something in Slot for the next.
static bool outlivesRun(const AllocaInst &Slot, const MarkedCode &Loop) {
  df_iterator_default_set<const BasicBlock *> Ends;
  Ends.insert(Slot.getParent());
  bool IsInBothForms = false;
  for (const User *U : Slot.users())
    if (isa<LifetimeIntrinsic>(U))
      Ends.insert(&blockOf(U));
    else
      IsInBothForms |= is_contained(Loop.Blocks, &blockOf(U));
  // What the loop itself declares is there once for each form.
  const BasicBlock *After = Loop.After;
  return IsInBothForms &&
         is_contained(depth_first_ext(After, Ends), Loop.Before);
}

const MarkedCode *TeamCode::ownerOf(const AllocaInst &Slot) {
  const MarkedCode *Owner = nullptr;
  for (const User *U : Slot.users()) {
    Runner Of = runnerOf(blockOf(U));
    if (Of.Who == Runner::Nobody || isa<LifetimeIntrinsic>(U))
      continue;
    if (!Of.Loop || (Owner && Owner != Of.Loop))
      return nullptr;
    Owner = Of.Loop;
  }
  return Owner;
}

/// A store inside a construct whose value may matter to another thread or
/// iteration; or null.
static const Instruction *findLastingStore(TeamCode &Team,
                                           const AllocaInst &Slot) {
  bool IsReadByOthers = any_of(Slot.users(), [&](const User *U) {
    Runner::Kind Who = Team.runnerOf(blockOf(U)).Who;
    return isa<LoadInst>(U) && (Who == Runner::All || Who == Runner::Shares);
  });
  SmallPtrSet<const BasicBlock *, 8> Seen;
  for (const User *U : Slot.users()) {
    Runner Of = Team.runnerOf(blockOf(U));
    if (!isa<StoreInst>(U) || !Of.End || !Seen.insert(Of.End).second)
      continue;
    if ((IsReadByOthers && isLiveAt(Slot, Of.End)) ||
        (Of.Loop && (isLiveAt(Slot, Of.End) ||
                     isLiveAt(Slot, Of.Loop->Before->getSingleSuccessor()))))
      return cast<Instruction>(U);
  }
  return nullptr;
}

static const Instruction *findCulprit(TeamCode &Team, const AllocaInst &Slot) {
  const MarkedCode *Owner = Team.ownerOf(Slot);
  if (Owner && !outlivesRun(Slot, *Owner))
    return nullptr;
  if (isLocalScalar(Slot))
    return findLastingStore(Team, Slot);
  if (Owner)
    return Owner->Before->getTerminator();
  if (all_of(Slot.users(), [&](const User *U) {
        return isa<LifetimeIntrinsic>(U) ||
               Team.runnerOf(blockOf(U)).Who == Runner::One;
      }))
    return nullptr;
  return AddressFlow(Team).findCulprit(Slot);
}

Error TeamCode::checkVariables(Function &F) {
  auto Refuse = [](const Value &Variable, const Instruction &Culprit) {
    StringRef Name = Variable.getName().split('.').first;
    return refuse(
        Reason::TeamIsNeeded, Culprit.getDebugLoc(),
        {(Name.empty() ? "a private variable" : "'" + Name.str() + "'") +
         " may come to differ between the threads"},
        "declare it inside the loop or block that writes it, or "
        "share it and use a 'reduction' clause");
  };
  for (Argument &Parameter : F.args())
    if (Parameter.hasByValAttr())
      if (auto *Culprit = AddressFlow(*this).findCulprit(Parameter))
        return Refuse(Parameter, *Culprit);
  for (Instruction &I : instructions(F))
    if (auto *Slot = dyn_cast<AllocaInst>(&I))
      if (const Instruction *Culprit = findCulprit(*this, *Slot))
        return Refuse(*Slot, *Culprit);
  return Error::success();
}
