// An index is taken as a whole number, and its least and greatest values are
// worked out in 128 bits. If both fit its type, no cast changes it.
//
// A counter is a web of phis, casts and steps with one first value. It can have
// moved no further than all its steps, each as often as the loops that carry it
// can run.

#include "AddressBoxes.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace sluice;

namespace {
/// An instruction that adds Amount to From. Amount is null for a cast.
struct Step {
  Value *From;
  const SCEV *Amount;
};

/// The least and the greatest value of something.
struct Bounds {
  const SCEV *Least, *Greatest;
};

class Finder : public SCEVRewriteVisitor<Finder> {
public:
  Finder(const Loop &Nest, ScalarEvolution &SE)
      : SCEVRewriteVisitor(SE), Nest(Nest),
        Word(Type::getInt64Ty(SE.getContext())),
        Wide(Type::getInt128Ty(SE.getContext())) {
    Box.Strides.fill(SE.getZero(Word));
    Box.Counts.fill(SE.getOne(Word));
    Box.MayWrap = SE.getZero(Word);
  }

  std::optional<AddressBox> findAffine(Value *Address);
  std::optional<AddressBox> findRunning(Value *Address);

  const SCEV *visitSignExtendExpr(const SCEVSignExtendExpr *Cast) {
    return widen(*Cast);
  }
  const SCEV *visitZeroExtendExpr(const SCEVZeroExtendExpr *Cast) {
    return widen(*Cast);
  }

private:
  using Web = SmallSetVector<Value *, 16>;

  const SCEV *wide(Value *V) {
    return SE.getSignExtendExpr(SE.getSCEV(V), Wide);
  }
  const SCEV *powerOfTwo(unsigned Exponent) {
    return SE.getConstant(APInt::getOneBitSet(128, Exponent));
  }
  /// No more than 2^57, which is more than any memory holds. Products of that
  /// with a word, and a few sums of those, do not overflow.
  const SCEV *limited(const SCEV *Count) {
    return SE.getUMinExpr(Count, powerOfTwo(57));
  }
  const SCEV *tripsOf(const Loop &L);
  const SCEVAddRecExpr *asMoving(const SCEV *S);
  void move(Bounds &B, const SCEV *Amount, const SCEV *Times);
  void requireWithin(Bounds B, const SCEV *First, unsigned NumBits);
  const SCEV *widen(const SCEVCastExpr &Cast);

  std::optional<Step> stepOf(Value *V);
  bool extend(Web &Values, const Loop &Within);
  const SCEV *timesCarried(Instruction &I, const Web &Values);

  const Loop &Nest;
  Type *Word, *Wide;
  AddressBox Box = {};
};
} // namespace

/// The most iterations that L can have; null if that is not known.
const SCEV *Finder::tripsOf(const Loop &L) {
  const SCEV *Last = SE.getSymbolicMaxBackedgeTakenCount(&L);
  if (isa<SCEVCouldNotCompute>(Last) ||
      SE.getTypeSizeInBits(Last->getType()) > 64)
    return nullptr;
  return limited(
      SE.getAddExpr(SE.getZeroExtendExpr(Last, Wide), SE.getOne(Wide)));
}

/// Null unless S moves by equal steps in a counted loop of the nest.
const SCEVAddRecExpr *Finder::asMoving(const SCEV *S) {
  auto *Moving = dyn_cast<SCEVAddRecExpr>(S);
  return Moving && Moving->isAffine() && Nest.contains(Moving->getLoop()) &&
                 tripsOf(*Moving->getLoop())
             ? Moving
             : nullptr;
}

void Finder::move(Bounds &B, const SCEV *Amount, const SCEV *Times) {
  const SCEV *Way = SE.getMulExpr(Amount, Times), *Zero = SE.getZero(Wide);
  B = {SE.getAddExpr(B.Least, SE.getSMinExpr(Way, Zero)),
       SE.getAddExpr(B.Greatest, SE.getSMaxExpr(Way, Zero))};
}

