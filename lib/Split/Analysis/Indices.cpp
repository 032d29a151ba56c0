#include "Analysis/Indices.h"
#include "Analysis/Evolution.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"

using namespace llvm;

namespace sluice::splitting {

static constexpr unsigned MaxStepsSearched = 256;

namespace {
/// A GEP as Bytes plus each index times its scale, modulo 2^Width.
struct Steps {
  Steps(GEPOperator &GEP, const DataLayout &DL)
      : Width(DL.getIndexTypeSizeInBits(GEP.getType())), Bytes(Width, 0) {
    AreSmall = GEP.getType()->isPointerTy() && Width <= 64 &&
               GEP.collectOffset(DL, Width, Scales, Bytes) &&
               Bytes.isSignedIntN(Log2_64(MaxBytes)) &&
               all_of(Scales, [&](const auto &Entry) {
                 // A GEP truncates an index that is too wide, and its range
                 // with it.
                 return Entry.second.isSignedIntN(32) &&
                        isa<Instruction>(GEP) &&
                        Entry.first->getType()->getIntegerBitWidth() <=
                            (GEP.isInBounds() ? 64 : Width);
               });
  }
  /// Half of the address space.
  uint64_t half() const { return uint64_t(1) << (Width - 1); }

  unsigned Width;
  APInt Bytes;
  SmallMapVector<Value *, APInt, 4> Scales;
  /// If not, the GEP is not followed.
  bool AreSmall;
};
} // namespace

/// Joins the ranges of an index where its address is needed. That may be
/// computed ahead of the tests that guard its accesses.
static ConstantRange
whereUsed(Instruction &Address,
          function_ref<ConstantRange(Instruction *)> RangeAt) {
  constexpr unsigned MaxAccesses = 4;
  if (Address.use_empty() || Address.hasNUsesOrMore(MaxAccesses + 1) ||
      !all_of(Address.users(), [&](User *U) {
        return isa<LoadInst>(U) ||
               (isa<StoreInst>(U) && U->getOperand(0) != &Address);
      }))
    return RangeAt(&Address);
  ConstantRange Range = RangeAt(Address.user_back());
  for (User *U : drop_begin(Address.users()))
    Range =
        Range.unionWith(RangeAt(cast<Instruction>(U)), ConstantRange::Signed);
  return Range;
}

/// The most bytes that Index times Scale is in mathematics, either way.
uint64_t Indices::reach(Value *Index, int64_t Scale, GEPOperator &GEP) {
  ConstantRange Range = whereUsed(cast<Instruction>(GEP), [&](Instruction *At) {
    return farRange(Index, At);
  });
  return SaturatingMultiply<uint64_t>(
      Range.abs().getUnsignedMax().getZExtValue(), std::abs(Scale));
}

/// The most that GEP adds to an offset, either way.
uint64_t Indices::reach(GEPOperator &GEP) {
  if (auto Found = Reaches.find(&GEP); Found != Reaches.end())
    return Found->second;
  Steps Own(GEP, DL);
  if (!Own.AreSmall)
    return 0;
  uint64_t Sum = Own.Bytes.abs().getZExtValue();
  for (auto &[Index, Scale] : Own.Scales)
    Sum = SaturatingAdd(
        Sum, std::min(reach(Index, Scale.getSExtValue(), GEP), Own.half()));
  return Reaches[&GEP] = Sum;
}

/// A step on a cycle counts twice, as a second trip may complete the round.
bool Indices::mayComeRound(GEPOperator &GEP) {
  auto ClaimsNothing = [&](Value *Step) {
    std::optional<Displacement> Move = Displacements.lookup(Step);
    return Move && any_of(Move->Subscripts, [](const Subscript &S) {
             return S.MayWrap && S.stride() == 1;
           });
  };
  uint64_t Sum = reach(GEP);
  SmallSetVector<Value *, 8> Web;
  Web.insert(GEP.getPointerOperand());
  for (unsigned I = 0; I < Web.size(); ++I) {
    if (I == MaxStepsSearched)
      return true;
    if (auto *Step = dyn_cast<GEPOperator>(Web[I])) {
      if (Step->isInBounds() || ClaimsNothing(Step))
        continue;
      Sum = SaturatingAdd(Sum, reach(*Step));
      Web.insert(Step->getPointerOperand());
    } else if (Web[I]->getType()->isPointerTy() &&
               isa<PHINode, SelectInst, FreezeInst, AddrSpaceCastOperator>(
                   Web[I])) {
      Web.insert_range(cast<User>(Web[I])->operand_values());
    }
  }
  return Sum > uint64_t(3) << (DL.getIndexTypeSizeInBits(GEP.getType()) - 2);
}

std::optional<Displacement> Indices::makeDisplacement(GEPOperator &GEP) {
  Steps Own(GEP, DL);
  if (!Own.AreSmall)
    return std::nullopt;
  bool ComesRound = !GEP.isInBounds() && mayComeRound(GEP);
  Displacement Result{Own.Bytes.getSExtValue(), {}};
  for (auto &[Index, Scale] : Own.Scales) {
    Subscript S{Index, Scale.getSExtValue(),
                congruence(Index, Reading::Signed)};
    if (std::abs(S.Values.Remainder) > MaxModulus || S.stride() > MaxBytes)
      S.Values = {};
    S.MayWrap = ComesRound || (!GEP.isInBounds() &&
                               reach(Index, S.ScaleInBytes, GEP) > Own.half());
    if (S.MayWrap)
      S.Values =
          ComesRound
              ? Congruence()
              : S.Values.times({0, S.ScaleInBytes}).wrapped(Own.Width - 1);
    Result.Bytes += S.unit() * S.Values.Remainder;
    if (std::abs(Result.Bytes) > MaxBytes)
      return std::nullopt;
    if (S.stride())
      Result.Subscripts.push_back(S);
  }
  if (ComesRound && Result.Subscripts.empty())
    return std::nullopt;
  return Result;
}

std::optional<Displacement> Indices::displacement(GEPOperator &GEP) {
  if (auto Found = Displacements.find(&GEP); Found != Displacements.end())
    return Found->second;
  std::optional<Displacement> Result = makeDisplacement(GEP);
  return Displacements[&GEP] = Result;
}

Term Indices::term(const Subscript &S, Instruction *At) {
  if (S.MayWrap)
    return {S.stride()};
  ConstantRange Range =
      whereUsed(*At, [&](Instruction *Use) { return range(S.Index, Use); });
  int64_t Least = std::max(Range.getSignedMin().getSExtValue(), -Unbounded);
  int64_t Most = std::min(Range.getSignedMax().getSExtValue(), Unbounded);
  auto [Modulus, Remainder] = S.Values;
  Least = divideCeilSigned(Least - Remainder, Modulus);
  Most = std::max(Least, divideFloorSigned(Most - Remainder, Modulus));
  return Term::scaled(S.ScaleInBytes * Modulus, Least, Most);
}

Value *Indices::emitCount(IRBuilderBase &B, const Subscript &S,
                          Type *Ty) const {
  Value *V = S.Index;
  if (S.MayWrap)
    V = B.CreateMul(
        B.CreateSExtOrTrunc(V, Ty),
        ConstantInt::getSigned(Ty, S.ScaleInBytes, /*ImplicitTrunc=*/true));
  return emitQuotient(B, V, S.Values, Ty);
}

std::optional<Term> Indices::walk(PHINode &Phi) {
  ScalarEvolution *Evolution = evolutionOf(*Phi.getFunction(), FAM);
  if (!Evolution || Phi.getNumIncomingValues() != 2)
    return std::nullopt;
  ScalarEvolution &SE = *Evolution;
  auto *Walk = dyn_cast<SCEVAddRecExpr>(SE.getSCEV(&Phi));
  if (!Walk || Walk->getLoop()->getHeader() != Phi.getParent())
    return std::nullopt;
  auto *Step = dyn_cast<SCEVConstant>(Walk->getStepRecurrence(SE));
  auto *Trips = dyn_cast<SCEVConstant>(
      SE.getConstantMaxBackedgeTakenCount(Walk->getLoop()));
  if (!Step || !Trips || !Step->getAPInt().isSignedIntN(32) ||
      !Trips->getAPInt().isIntN(40))
    return std::nullopt;
  return Term::scaled(Step->getAPInt().getSExtValue(), 0,
                      Trips->getAPInt().getZExtValue());
}

} // namespace sluice::splitting
