// Marks and strides only suggest the member here. If they mislead, the test
// fails and the access is slow, but right.

#include "Plan/Guards.h"
#include "Types.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace sluice::splitting {

/// The slow way has a table with a row for each byte of an element.
static constexpr int64_t MaxElementBytes = 1024;
static constexpr unsigned MaxStepsSearched = 8;

/// Whether Address is an element's, plus subscripts of its own.
static bool startsAtElement(const Object &O, Value *Address) {
  while (auto *GEP = dyn_cast<GetElementPtrInst>(Address)) {
    Address = GEP->getPointerOperand();
    if (sizeOf(GEP->getSourceElementType(), GEP->getDataLayout()) >=
        O.Form.ElementSize)
      break;
  }
  return O.offsetOf(Address).step() % O.Form.ElementSize == 0;
}

/// For p[i].a[j].
static std::optional<Guess> guessByMark(const Object &O, const Access &A,
                                        Reference &R, const Marks &Table) {
  const DataLayout &DL = A.instruction().getDataLayout();
  int64_t Stride = O.Form.ElementSize;
  std::optional<MemberBound> Mark = Table.bound(A.instruction(), A.side());
  if (!Mark || A.Size > Mark->AccessBytes ||
      !startsAtElement(O, A.Address->get()))
    return std::nullopt;

  // The constant of a[j - 1] points at the member before.
  bool IsOfElement = Mark->WholeBytes % Stride == 0;
  int64_t Place =
      mod(IsOfElement ? Mark->Places.Constant : R.At.Constant, Stride);
  int64_t Step = R.At.withinElement(Stride).step();
  for (const Member &M : membersOf(O.Form.Element, DL, false)) {
    if (M.Begin != Place || !M.Element || M.Element->isStructTy() ||
        M.End - M.Begin <= A.Size || Step % M.ElementSize)
      continue;
    int64_t Shift = mod(R.At.Constant - M.Begin, Stride);
    if (Shift >= std::max(M.End - M.Begin, Stride / 2))
      Shift -= Stride;
    R.At.Constant -= Shift;
    erase_if(R.At.Terms, [&](const Term &T) { return T.Stride % Stride; });
    R.At = R.At.plus(0, Term{1, 0, M.End - M.Begin - A.Size});
    R.Bound.reset();
    return Guess{Shift, /*Divides=*/false};
  }
  return std::nullopt;
}

/// Where Address would lie in its element if nothing wrapped around, if that is
/// one place.
static std::optional<int64_t> likelyPlace(const Object &O, Value *Address,
                                          const PlanContext &Context) {
  int64_t Stride = O.Form.ElementSize, Place = O.Form.LeadInBytes;
  for (unsigned Steps = 0; O.offsetOf(Address).step() % Stride; ++Steps) {
    auto *GEP = dyn_cast<GetElementPtrInst>(Address);
    unsigned Width = Context.DL.getIndexTypeSizeInBits(Address->getType());
    SmallMapVector<Value *, APInt, 4> Scales;
    APInt Bytes(Width, 0);
    if (!GEP || Steps == MaxStepsSearched ||
        !GEP->collectOffset(Context.DL, Width, Scales, Bytes))
      return std::nullopt;
    Place += Bytes.srem(Stride);
    for (auto &[Index, Scale] : Scales) {
      Congruence Added = Context.Pointers.numbers()
                             .congruence(Index, Reading::Likely)
                             .times({0, Scale.srem(Stride)});
      if (Added.Modulus % Stride)
        return std::nullopt;
      Place += Added.Remainder;
    }
    Address = GEP->getPointerOperand();
  }
  return mod(Place + O.offsetOf(Address).Constant, Stride);
}

/// For p[i + j].x.
static std::optional<Guess> guessByStrides(const Object &O, const Access &A,
                                           Reference &R,
                                           const PlanContext &Context) {
  int64_t Stride = O.Form.ElementSize;
  std::optional<int64_t> Place = likelyPlace(O, A.Address->get(), Context);
  // A link knows more ranges, and may need no guard.
  if (!Place || *Place + A.Size > Stride || Context.Settings.LinkFollows)
    return std::nullopt;
  Guess Made{R.At.Constant - *Place, /*Divides=*/true};
  R.At = {*Place, {Term{Stride}}};
  R.CanCut = Reference::Never;
  R.Bound.reset();
  return Made;
}

std::optional<Guess> narrowToMember(const Object &O, const Access &A,
                                    Reference &R, const PlanContext &Context) {
  Instruction &I = A.instruction();
  int64_t Stride = O.Form.ElementSize;
  if ((A.Kind != AccessKind::Load && A.Kind != AccessKind::Store) ||
      !O.Form.Element || !O.Form.isArray() || Stride > MaxElementBytes ||
      Context.Settings.ByType || Context.Settings.AssumeMemberBounds ||
      I.getModule()->getTargetTriple().isGPU())
    return std::nullopt;
  // Another plan may change how a pointer is stored.
  if (anyNestedType(getLoadStoreType(&I),
                    [](Type *Ty) { return Ty->isPointerTy(); }))
    return std::nullopt;
  auto IsInElement = [&](const Offset &At) {
    Offset Inner = At.withinElement(Stride);
    return Inner.isConstant() ||
           (Inner.lowest() > -Unbounded && Inner.highest() < Unbounded &&
            divideFloorSigned(Inner.lowest(), Stride) ==
                divideFloorSigned(Inner.highest() + A.Size - 1, Stride));
  };
  if (IsInElement(R.At) || (R.Bound && IsInElement(*R.Bound)))
    return std::nullopt;
  std::optional<Guess> Made = guessByStrides(O, A, R, Context);
  return Made ? Made : guessByMark(O, A, R, Context.Pointers.marks());
}

bool addGuard(const Plan &P, RoutedAccess &A, Guess Made) {
  Route &Way = A.Way;
  if (!Way.Scope->isLeaf() || Way.Steps.size() != 1 ||
      P.Parts->whole().Children.size() != 1)
    return false;
  Step &Only = Way.Steps[0];
  if (Only.RemainderStride || Only.Array->Begin ||
      Only.Array->Stride != P.Subject->Form.ElementSize)
    return false;
  A.IsGuarded = true;
  if (!Made.Divides) {
    Way.OffsetInScope += Made.Shift;
    return true;
  }
  Only = {Only.Array, Only.Start + Made.Shift, 0, /*RemainderStride=*/1};
  Way.OffsetInScope =
      int64_t(mod(Only.Start, Only.Array->Stride)) - Way.Scope->Begin;
  return true;
}

Instruction *Plan::firstGuarded() const {
  for (const auto &[Address, A] : Accesses)
    if (A.IsGuarded)
      return &A.Source->instruction();
  return nullptr;
}

} // namespace sluice::splitting