/// The values must lie among the 2^NumBits from First on.
void Finder::requireWithin(Bounds B, const SCEV *First, unsigned NumBits) {
  const SCEV *Beyond =
      SE.getUDivExpr(SE.getUMaxExpr(SE.getMinusSCEV(B.Least, First),
                                    SE.getMinusSCEV(B.Greatest, First)),
                     powerOfTwo(NumBits));
  Box.MayWrap = SE.getUMaxExpr(
      Box.MayWrap,
      SE.getTruncateExpr(SE.getUMinExpr(Beyond, SE.getOne(Wide)), Word));
}

const SCEV *Finder::widen(const SCEVCastExpr &Cast) {
  SmallVector<const SCEVAddRecExpr *, SLUICE_DIMS> Levels;
  const SCEV *Start = Cast.getOperand();
  for (; const SCEVAddRecExpr *Moving = asMoving(Start);
       Start = Moving->getStart())
    Levels.push_back(Moving);
  if (Levels.empty() || Levels.size() > SLUICE_DIMS || Cast.getType() != Word)
    return &Cast;
  const bool IsSigned = isa<SCEVSignExtendExpr>(Cast);
  const unsigned NumBits = SE.getTypeSizeInBits(Start->getType());
  Start = IsSigned ? SE.getSignExtendExpr(Start, Wide)
                   : SE.getZeroExtendExpr(Start, Wide);
  Bounds Index = {Start, Start};
  const SCEV *Whole = SE.getTruncateExpr(Start, Word);
  for (const SCEVAddRecExpr *Level : reverse(Levels)) {
    const SCEV *Amount = Level->getStepRecurrence(SE);
    move(Index, SE.getSignExtendExpr(Amount, Wide),
         SE.getMinusSCEV(tripsOf(*Level->getLoop()), SE.getOne(Wide)));
    Whole = SE.getAddRecExpr(Whole, SE.getSignExtendExpr(Amount, Word),
                             Level->getLoop(), SCEV::FlagAnyWrap);
  }
  requireWithin(Index,
                IsSigned ? SE.getNegativeSCEV(powerOfTwo(NumBits - 1))
                         : SE.getZero(Wide),
                NumBits);
  return Whole;
}

std::optional<AddressBox> Finder::findAffine(Value *Address) {
  Box.Base = visit(SE.getSCEV(Address));
  for (unsigned D = SLUICE_DIMS; D--;)
    if (const SCEVAddRecExpr *Moving = asMoving(Box.Base)) {
      Box.Base = Moving->getStart();
      Box.Strides[D] = Moving->getStepRecurrence(SE);
      Box.Counts[D] = SE.getTruncateExpr(tripsOf(*Moving->getLoop()), Word);
    }
  return SE.isLoopInvariant(Box.Base, &Nest) ? std::optional(Box)
                                             : std::nullopt;
}

std::optional<Step> Finder::stepOf(Value *V) {
  Value *From, *By;
  if (auto *Offset = dyn_cast<GetElementPtrInst>(V)) {
    From = Offset->getPointerOperand();
    const SCEV *Amount = SE.getMinusSCEV(SE.getSCEV(V), SE.getSCEV(From));
    if (isa<SCEVCouldNotCompute>(Amount) || !SE.isLoopInvariant(Amount, &Nest))
      return std::nullopt;
    return Step{From, SE.getSignExtendExpr(Amount, Wide)};
  }
  if (!V->getType()->isIntegerTy(32) && !V->getType()->isIntegerTy(64))
    return std::nullopt;
  if (match(V, m_ZExtOrSExt(m_Value(From))) ||
      match(V, m_Trunc(m_Value(From))) ||
      match(V, m_AShr(m_Shl(m_Value(From), m_SpecificInt(32)),
                      m_SpecificInt(32))) ||
      match(V, m_And(m_Value(From), m_SpecificInt(UINT32_MAX))))
    return Step{From, nullptr};
  if (!match(V, m_AddLike(m_Value(From), m_Value(By))))
    return std::nullopt;
  if (Nest.isLoopInvariant(From))
    std::swap(From, By);
  return Nest.isLoopInvariant(By) ? std::optional(Step{From, wide(By)})
                                  : std::nullopt;
}

