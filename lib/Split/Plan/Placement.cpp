#include "Plan/Placement.h"
#include "Analysis/Instances.h"
#include "Plan/Homes.h"
#include "sluice/Support/Reasons/Split.def"
#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;

namespace sluice::splitting {

static Instruction *firstUseOf(Value *V) {
  if (auto *I = dyn_cast<Instruction>(V))
    return I;
  return V->user_empty() ? nullptr : firstUseOf(V->user_back());
}

/// A program that finds that realloc has not moved its block may go on with the
/// old pointers, although the columns have moved. It compares the result of a
/// call, or two starts of blocks, however they got there.
static bool mayCompareOldAndNew(const Object &O, Instruction &Comparison) {
  SmallPtrSet<const Value *, 4> Blocks[2];
  bool AreStarts = true;
  for (auto [Side, Operand] : zip(Blocks, Comparison.operand_values())) {
    SmallVector<const Value *> Starts;
    auto Add = [&](Value *Pointer) {
      getUnderlyingObjects(Pointer, Starts);
      AreStarts &=
          O.Pointers.contains(Pointer) && O.offsetOf(Pointer).isConstant();
    };
    if (Operand->getType()->isPointerTy())
      Add(Operand);
    else
      for (AddressOperand A : addressOperands(Operand))
        Add(A.Pointer);
    erase_if(Starts, IsaPred<ConstantPointerNull, UndefValue>);
    Side.insert_range(Starts);
  }
  return !Blocks[0].empty() && !Blocks[1].empty() &&
         (AreStarts ||
          (Blocks[0] != Blocks[1] && (any_of(Blocks[0], IsaPred<CallBase>) ||
                                      any_of(Blocks[1], IsaPred<CallBase>))));
}

/// The linker may keep another file's copy of an inline function. That can
/// still read through Holder, although nothing uses the result.
static bool reachesOtherCopy(const Object &Holder, const Flow &Pointers) {
  return any_of(make_first_range(Holder.Pointers), [&](Value *V) {
    auto *Parameter = dyn_cast<Argument>(V);
    return Parameter && !Parameter->getParent()->isDefinitionExact() &&
           Pointers.originOf(V) != Origin::Known;
  });
}

std::optional<Fault> checkOrigins(Plan &P, Flow &Pointers) {
  const Object &O = *P.Subject;
  for (Value *V : reverse(P.Used)) {
    Origin From = Pointers.originOf(V);
    P.NeedsSpecialising |= From == Origin::Shared;
    if (From == Origin::Foreign ||
        (From == Origin::Known && Pointers.objectsOf(V).size() > 1))
      return Fault{Reason::MixedPointers, firstUseOf(V)};
  }
  // Code that can reach a holder, however indirectly, can reach the object.
  P.NeedsSpecialising |= Pointers.isReachedByShared(O);
  for (const Object *Holder : Pointers.withHolders(&O))
    P.NeedsSpecialising |= reachesOtherCopy(*Holder, Pointers);
  // A realloc is rewritten as a root, and only a heap block can be given to it.
  for (CallBase *Free : O.Frees)
    if (reallocatedBy(*Free) && !P.NeedsSpecialising &&
        (!O.rootAt(Free) || !O.isAllOnHeap()))
      return Fault{Reason::MixedPointers, Free};
  if (any_of(O.Roots, [](const Root &R) { return R.IsReallocation; }))
    for (Instruction *I : O.Comparisons)
      if (mayCompareOldAndNew(O, *I))
        return Fault{Reason::ComparedAcrossRealloc, I};
  if (!O.Form.ElementSize || (O.Form.LeadInBytes && !O.isAllOnHeap()))
    return Fault{Reason::MixedPointers};
  return std::nullopt;
}

bool isSingle(const Object &O) {
  if (O.Roots.size() != 1 || O.Roots[0].isOnHeap())
    return false;
  auto *Variable = dyn_cast<AllocaInst>(O.Roots[0].Base);
  return !Variable || (Variable->isStaticAlloca() &&
                       none_of(O.Pointers, [&](const auto &Entry) {
                         auto *Parameter = dyn_cast<Argument>(Entry.first);
                         return Parameter && Parameter->getParent() ==
                                                 Variable->getFunction();
                       }));
}

/// Whether longjmp may return to code that has a pointer to O. It would find
/// registers as they were, and stores that noalias let LLVM delay undone.
static bool outlivesJump(const Object &O, PlanContext &Context) {
  SmallPtrSet<const Function *, 8> Holders;
  for (const auto &[V, At] : O.Pointers)
    if (auto *Parameter = dyn_cast<Argument>(V))
      Holders.insert(Parameter->getParent());
    else if (auto *I = dyn_cast<Instruction>(V))
      Holders.insert(I->getFunction());
  return any_of(Holders, [&](const Function *F) {
    auto [Entry, IsNew] = Context.Reentered.try_emplace(F);
    return Entry->second = IsNew ? mayBeReentered(*F) : Entry->second;
  });
}

/// Whether the object can do without an address.
static bool canBeTakenApart(const Plan &P, PlanContext &Context) {
  Flow &Pointers = Context.Pointers;
  const Object &O = *P.Subject;
  if (!O.Homes.empty() || !O.Frees.empty() || !O.Relayed.empty() ||
      any_of(make_second_range(O.Accesses),
             [](const Access &A) { return A.instruction().isAtomic(); }) ||
      any_of(O.Roots, [](const Root &R) { return R.isOnHeap(); }) ||
      (any_of(O.Roots,
              [](const Root &R) { return R.Kind == RootKind::Stack; }) &&
       outlivesJump(O, Context)))
    return false;
  bool MayBeNull = false;
  for (const auto &[V, At] : O.Pointers) {
    Origin From = Pointers.originOf(V);
    if (From == Origin::Foreign ||
        (From == Origin::Shared && !P.NeedsSpecialising) ||
        (From == Origin::Known && Pointers.objectsOf(V).size() > 1))
      return false;
    if (!O.Comparisons.empty() && !O.rootAt(V))
      MayBeNull |= any_of(Flow::sources(V), IsaPred<ConstantPointerNull>);
  }
  return all_of(O.Comparisons, [&](Instruction *I) {
    auto *Compare = dyn_cast<ICmpInst>(I);
    if (MayBeNull || (Compare && Compare->isSigned()))
      return false;
    if (isa<ConstantPointerNull>(I->getOperand(1)))
      return !NullPointerIsDefined(
                 I->getFunction(),
                 I->getOperand(1)->getType()->getPointerAddressSpace()) &&
             O.offsetOf(I->getOperand(0)).lowest() >= 0;
    return P.IsSingle && all_of(I->operand_values(), [&](Value *V) {
             std::optional<AddressOperand> Integer = matchAddressOperand(V);
             return O.Pointers.contains(Integer ? Integer->Pointer : V);
           });
  });
}

/// An offset whose term can stand for every stored pointer, if all the stores
/// and loads can be rewritten.
static std::optional<Offset>
chooseStoredForm(const Object &O, LoadInst &Element, Flow &Pointers) {
  const Offset &Form = O.offsetOf(&Element);
  auto Fits = [&](Value *V) {
    const Offset &At = O.offsetOf(V);
    return Pointers.originOf(V) == Origin::Known &&
           Pointers.objectsOf(V).size() == 1 &&
           V->getType() == O.Roots[0].Base->getType() &&
           At.step() % Form.step() == 0 &&
           (At.Constant - Form.Constant) % Form.step() == 0 &&
           Form.step() == O.Form.ElementSize;
  };
  for (StoreInst *Store : O.Stores)
    if (!O.Pointers.contains(Store->getValueOperand()) ||
        !Fits(Store->getValueOperand()))
      return std::nullopt;
  for (const auto &[V, At] : O.Pointers)
    if (isa<LoadInst>(V) && !Fits(V))
      return std::nullopt;
  if (O.IsInInitializer || !O.Relayed.empty() ||
      any_of(Pointers.withHolders(&O),
             [](const Object *Holder) { return Holder->Pin; }))
    return std::nullopt;
  return Offset{int64_t(mod(Form.Constant, Form.step())), Form.Terms};
}

bool Plan::canStagger() const {
  if (any_of(Subject->Roots, std::mem_fn(&Root::isFromOperatorNew)))
    return false;
  return !lengthVaries() || Subject->isAllOnHeap() || isApartOnStack();
}

std::optional<Fault> choosePlacement(Plan &P, PlanContext &Context) {
  Flow &Pointers = Context.Pointers;
  const Object &O = *P.Subject;
  Type *PointerTy = O.Roots[0].Base->getType();
  if (any_of(O.Roots,
             [&](const Root &R) { return R.Base->getType() != PointerTy; }))
    return Fault{Reason::MixedPointers};
  if (!P.firstGuarded() && canBeTakenApart(P, Context)) {
    P.Where = Placement::Apart;
    return std::nullopt;
  }
  for (const Root &R : O.Roots)
    if (R.isFromOperatorNew() && !P.NeedsSpecialising &&
        (O.Form.LeadInBytes ||
         !Pointers.numbers()
              .size(cast<CallBase>(R.Base)->getArgOperand(0))
              .isMultipleOf(O.Form.ElementSize)))
      return Fault{Reason::BlockWouldGrow, cast<CallBase>(R.Base)};
  // The pointers that come without anything beside them.
  Instruction *Loaded = nullptr, *Relayed = nullptr;
  bool CanRecover = true;
  LoadInst *Element = nullptr;
  for (Value *V : P.Used)
    if (auto *Load = dyn_cast<LoadInst>(V)) {
      Loaded = Load;
      Element = O.offsetOf(V).isConstant() ? Element : Load;
    } else if (O.RelayedTo.contains(V)) {
      Loaded = cast<Instruction>(O.Relayed.front()->getUser());
      Relayed = O.offsetOf(V).isConstant() ? Relayed : Loaded;
      CanRecover &= O.offsetOf(V).Terms.size() <= 1;
    }
  bool IsFromNew = any_of(O.Roots, std::mem_fn(&Root::isFromOperatorNew));
  if (!Element && !Relayed && !(Loaded && P.lengthVaries())) {
    P.Finder = Lookup::Carried;
  } else if (std::optional<Function *> Scope =
                 scopeOfLatestInstance(O, Pointers, Context.FAM);
             Scope && CanRecover) {
    P.Finder = Lookup::Sole;
    P.SoleScope = *Scope;
  } else if (Relayed) {
    return Fault{Reason::AddressEscapes, Relayed,
                 "passed to a thread or through a function pointer, at an "
                 "offset that varies"};
  } else if (!Element && O.isAllOnHeap() && !IsFromNew) {
    P.Finder = Lookup::Header;
    // If no lane is active, there may be no header to read.
    for (const auto &[Address, A] : O.Accesses)
      if (A.Kind == AccessKind::Gather &&
          isa<IntrinsicInst, PtrToIntInst>(A.instruction()))
        return Fault{Reason::MaskedAccessMayBeNull, &A.instruction()};
  } else if (!findHomes(P, Pointers) && !P.NeedsSpecialising) {
    if (!Element && IsFromNew)
      return Fault{Reason::BlockWouldGrow, Loaded};
    return Fault{Reason::ElementPointerStored, Element ? Element : Loaded};
  }
  if (P.Finder == Lookup::Sole && Element)
    P.StoredAs = chooseStoredForm(O, *Element, Pointers);
  if (P.StoredAs)
    P.Used = Pointers.usedPointers(O, /*WithStored=*/true);
  return std::nullopt;
}

} // namespace sluice::splitting
