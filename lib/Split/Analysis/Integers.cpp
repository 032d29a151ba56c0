// Congruences of integers, from the operations that make them.

#include "Analysis/Integers.h"
#include "Analysis/Offset.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LazyValueInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/KnownBits.h"
#include <numeric>

using namespace llvm;
using namespace PatternMatch;

namespace sluice::splitting {

static constexpr unsigned MaxDepth = 6;

std::optional<int64_t> smallConstant(Value *V) {
  auto *C = dyn_cast<ConstantInt>(V);
  if (!C || !C->getValue().isSignedIntN(Log2_64(MaxBytes)))
    return std::nullopt;
  return C->getSExtValue();
}

std::optional<AddressOperand> matchAddressOperand(Value *V) {
  Value *Inner, *Other;
  int64_t Addend = 0;
  if (match(V, m_Add(m_Value(Inner), m_Value(Other))) && smallConstant(Other)) {
    Addend = *smallConstant(Other);
    V = Inner;
  }
  if (!match(V, m_PtrToIntOrAddr(m_Value(Inner))))
    return std::nullopt;
  return AddressOperand{Inner, Addend};
}

SmallVector<AddressOperand, 2> addressOperands(Value *V) {
  SmallVector<AddressOperand, 2> Result;
  SmallSetVector<Value *, 4> Web;
  Web.insert(V);
  for (unsigned I = 0; I < Web.size(); ++I) {
    Value *A, *B;
    if (Web.size() > MaxWebSize)
      return {};
    if (std::optional<AddressOperand> Address = matchAddressOperand(Web[I]))
      Result.push_back(*Address);
    else if (auto *Phi = dyn_cast<PHINode>(Web[I]))
      Web.insert_range(Phi->incoming_values());
    else if (match(Web[I], m_Select(m_Value(), m_Value(A), m_Value(B))))
      Web.insert_range(ArrayRef{A, B});
    else if (!match(Web[I], m_Zero()))
      return {};
  }
  return Result;
}

static bool hasFlag(Value *V, Reading As) {
  if (auto *Or = dyn_cast<PossiblyDisjointInst>(V))
    return Or->isDisjoint();
  auto *Op = dyn_cast<OverflowingBinaryOperator>(V);
  return Op && (As == Reading::Unsigned ? Op->hasNoUnsignedWrap()
                                        : Op->hasNoSignedWrap());
}

/// Whether a sum, difference, product or left shift gives what it would in
/// mathematics. The proof is a flag, or the ranges of its operands.
bool Integers::isExact(BinaryOperator &I, Reading As) {
  if (hasFlag(&I, As))
    return true;
  if (As == Reading::Likely)
    return I.getType()->getIntegerBitWidth() >= DL.getIndexSizeInBits(0) ||
           isExact(I, Reading::Signed);
  if (auto Found = ExactByRange.find({&I, As}); Found != ExactByRange.end())
    return Found->second;
  auto RangeOf = [&](Use &U) {
    // The test may come later, in a select that is the only user of I.
    return farRange(U, &I).intersectWith(
        FAM.getResult<LazyValueAnalysis>(*I.getFunction())
            .getConstantRangeAtUse(U, /*UndefAllowed=*/false));
  };
  bool Result =
      ConstantRange::makeGuaranteedNoWrapRegion(
          I.getOpcode(), RangeOf(I.getOperandUse(1)),
          As == Reading::Signed ? OverflowingBinaryOperator::NoSignedWrap
                                : OverflowingBinaryOperator::NoUnsignedWrap)
          .contains(RangeOf(I.getOperandUse(0)));
  return ExactByRange[{&I, As}] = Result;
}

bool Integers::wasExact(Value *V) const {
  return hasFlag(V, Reading::Signed) ||
         ExactByRange.lookup({V, Reading::Signed});
}

/// What holds for I, if Ideal would in mathematics.
Congruence Integers::settle(Congruence Ideal, BinaryOperator &I, Reading As) {
  return Ideal.Modulus == 1 || isExact(I, As)
             ? Ideal
             : Ideal.wrapped(I.getType()->getIntegerBitWidth());
}

Congruence Integers::congruence(Value *V, Reading As) {
  if (auto Found = Known.find({V, As}); Found != Known.end())
    return Found->second;
  Congruence Result = derive(V, As, 0);
  return Known[{V, As}] = Result;
}

/// Every value of a web of phis and additions is one of its starts plus a
/// multiple of the steps.
Congruence Integers::deriveCycle(PHINode &Phi, Reading As, unsigned Depth) {
  std::optional<Congruence> Starts;
  int64_t Step = 0;
  SmallVector<BinaryOperator *> Sums;
  SmallSetVector<Value *, 8> Web;
  Web.insert(&Phi);
  for (unsigned I = 0; I < Web.size(); ++I) {
    Value *V = Web[I], *A, *B;
    if (Web.size() > MaxWebSize)
      return {};
    bool IsSum =
        isa<Instruction>(V) && match(V, m_AddLike(m_Value(A), m_Value(B)));
    if (IsSum && Web.contains(B))
      std::swap(A, B);
    if (auto *Merge = dyn_cast<PHINode>(V)) {
      Web.insert_range(Merge->incoming_values());
    } else if (match(V, m_Select(m_Value(), m_Value(A), m_Value(B)))) {
      Web.insert_range(ArrayRef{A, B});
    } else if (IsSum && isa<PHINode, SelectInst>(A)) {
      Congruence Added = derive(B, As, std::max(Depth + 1, MaxDepth - 2));
      Step = std::gcd(Step, std::gcd(Added.Modulus, Added.Remainder));
      Sums.push_back(cast<BinaryOperator>(V));
      Web.insert(A);
    } else {
      Congruence Start = derive(V, As, std::max(Depth + 1, MaxDepth - 3));
      Starts = Starts ? Starts->join(Start) : Start;
    }
  }
  if (!Starts)
    return {};
  Congruence Result =
      Congruence::get(std::gcd(Starts->Modulus, Step), Starts->Remainder);
  for (BinaryOperator *Sum : Sums)
    Result = settle(Result, *Sum, As);
  return Result;
}

Congruence Integers::deriveArithmetic(BinaryOperator &I, Reading As,
                                      unsigned Depth) {
  auto Of = [&](Value *Operand) { return derive(Operand, As, Depth + 1); };
  unsigned Width = I.getType()->getIntegerBitWidth();
  Value *A = I.getOperand(0), *B = I.getOperand(1);
  uint64_t N;
  if (match(&I, m_AddLike(m_Value(), m_Value())))
    return settle(Of(A).plus(Of(B)), I, As);
  if (I.getOpcode() == Instruction::Mul)
    return settle(Of(A).times(Of(B)), I, As);
  if (match(&I, m_Shl(m_Value(), m_ConstantInt(N))) && N < MaxModulusBits)
    return settle(Of(A).times({0, int64_t(1) << N}), I, As);
  if (I.getOpcode() != Instruction::Sub)
    return {};
  // A - A % N never passes zero, so it is exact as unsigned.
  if (match(B, m_URem(m_Specific(A), m_ConstantInt(N))) && N && N < MaxModulus)
    return As != Reading::Signed || range(A, &I).isAllNonNegative()
               ? Congruence::get(N, 0)
               : Congruence::get(N, 0).wrapped(Width);
  // Two addresses in one object are too close for their distance to wrap.
  if (!addressOperands(A).empty() && !addressOperands(B).empty()) {
    Congruence Distance =
        Assumed.try_emplace(&I, Congruence{0, 0}).first->second;
    return As == Reading::Unsigned ? Distance.wrapped(Width) : Distance;
  }
  return settle(Of(A).plus(Of(B).negated()), I, As);
}

Congruence Integers::derive(Value *V, Reading As, unsigned Depth) {
  unsigned Width = V->getType()->getIntegerBitWidth();
  if (std::optional<int64_t> Constant = smallConstant(V)) {
    Congruence Own{0, *Constant};
    return As == Reading::Unsigned && *Constant < 0 ? Own.wrapped(Width) : Own;
  }
  if (!isa<Instruction>(V) || Depth > MaxDepth)
    return {};
  auto Of = [&](Value *Operand, Reading In) {
    return derive(Operand, In, Depth + 1);
  };

  Congruence Result;
  Value *A, *B;
  if (auto *Phi = dyn_cast<PHINode>(V))
    Result = deriveCycle(*Phi, As, Depth);
  else if (auto *Arithmetic = dyn_cast<BinaryOperator>(V))
    Result = deriveArithmetic(*Arithmetic, As, Depth);
  else if (match(V, m_Select(m_Value(), m_Value(A), m_Value(B))) ||
           match(V, m_MaxOrMin(m_Value(A), m_Value(B))))
    Result = Of(A, As).join(Of(B, As));
  else if (match(V, m_NNegZExt(m_Value(A))))
    Result = Of(A, Reading::Signed).stronger(Of(A, Reading::Unsigned));
  else if (match(V, m_ZExt(m_Value(A))))
    Result = Of(A, Reading::Unsigned);
  else if (match(V, m_SExt(m_Value(A))))
    Result = As == Reading::Unsigned ? Of(A, Reading::Signed).wrapped(Width)
                                     : Of(A, Reading::Signed);
  if (Result.Modulus != 1)
    return Result;
  unsigned Zeros = computeKnownBits(V, DL).countMinTrailingZeros();
  return {int64_t(1) << std::min({Zeros, Width - 1, MaxModulusBits}), 0};
}

/// What new[] and careful callers ask for unless their product overflows. If it
/// does, they ask for all the bytes that there are.
static Value *unlessOverflowing(Value *Bytes) {
  Value *Product;
  return match(Bytes, m_Select(m_Value(), m_AllOnes(), m_Value(Product))) ||
                 match(Bytes,
                       m_Select(m_Value(), m_Value(Product), m_AllOnes()))
             ? Product
             : Bytes;
}

/// The constant factor of the result of a product that reports overflow, or
/// zero.
static int64_t checkedFactor(Value *V) {
  uint64_t Factor;
  return match(V, m_ExtractValue<0>(m_Intrinsic<Intrinsic::umul_with_overflow>(
                      m_Value(), m_ConstantInt(Factor)))) &&
                 Factor < MaxModulus
             ? Factor
             : 0;
}

Congruence Integers::size(Value *Bytes) {
  Value *Product = unlessOverflowing(Bytes);
  if (int64_t Factor = checkedFactor(Product);
      Factor && match(Bytes, m_Select(m_ExtractValue<1>(m_Specific(
                                          cast<User>(Product)->getOperand(0))),
                                      m_AllOnes(), m_Value())))
    return Congruence::get(Factor, 0);
  // Below half of the address space, both readings agree.
  return congruence(Product, Reading::Signed)
      .stronger(congruence(Product, Reading::Unsigned));
}

Congruence Integers::likelySize(Value *Bytes) {
  Value *Inner = unlessOverflowing(Bytes);
  if (Inner != Bytes || match(Bytes, m_UMax(m_Value(Inner), m_One())))
    return likelySize(Inner);
  if (int64_t Factor = checkedFactor(Bytes))
    return Congruence::get(Factor, 0);
  uint64_t N;
  if ((match(Bytes,
             m_ExtractValue<0>(m_Intrinsic<Intrinsic::uadd_with_overflow>(
                 m_Value(Inner), m_ConstantInt(N)))) ||
       match(Bytes, m_Intrinsic<Intrinsic::uadd_sat>(m_Value(Inner),
                                                     m_ConstantInt(N))) ||
       match(Bytes, m_AddLike(m_Value(Inner), m_ConstantInt(N)))) &&
      N < MaxBytes)
    return likelySize(Inner).plus({0, int64_t(N)});
  return congruence(Bytes, Reading::Likely);
}

} // namespace sluice::splitting