/// Adds what the values come from, up to those from outside the loop. Returns
/// false if one is no part of a counter.
bool Finder::extend(Web &Values, const Loop &Within) {
  for (unsigned Next = 0; Next != Values.size(); ++Next) {
    Value *V = Values[Next];
    if (Within.isLoopInvariant(V))
      continue;
    if (auto *Phi = dyn_cast<PHINode>(V))
      Values.insert_range(Phi->incoming_values());
    else if (auto *Choice = dyn_cast<SelectInst>(V))
      Values.insert_range(drop_begin(Choice->operands()));
    else if (std::optional<Step> Found = stepOf(V))
      Values.insert(Found->From);
    else
      return false;
  }
  return true;
}

/// How often the step can have gone into one value; null if that is not known.
const SCEV *Finder::timesCarried(Instruction &I, const Web &Values) {
  const SCEV *Times = SE.getOne(Wide);
  for (const Loop *L : Nest.getLoopsInPreorder()) {
    if (!L->contains(&I))
      continue;
    Web Carried;
    for (PHINode &Phi : L->getHeader()->phis())
      if (Values.contains(&Phi))
        Carried.insert(&Phi);
    if (extend(Carried, *L) && !Carried.contains(&I))
      continue;
    const SCEV *Trips = tripsOf(*L);
    if (!Trips)
      return nullptr;
    Times = limited(SE.getMulExpr(Times, Trips));
  }
  return Times;
}

std::optional<AddressBox> Finder::findRunning(Value *Address) {
  // The counter is the pointer itself, or the one index of an array.
  const DataLayout &DL = SE.getDataLayout();
  APInt Offset(64, 0);
  auto *Element =
      dyn_cast<GetElementPtrInst>(Address->stripAndAccumulateConstantOffsets(
          DL, Offset, /*AllowNonInbounds=*/true));
  const bool IsIndex =
      Element && Nest.isLoopInvariant(Element->getPointerOperand());
  SmallMapVector<Value *, APInt, 4> Indices;
  if (IsIndex &&
      (!Element->collectOffset(DL, 64, Indices, Offset) || Indices.size() != 1))
    return std::nullopt;
  Web Values;
  Values.insert(IsIndex ? Indices.front().first : Address);
  constexpr unsigned MaxValues = 32;
  if (!extend(Values, Nest) || Values.size() > MaxValues)
    return std::nullopt;

  const SCEV *Start = nullptr;
  Bounds Way = {SE.getZero(Wide), SE.getZero(Wide)};
  for (Value *V : Values) {
    Type *Ty = V->getType();
    if (!Ty->isPointerTy() && !Ty->isIntegerTy(32) && !Ty->isIntegerTy(64))
      return std::nullopt;
    if (Nest.isLoopInvariant(V)) {
      const SCEV *First = IsIndex ? wide(V) : SE.getSCEV(V);
      if (Start && Start != First)
        return std::nullopt;
      Start = First;
    } else if (std::optional<Step> Found = stepOf(V); Found && Found->Amount) {
      const SCEV *Times = timesCarried(*cast<Instruction>(V), Values);
      if (!Times)
        return std::nullopt;
      move(Way, Found->Amount, Times);
    }
  }
  if (!Start)
    return std::nullopt;
  const SCEV *&Stride = Box.Strides.back();
  Stride = IsIndex ? SE.getConstant(Indices.front().second) : SE.getOne(Word);
  Box.Counts.back() = SE.getTruncateExpr(
      limited(SE.getAddExpr(SE.getMinusSCEV(Way.Greatest, Way.Least),
                            SE.getOne(Wide))),
      Word);
  if (IsIndex) {
    requireWithin(Way, SE.getNegativeSCEV(Start), 31);
    Start = SE.getAddExpr(
        SE.getSCEV(Element->getPointerOperand()), SE.getConstant(Offset),
        SE.getMulExpr(SE.getTruncateExpr(Start, Word), Stride));
  }
  Box.Base = SE.getAddExpr(
      Start, SE.getMulExpr(SE.getTruncateExpr(Way.Least, Word), Stride));
  return Box;
}

std::optional<AddressBox> sluice::boxOfAddress(Value *Address, const Loop &Nest,
                                               ScalarEvolution &SE) {
  std::optional<AddressBox> Affine = Finder(Nest, SE).findAffine(Address);
  return Affine ? Affine : Finder(Nest, SE).findRunning(Address);
}
