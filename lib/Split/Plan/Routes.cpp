#include "Plan/Routes.h"
#include "Analysis/Trust.h"
#include "Plan/Guards.h"
#include "Rewrite/Initializers.h"
#include "Types.h"
#include "sluice/Support/Reasons/Split.def"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace sluice::splitting {

/// The most that is cut up as one value, or copied through a temporary.
static constexpr int64_t MaxCutBytes = 4096;
static constexpr size_t MaxLeaves = 4096;
static constexpr int64_t MaxInitializerBytes = 16 << 20;

static Reference::Cuts cutsOf(const Access &A) {
  if (A.Kind == AccessKind::Gather)
    return A.TakesCopy ? Reference::Anywhere : Reference::Never;
  if (A.Kind != AccessKind::Load && A.Kind != AccessKind::Store)
    return Reference::Anywhere;
  Type *Ty = getLoadStoreType(&A.instruction());
  const DataLayout &DL = A.instruction().getDataLayout();
  bool HasOddBits = anyNestedType(Ty, [&](Type *T) {
    return T->isTargetExtTy() || T->isX86_AMXTy() ||
           DL.isNonIntegralPointerType(T) ||
           (!T->isAggregateType() && !DL.typeSizeEqualsStoreSize(T));
  });
  if (A.Size > MaxCutBytes || HasOddBits || Ty->isPointerTy() ||
      Ty->isFloatingPointTy())
    return Reference::Never;
  return Ty->isIntegerTy() ? Reference::BetweenMembers : Reference::Anywhere;
}

static Reference referenceFor(const Object &O, const Access &A,
                              Flow &Pointers) {
  Reference R;
  R.At = O.offsetOf(A.Address->get()).plus(O.Form.LeadInBytes);
  if (A.Kind == AccessKind::Gather)
    R.At =
        A.Added.Lo == A.Added.Hi && !A.Added.Lo ? R.At : R.At.plus(0, A.Added);
  R.Size = A.Size;
  R.Sizes = A.sizes(/*MayGuess=*/true);
  R.CanCut = cutsOf(A);
  R.Source = &A.instruction();
  if (std::optional<Offset> Places = trustedPlaces(O, A, Pointers.marks()))
    R.Bound = Places->plus(O.Form.LeadInBytes);
  return R;
}

static bool isRemote(const Plan &P, const Access &A) {
  Value *Base = A.Address->get();
  while (isa<GEPOperator, AddrSpaceCastOperator>(Base))
    Base = cast<User>(Base)->getOperand(0);
  if (P.Subject->rootAt(Base))
    return false;
  auto *Variable = dyn_cast<Instruction>(P.Subject->Roots[0].Base);
  return !P.IsSingle ||
         (Variable && Variable->getFunction() != A.instruction().getFunction());
}

std::optional<Fault> routeAccesses(Plan &P, PlanContext &Context) {
  const Object &O = *P.Subject;
  std::vector<Reference> References;
  std::vector<std::optional<Guess>> Guesses;
  for (const auto &[Address, A] : O.Accesses) {
    References.push_back(referenceFor(O, A, Context.Pointers));
    Guesses.push_back(narrowToMember(O, A, References.back(), Context));
  }
  for (const Root &R : O.Roots) {
    auto *Global = dyn_cast<GlobalVariable>(R.Base);
    if (!Global || Global->getInitializer()->isNullValue())
      continue;
    if (R.SizeInBytes > MaxInitializerBytes)
      return Fault{Reason::SplitLimit, nullptr, "the size of an initialiser"};
    forEachAddress(*Global->getInitializer(), Context.DL,
                   [&](int64_t At, Constant &C) {
                     int64_t Size = sizeOf(C.getType(), Context.DL);
                     References.push_back({{At, {}}, Size, {0, Size}});
                   });
  }
  P.Parts = std::make_unique<Shape>(
      O.Form, References,
      ShapeRules{Context.Settings.ByType,
                 Context.Settings.AssumeMemberBounds && !O.Form.IsGuessed,
                 O.isAllOnStack()},
      Context.DL);
  for (const Reference &R : References)
    if (!P.Parts->contains(R))
      return Fault{Reason::AccessOutsideObject, R.Source};
  if (P.Parts->leaves().size() > MaxLeaves)
    return Fault{Reason::SplitLimit, nullptr, "members"};

  for (auto [Entry, R, Made] : zip(O.Accesses, References, Guesses)) {
    RoutedAccess &A = P.Accesses[Entry.first];
    A = {&Entry.second, P.Parts->route(R)};
    A.IsRemote = isRemote(P, Entry.second);
    if (Made && !addGuard(P, A, *Made))
      return Fault{Reason::OffsetCrossesMembers, R.Source};
    SmallSetVector<const Section *, 4> Leaves;
    for (const Piece &Each : Shape::pieces(A.Way, 0, A.size()))
      Leaves.insert(Each.Leaf);
    A.Leaves.assign(Leaves.begin(), Leaves.end());
  }
  return std::nullopt;
}

