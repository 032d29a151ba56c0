// Decides whether an object can be split, then whether it should be. Nothing
// that a user can set reaches the first question.

#include "Plan/Plan.h"
#include "Analysis/Rounding.h"
#include "Plan/Cost.h"
#include "Plan/Placement.h"
#include "Plan/Routes.h"
#include "Plan/TailCalls.h"
#include "Plan/Threads.h"
#include "Types.h"
#include "sluice/Support/Reasons/Nest.def"
#include "sluice/Support/Reasons/Split.def"
#include "sluice/Support/SourceNames.h"

using namespace llvm;

namespace sluice::splitting {

bool Plan::isApartOnStack() const {
  return Where == Placement::Apart && Subject->isAllOnStack();
}

bool Plan::anyLeafIn(const Storage &S,
                     function_ref<bool(const LeafUse &)> Matches) const {
  return any_of(S.Columns, [&](unsigned Index) {
    return any_of(Columns[Index].Leaves, [&](const Section *Leaf) {
      return Matches(Uses[Leaf->Index]);
    });
  });
}

static Wish wishFor(const Object &O, const Marks &Table) {
  Wish Result = Wish::None;
  for (const Root &R : O.Roots)
    Result = std::max(Result, wishOf(*R.Base));
  for (const auto &[Address, A] : O.Accesses)
    Result = std::max(Result, Table.wish(A.instruction(), A.side()));
  return Result;
}

/// An access that ties a whole element together is the better explanation of
/// why nothing is gained.
static Fault explainNoGain(const Plan &P) {
  if (Instruction *Guarded = P.firstGuarded())
    return {Reason::OffsetCrossesMembers, Guarded};
  Type *Element = P.Subject->Form.Element;
  for (const Section *Each = P.Parts->leaves().front(); Each->Parent;
       Each = Each->Parent) {
    if (Each->size() != Each->Parent->Stride)
      continue;
    if (Each->isLeaf() && Element && anyNestedType(Element, isUnion))
      return {Reason::UnionOverlay, Each->JoinedBy};
    if (Each->JoinedBy)
      return {Reason::OffsetCrossesMembers, Each->JoinedBy};
  }
  return {Reason::SplitDoesNotPay};
}

/// The paper's rule: a column for each scalar type in each array.
static Groups groupByType(const Plan &P) {
  MapVector<std::pair<const Section *, const void *>,
            SmallVector<const Section *, 4>>
      Buckets;
  for (const Section *Leaf : P.Parts->leaves()) {
    Type *Scalar = Leaf->Ty ? soleScalarType(Leaf->Ty) : nullptr;
    if (Leaf->Ty || P.Uses[Leaf->Index].IsRead)
      Buckets[{Leaf->Parent, Scalar ? static_cast<const void *>(Scalar) : Leaf}]
          .push_back(Leaf);
  }
  Groups Result;
  for (auto &[Key, Leaves] : Buckets)
    Result.push_back(std::move(Leaves));
  return Result;
}

static Groups oneGroupPerLeaf(const Plan &P) {
  Groups Result;
  for (const Section *Leaf : P.Parts->leaves())
    if (P.Uses[Leaf->Index].IsRead)
      Result.push_back({Leaf});
  return Result;
}

/// Whether the plan leaves every byte where it was.
static bool changesNothing(const Plan &P, bool ByType) {
  if (P.Columns.size() != 1)
    return false;
  if (ByType && P.Where == Placement::Apart && P.Storages[0].Lane &&
      P.Subject->Roots[0].Kind == RootKind::Stack)
    return P.lengthVaries();
  return P.Columns[0].RecordSize == P.Columns[0].Leaves[0]->Parent->Stride;
}

/// A libm call with a vector form that may end up in one function with F.
static CallBase *vectorCallNear(Function &F, PlanContext &Context) {
  // A full link has yet to inline, so it has one answer for all functions.
  bool IsAnywhere =
      Context.Settings.Phase == ThinOrFullLTOPhase::FullLTOPostLink;
  auto [Entry, IsNew] =
      Context.VectorCalls.try_emplace(IsAnywhere ? nullptr : &F);
  if (!IsNew)
    return Entry->second;
  if (!IsAnywhere)
    return Entry->second = findVectorCall(F, Context.FAM);
  for (Function &Each : *F.getParent())
    if (!Entry->second && !Each.isDeclaration())
      Entry->second = findVectorCall(Each, Context.FAM);
  return Entry->second;
}

/// The layout decides how a loop is vectorised, and so which iterations get the
/// vector form of a libm call.
static std::optional<Fault> checkVectorLibrary(const Object &O,
                                               PlanContext &Context) {
  for (const auto &[Address, A] : O.Accesses) {
    if (CallBase *Call =
            vectorCallNear(*A.instruction().getFunction(), Context)) {
      StringRef Name = Call->getCalledFunction()->getName();
      Name.consume_front("llvm.");
      return Fault{Reason::VectorLibrary, Call, Name.split('.').first.str()};
    }
  }
  return std::nullopt;
}

std::variant<Plan, Fault> planSplit(const Object &O, PlanContext &Context) {
  const SplitSettings &Settings = Context.Settings;
  if (O.Pin)
    return *O.Pin;
  Wish Wanted = wishFor(O, Context.Pointers.marks());
  if (Wanted == Wish::NoSplit)
    return Fault{Reason::SplitDeclined};
  for (const auto &[Address, A] : O.Accesses)
    if (Function &F = *A.instruction().getFunction(); isInstrumented(F))
      return Fault{Reason::InstrumentedCode, &A.instruction(),
                   unmangled(F.getName())};
  // A nest that waits for the link is in such a function, and its variables
  // carry marks that their parts would not.
  for (const Root &R : O.Roots)
    if (auto *Variable = dyn_cast<AllocaInst>(R.Base);
        Variable && isInstrumented(*Variable->getFunction()))
      return Fault{Reason::InstrumentedCode, Variable,
                   unmangled(Variable->getFunction()->getName())};

  Plan P;
  P.Subject = &O;
  P.Used = Context.Pointers.usedPointers(O);
  P.IsSingle = isSingle(O);
  std::optional<Fault> Refused;
  if ((Refused = checkOrigins(P, Context.Pointers)) ||
      (Refused = routeAccesses(P, Context)) || (Refused = checkCopies(P)) ||
      (Refused = checkLooseAtomics(P)))
    return *Refused;
  if (P.Parts->leaves().size() == 1 && (!Settings.ByType || P.lengthVaries()))
    return explainNoGain(P);
  if ((Refused = choosePlacement(P, Context)))
    return *Refused;
  if ((Refused = planLoans(P, Context)))
    return *Refused;
  summariseUses(P);

  Groups Chosen;
  if (Settings.ByType) {
    Chosen = groupByType(P);
  } else if (Settings.Force) {
    Chosen = oneGroupPerLeaf(P);
  } else if (std::optional<Groups> Best = groupByCost(P, Context)) {
    Chosen = std::move(*Best);
  } else if (Wanted == Wish::Split) {
    Chosen = oneGroupPerLeaf(P);
  } else {
    return explainNoGain(P);
  }
  if (!layOut(P, Chosen, Context))
    return explainNoGain(P);
  if (changesNothing(P, Settings.ByType))
    return explainNoGain(P);
  if ((Refused = checkAtomicAlignment(P, Context.DL)) ||
      (Refused = checkTailCalls(P)) ||
      (Refused = checkVectorLibrary(O, Context)))
    return *Refused;
  return P;
}

} // namespace sluice::splitting
