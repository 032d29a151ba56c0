// Ranges of integers: LLVM's, and those of counters that it does not follow.

#include "Analysis/Evolution.h"
#include "Analysis/Integers.h"
#include "Analysis/Offset.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LazyValueInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace PatternMatch;

namespace sluice::splitting {

/// No call of a function steps one counter 2^52 times. That would take ten days
/// in a loop of one cycle at 5 GHz.
static constexpr unsigned MaxStepsBits = 52;
static constexpr unsigned MaxDepth = 3;

/// A counter that moves both ways, like the top of a stack, gets no higher than
/// its guarded steps up take it, and no lower than its steps down.
static ConstantRange counterRange(PHINode &Counter, LazyValueInfo &LVI) {
  unsigned Width = Counter.getType()->getIntegerBitWidth();
  SmallSetVector<User *, 8> Web;
  Web.insert(&Counter);
  SmallVector<Use *> Starts, Ups, Downs;
  for (unsigned I = 0; I < Web.size(); ++I)
    for (Use &U : drop_begin(Web[I]->operands(), isa<SelectInst>(Web[I]))) {
      Value *From = U;
      const APInt *Step = nullptr;
      bool Steps = match(U.get(), m_NSWAdd(m_Value(), m_APInt(Step)));
      if (Steps)
        From = cast<User>(From)->getOperand(0);
      if (!isa<PHINode, SelectInst>(From) || Web.size() > MaxWebSize) {
        Starts.push_back(&U);
        continue;
      }
      Web.insert(cast<User>(From));
      if (Steps)
        (Step->isNegative() ? Downs : Ups).push_back(&U);
    }
  if (Starts.empty() || Ups.empty() || Downs.empty())
    return ConstantRange::getFull(Width);

  auto Start = [&](Use *U) {
    auto *Phi = dyn_cast<PHINode>(U->getUser());
    return Phi ? LVI.getConstantRangeOnEdge(*U, Phi->getIncomingBlock(*U),
                                            Phi->getParent())
               : LVI.getConstantRangeAtUse(*U, /*UndefAllowed=*/false);
  };
  auto Stepped = [&](Use *U) {
    auto &Add = cast<Instruction>(*U->get());
    // The guard may be on the sum or on what it adds to.
    return Start(U).intersectWith(
        Start(&Add.getOperandUse(0))
            .sadd_sat(cast<Constant>(Add.getOperand(1))->toConstantRange()),
        ConstantRange::Signed);
  };
  APInt Least = APInt::getSignedMaxValue(Width), Most = ~Least;
  for (Use *U : Starts) {
    Least = APIntOps::smin(Least, Start(U).getSignedMin());
    Most = APIntOps::smax(Most, Start(U).getSignedMax());
  }
  for (Use *U : Downs)
    Least = APIntOps::smin(Least, Stepped(U).getSignedMin());
  for (Use *U : Ups)
    Most = APIntOps::smax(Most, Stepped(U).getSignedMax());
  return ConstantRange::getNonEmpty(Least, Most + 1);
}

/// For an index that is such a counter, perhaps moved and widened.
static ConstantRange counterRange(Value *V, Instruction *At,
                                  LazyValueInfo &LVI) {
  unsigned Width = V->getType()->getScalarSizeInBits();
  Value *Inner;
  const APInt *Step;
  if (match(V, m_SExtLike(m_Value(Inner))))
    return counterRange(Inner, At, LVI).signExtend(Width);
  if (match(V, m_NSWAdd(m_Value(Inner), m_APInt(Step))) && isa<PHINode>(Inner))
    return counterRange(Inner, At, LVI).sadd_sat(*Step);
  auto *Phi = dyn_cast<PHINode>(V);
  if (!Phi || !V->getType()->isIntegerTy())
    return ConstantRange::getFull(Width);
  return counterRange(*Phi, LVI).intersectWith(
      LVI.getConstantRange(V, At, /*UndefAllowed=*/false),
      ConstantRange::Signed);
}

ConstantRange Integers::range(Value *V, Instruction *At) {
  ConstantRange Range = computeConstantRange(V, /*ForSigned=*/true);
  if (isa<Constant>(V))
    return cast<Constant>(V)->toConstantRange();
  Function &F = *At->getFunction();
  auto Narrow = [&](const ConstantRange &Other) {
    Range = Range.intersectWith(Other, ConstantRange::Signed);
  };
  LazyValueInfo &LVI = FAM.getResult<LazyValueAnalysis>(F);
  Narrow(LVI.getConstantRange(V, At, /*UndefAllowed=*/false));
  Narrow(counterRange(V, At, LVI));
  if (ScalarEvolution *SE = evolutionOf(F, FAM);
      SE && V->getType()->isIntegerTy())
    Narrow(SE->getSignedRange(SE->getSCEV(V)));
  // Only unreachable code has an empty range.
  return Range.isEmptySet() ? ConstantRange::getFull(Range.getBitWidth())
                            : Range;
}

/// A counter gets no further from its starts than it has time to go.
ConstantRange Integers::lifetimeRange(PHINode &Counter, unsigned Depth) {
  unsigned Width = Counter.getType()->getIntegerBitWidth();
  ConstantRange Starts = ConstantRange::getEmpty(Width), Steps(APInt(Width, 0));
  SmallSetVector<Instruction *, 8> Web;
  Web.insert(&Counter);
  for (unsigned I = 0; I < Web.size(); ++I)
    for (Use &U : drop_begin(Web[I]->operands(), isa<SelectInst>(Web[I]))) {
      if (Web.size() > MaxWebSize)
        return ConstantRange::getFull(Width);
      Value *From = U, *Step;
      if (match(U.get(), m_Add(m_Value(From), m_Value(Step)))) {
        if (!isa<PHINode, SelectInst>(From))
          std::swap(From, Step);
        if (isa<PHINode, SelectInst>(From))
          Steps = Steps.unionWith(range(Step, cast<Instruction>(U)),
                                  ConstantRange::Signed);
      }
      auto *Phi = dyn_cast<PHINode>(Web[I]);
      if (isa<PHINode, SelectInst>(From))
        Web.insert(cast<Instruction>(From));
      else
        Starts = Starts.unionWith(
            farRange(U,
                     Phi ? Phi->getIncomingBlock(U)->getTerminator() : Web[I],
                     Depth + 1),
            ConstantRange::Signed);
    }
  APInt Most = APInt::getOneBitSet(Width, MaxStepsBits);
  return Starts.add(Steps.multiply({APInt::getZero(Width), Most}));
}

ConstantRange Integers::farRange(Value *V, Instruction *At, unsigned Depth) {
  ConstantRange Range = range(V, At);
  unsigned Width = Range.getBitWidth();
  auto *I = dyn_cast<Instruction>(V);
  if (!I || Depth > MaxDepth || Range.getMinSignedBits() <= MaxStepsBits)
    return Range;
  ConstantRange Own = ConstantRange::getFull(Width);
  if (auto *Phi = dyn_cast<PHINode>(I))
    Own = lifetimeRange(*Phi, Depth);
  else if (Assumed.lookup(I).Modulus != 1)
    // The distance of two addresses has a stride only within one object.
    Own = {APInt(Width, -2 * MaxBytes, /*isSigned=*/true),
           APInt(Width, 2 * MaxBytes)};
  else if (auto *Op = dyn_cast<BinaryOperator>(I))
    Own = farRange(Op->getOperand(0), Op, Depth + 1)
              .binaryOp(Op->getOpcode(),
                        farRange(Op->getOperand(1), Op, Depth + 1));
  Own = Own.intersectWith(Range, ConstantRange::Signed);
  return Own.isEmptySet() ? Range : Own;
}

} // namespace sluice::splitting
