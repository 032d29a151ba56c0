// Flang counts a loop's trips before it starts. Extraction reads much from the
// test of a loop, so it gets the source's back:
//
//   for (i = a, left = (b - a + s) / s; left > 0; i += s, left--)
//                               ->   for (i = a; i <= b; i += s)

#include "Flang.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace sluice;
using namespace sluice::fortran;

std::optional<DoLoop> sluice::fortran::matchDoLoop(const Loop &L) {
  auto *Test = dyn_cast<BranchInst>(L.getHeader()->getTerminator());
  Value *Tested = nullptr;
  if (!L.isLoopSimplifyForm() || !Test || !Test->isConditional() ||
      L.contains(Test->getSuccessor(1)) ||
      !match(Test->getCondition(),
             m_SpecificICmp(ICmpInst::ICMP_SGT, m_Value(Tested), m_Zero())))
    return std::nullopt;
  auto FirstOf = [&](PHINode &Phi) {
    return Phi.getIncomingValueForBlock(L.getLoopPreheader());
  };
  DoLoop Found = {Test};
  for (PHINode &Phi : L.getHeader()->phis()) {
    Value *Next = Phi.getIncomingValueForBlock(L.getLoopLatch());
    const APInt *Step = nullptr;
    if (&Phi == Tested) {
      if (match(Next, m_Sub(m_Specific(&Phi), m_One())))
        Found.NumTrips = FirstOf(Phi);
    } else if (match(Next, m_NSWAdd(m_Specific(&Phi), m_APInt(Step))) &&
               Step->isSignedIntN(32) && !Step->isZero() &&
               // Flang's counter is the last phi before the trips.
               !(Found.Counter && Found.NumTrips)) {
      Found = {Test, &Phi, FirstOf(Phi), Found.NumTrips, Step->getSExtValue()};
    }
  }
  if (!Found.Counter || !Found.NumTrips ||
      Found.Start->getType()->getIntegerBitWidth() >
          Tested->getType()->getIntegerBitWidth() ||
      Tested->getType()->getIntegerBitWidth() > 64)
    return std::nullopt;
  return Found;
}

namespace {
/// Modulo the width of its terms. A term is a value, sign-extended.
class Sum {
public:
  void add(Value *V, uint64_t Factor);
  /// Stands for V as a term of its own.
  void addTerm(Value *V, uint64_t Factor);
  /// In the type of its only term, if that is Narrow, and else in Wide.
  Value *emit(IRBuilderBase &B, Type *Narrow, Type *Wide);

  uint64_t Offset = 0;

private:
  SmallMapVector<Value *, uint64_t, 4> Terms;
  unsigned Work = 0;
};
} // namespace

void Sum::addTerm(Value *V, uint64_t Factor) {
  if (auto *Known = dyn_cast<ConstantInt>(V))
    Offset += Factor * Known->getSExtValue();
  else if (!(Terms[V] += Factor))
    Terms.erase(V);
}

void Sum::add(Value *V, uint64_t Factor) {
  constexpr unsigned MaxWork = 32;
  Value *Left = nullptr, *Right = nullptr;
  if (++Work < MaxWork && match(V, m_Add(m_Value(Left), m_Value(Right)))) {
    add(Left, Factor);
    add(Right, Factor);
  } else if (Work < MaxWork && match(V, m_Sub(m_Value(Left), m_Value(Right)))) {
    add(Left, Factor);
    add(Right, -Factor);
  } else {
    addTerm(match(V, m_SExt(m_Value(Left))) ? Left : V, Factor);
  }
}

Value *Sum::emit(IRBuilderBase &B, Type *Narrow, Type *Wide) {
  if (Terms.empty() && isIntN(Narrow->getIntegerBitWidth(), Offset))
    return ConstantInt::getSigned(Narrow, Offset);
  if (Terms.size() == 1 && !Offset && Terms.front().second == 1 &&
      Terms.front().first->getType() == Narrow)
    return Terms.front().first;
  auto Number = [&](uint64_t N) {
    return ConstantInt::getSigned(Wide, N, true);
  };
  Value *Total = Number(Offset);
  for (auto [Term, Factor] : Terms)
    Total = B.CreateAdd(B.CreateMul(B.CreateSExt(Term, Wide), Number(Factor)),
                        Total);
  return Total;
}

/// For a loop such as `do k = j - 1, j + 1`.
static std::optional<int64_t> constantTrips(const DoLoop &Do,
                                            ScalarEvolution &SE) {
  Value *Last = nullptr;
  if (Do.Step != 1 ||
      !match(Do.NumTrips,
             m_Add(m_Sub(m_SExt(m_Value(Last)), m_SExt(m_Specific(Do.Start))),
                   m_One())) ||
      Last->getType() != Do.Start->getType())
    return std::nullopt;
  // Bounds that are a whole period further apart would have overflowed.
  std::optional<APInt> Gap =
      SE.computeConstantDifference(SE.getSCEV(Last), SE.getSCEV(Do.Start));
  auto NeverWraps = [](Value *V) {
    auto *Step = dyn_cast<OverflowingBinaryOperator>(V);
    return !Step || Step->hasNoSignedWrap();
  };
  if (!Gap || !Gap->isIntN(16) || !NeverWraps(Last) || !NeverWraps(Do.Start))
    return std::nullopt;
  return Gap->getSExtValue() + 1;
}

static void respell(const DoLoop &Do, const Loop &L, ScalarEvolution &SE) {
  // The unroller would not find their number from the bounds.
  if (std::optional<int64_t> Known = constantTrips(Do, SE)) {
    auto *Left =
        cast<PHINode>(cast<User>(Do.Test->getCondition())->getOperand(0));
    return Left->setIncomingValueForBlock(
        L.getLoopPreheader(), ConstantInt::get(Left->getType(), *Known));
  }
  if (isa<Constant>(Do.NumTrips) && !isa<Constant>(Do.Start))
    return;
  Value *Trips = Do.NumTrips, *Inner = nullptr;
  // Fewer trips than none are none.
  while (match(Trips, m_SMax(m_Value(Inner), m_Zero())))
    Trips = Inner;
  Sum Last;
  if (Do.Start->getType() == Trips->getType())
    Last.add(Do.Start, 1);
  else
    Last.addTerm(Do.Start, 1);
  const APInt *Divisor = nullptr;
  if (match(Trips, m_SDiv(m_Value(Inner), m_APInt(Divisor))) &&
      Divisor->getSExtValue() == Do.Step)
    Last.add(Inner, 1);
  else
    Last.add(Trips, Do.Step);
  Last.Offset -= Do.Step;

  IRBuilder<> B(L.getLoopPreheader()->getTerminator());
  Value *Bound = Last.emit(B, Do.Counter->getType(), Trips->getType());
  B.SetInsertPoint(Do.Test);
  Do.Test->setCondition(
      B.CreateICmp(Do.Step > 0 ? ICmpInst::ICMP_SLE : ICmpInst::ICMP_SGE,
                   B.CreateSExt(Do.Counter, Bound->getType()), Bound));
}

void sluice::fortran::respellDoLoops(Function &Body, CopyAnalyses &Analyses) {
  Analyses.canonicalizeLoops(Body);
  for (Loop *L : Analyses.get<LoopAnalysis>(Body).getLoopsInPreorder())
    if (std::optional<DoLoop> Do = matchDoLoop(*L))
      respell(*Do, *L, Analyses.get<ScalarEvolutionAnalysis>(Body));
  Analyses.simplify(Body);
}
