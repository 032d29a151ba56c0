// Undoes the arithmetic that gave an integer its stride, where that is exact.

#include "Analysis/Integers.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace PatternMatch;

namespace sluice::splitting {

/// A second induction variable that counts what Phi measures in bytes.
Value *Integers::emitCounter(PHINode &Phi, Congruence Values, Type *Ty) const {
  BinaryOperator *Next;
  Value *Start, *Step;
  if (!matchSimpleRecurrence(&Phi, Next, Start, Step) ||
      Next->getOpcode() != Instruction::Add || !wasExact(Next) ||
      !smallConstant(Step) || *smallConstant(Step) % Values.Modulus ||
      isa<InvokeInst>(Start) ||
      Phi.getType()->getIntegerBitWidth() > Ty->getIntegerBitWidth())
    return nullptr;
  unsigned Entry = Phi.getIncomingValue(0) == Next;
  IRBuilder<> B(Phi.getIncomingBlock(Entry)->getTerminator());
  Value *First = emitQuotient(B, Start, Values, Ty);
  B.SetInsertPoint(&Phi);
  PHINode *Counter = B.CreatePHI(Ty, 2, Phi.getName() + ".count");
  B.SetInsertPoint(Next);
  Value *Bumped =
      B.CreateNSWAdd(Counter, ConstantInt::getSigned(Ty, *smallConstant(Step) /
                                                             Values.Modulus));
  Counter->addIncoming(First, Phi.getIncomingBlock(Entry));
  Counter->addIncoming(Bumped, Phi.getIncomingBlock(!Entry));
  return Counter;
}

Value *Integers::emitQuotient(IRBuilderBase &B, Value *V, Congruence Values,
                              Type *Ty) const {
  auto [Modulus, Remainder] = Values;
  auto Number = [](Type *Of, int64_t N) {
    return ConstantInt::getSigned(Of, N, /*ImplicitTrunc=*/true);
  };
  if (Modulus == 1)
    return B.CreateSExtOrTrunc(V, Ty);
  Value *X, *Y;
  uint64_t Shift;
  if (match(V, m_SExtLike(m_Value(X))))
    return emitQuotient(B, X, Values, Ty);
  if (match(V, m_AddLike(m_Value(X), m_Value(Y))) && wasExact(V) &&
      smallConstant(Y)) {
    Congruence Rest = Congruence::get(Modulus, Remainder - *smallConstant(Y));
    int64_t Carry = (Rest.Remainder + *smallConstant(Y) - Remainder) / Modulus;
    Value *Quotient = emitQuotient(B, X, Rest, Ty);
    return Carry ? B.CreateAdd(Quotient, Number(Ty, Carry)) : Quotient;
  }
  int64_t Factor = 1;
  if (match(V, m_Mul(m_Value(X), m_Value(Y))))
    Factor = smallConstant(Y).value_or(1);
  else if (match(V, m_Shl(m_Value(X), m_ConstantInt(Shift))) &&
           Shift < MaxModulusBits)
    Factor = int64_t(1) << Shift;
  if (Factor % Modulus == 0 && wasExact(V)) {
    X = B.CreateSExtOrTrunc(X, Ty);
    return Factor == Modulus ? X : B.CreateMul(X, Number(Ty, Factor / Modulus));
  }
  if (auto *Phi = dyn_cast<PHINode>(V))
    if (Value *Counter = emitCounter(*Phi, Values, Ty))
      return Counter;
  // This rounds down, as subtracting the remainder first could overflow.
  unsigned Width = std::max({V->getType()->getIntegerBitWidth(),
                             Ty->getIntegerBitWidth(), MaxModulusBits + 2});
  V = B.CreateSExt(V, B.getIntNTy(Width));
  if (isPowerOf2_64(Modulus))
    return B.CreateTrunc(B.CreateAShr(V, Log2_64(Modulus), "", !Remainder), Ty);
  Value *Quotient =
      B.CreateSDiv(V, Number(V->getType(), Modulus), "", !Remainder);
  if (Remainder)
    Quotient = B.CreateAdd(Quotient, B.CreateAShr(V, Width - 1));
  return B.CreateTrunc(Quotient, Ty);
}

} // namespace sluice::splitting