std::optional<Fault> checkCopies(Plan &P) {
  for (auto &[Address, A] : P.Accesses) {
    auto *Other = A.Source->isCopy() ? P.Accesses.find(&A.Source->otherEnd())
                                     : P.Accesses.end();
    if (Other == P.Accesses.end())
      continue;
    const Route &Own = A.Way, &Theirs = Other->second.Way;
    if (Own.Scope->isLeaf() && Theirs.Scope->isLeaf())
      continue;
    int64_t Stride = Own.Scope->Stride;
    A.IsMirrored = Own.Scope == Theirs.Scope &&
                   Own.OffsetInScope == Theirs.OffsetInScope &&
                   (isa<MemCpyInst>(A.Source->instruction()) ||
                    (!Own.OffsetInScope && A.size() % Stride == 0) ||
                    Own.OffsetInScope + A.size() <= Stride);
    if (!A.IsMirrored && (A.Source->Length || A.size() > MaxCutBytes))
      return Fault{Reason::IrregularCopy, &A.Source->instruction()};
  }
  return std::nullopt;
}

/// A leak checker reads the pointers in globals and on the heap.
static bool mayKeepBlock(const Plan &P, const Access &A, const Section &Leaf) {
  if (P.Subject->isAllOnStack() || !A.writes() || A.Kind == AccessKind::Set)
    return false;
  Type *Ty = A.Kind == AccessKind::Store ? getLoadStoreType(&A.instruction())
                                         : nullptr;
  return (Ty && Ty->isPtrOrPtrVectorTy()) ||
         (Leaf.Ty &&
          anyNestedType(Leaf.Ty, [](Type *T) { return T->isPointerTy(); }));
}

void summariseUses(Plan &P) {
  P.Uses.resize(P.Parts->leaves().size());
  bool HasGuards = P.firstGuarded();
  for (const Section *Leaf : P.Parts->leaves()) {
    P.MostRows = std::max(P.MostRows, Leaf->Parent->Rows);
    // An access that fails its guard may reach any leaf.
    P.Uses[Leaf->Index].IsRead = HasGuards;
  }
  for (const auto &[Address, A] : P.Accesses) {
    const Access &Source = *A.Source;
    bool Moves = Source.Length || Source.Kind == AccessKind::Gather ||
                 !P.Subject->offsetOf(Address->get()).isConstant();
    for (const Section *Leaf : A.Leaves) {
      LeafUse &Use = P.Uses[Leaf->Index];
      Use.IsRead |= Source.reads() && !A.IsMirrored;
      Use.IsRead |= mayKeepBlock(P, Source, *Leaf);
      Use.IsIndexed |= Moves;
      Use.IsUsedAlone |=
          A.Leaves.size() == 1 || !isa<MemIntrinsic>(Source.instruction());
      Use.IsRemote |= A.IsRemote;
      Use.IsWrittenRemotely |= A.IsRemote && Source.writes();
    }
  }
}

} // namespace sluice::splitting
