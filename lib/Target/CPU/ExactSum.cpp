// A step of a sum s is round(s + t), where t is a term or the exact product of
// a fused multiply-add. Let L be the power of two with L <= |s| < 2L, and u the
// distance between the numbers of that binade.
//
// 1. If s + t is in the binade too, it is rounded to a multiple of u, which s
//    is. So the step adds some multiple r of u, with |r - t| < u. In every
//    rounding mode, r depends only on t and on the sign of s, except in a tie,
//    which goes to the even multiple.
// 2. So the step's own instruction finds r, when it is given 1.5L with the sign
//    of s in place of s. It is also given the next number, which is odd. The
//    two results differ in their lowest bit unless there was a tie; and once
//    they agree in it, they do after each further step of the iteration.
// 3. The travel is the sum of all |r|. Rounding is monotonic, so if the travel
//    as computed is below L/4, no trial of 2 has left the binade or met an
//    infinity or a NaN. All r, and all sums of them, are then multiples of u
//    below L, and so exact in any order.
// 4. No partial sum is further out than s plus all outward r, or further in
//    than s plus all inward r. If both bounds are strictly inside the binade,
//    they are at least u inside. By induction each s + t is then inside, 1
//    holds for each step, and the block adds just the sum of the r.
//
// L must be so large that u is normal, and so small that 2L is finite. Then no
// value here is subnormal but a term, which the same instruction reads in the
// same way, flushed to zero or not. As s is not zero, no zero's sign matters.

#include "ExactSum.h"
#include "sluice/Stream/Lowering.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/VectorUtils.h"
#include <cmath>

using namespace llvm;
using namespace sluice;
using namespace sluice::cpu;
using stream::Kernel;
using stream::Node;
using stream::NodeId;
using stream::Op;

/// The links that accumulator Which needs.
static SmallVector<NodeId> stepsOf(const Kernel &K, ArrayRef<NodeId> Links,
                                   unsigned Which) {
  std::vector<bool> Needed = K.slice(K.Accumulators[Which].Next);
  return to_vector(
      make_filter_range(Links, [&](NodeId Id) { return Needed[Id]; }));
}

bool ExactSum::takes(const Module &Host, const Kernel &K,
                     ArrayRef<NodeId> Links, unsigned Which) {
  const Triple &Target = Host.getTargetTriple();
  // Others may compute in a wider type.
  if (!Target.isAArch64() && Target.getArch() != Triple::x86_64)
    return false;
  SmallVector<NodeId> Steps = stepsOf(K, Links, Which);
  return !Steps.empty() && all_of(Steps, [&](NodeId Id) {
    const Node &N = K.Nodes[Id];
    auto IsSum = [&](unsigned I) {
      return binary_search(Steps, N.Operands[I]);
    };
    switch (N.Opcode) {
    case Op::Current:
      return N.Index == Which;
    case Op::FAdd:
      return IsSum(0) != IsSum(1);
    case Op::FSub:
      return !IsSum(1);
    case Op::Fma:
      // Without the instruction, each trial would be a call.
      return !IsSum(0) && !IsSum(1) && hasFma(Host, K);
    case Op::Select:
      return IsSum(1) && IsSum(2);
    default:
      return false;
    }
  });
}

static Value *bitsOf(IRBuilderBase &B, Value *V) {
  Type *Ty = V->getType();
  return B.CreateBitCast(
      V, Ty->getWithNewType(B.getIntNTy(Ty->getScalarSizeInBits())));
}

static Value *magnitudeOf(IRBuilderBase &B, Value *V) {
  return B.CreateUnaryIntrinsic(Intrinsic::fabs, V);
}

/// The number with the sign and exponent of V, and this fraction.
static Value *withFraction(IRBuilderBase &B, Value *V, uint64_t Fraction) {
  Value *Bits = bitsOf(B, V);
  unsigned Width = V->getType()->getFPMantissaWidth() - 1;
  return B.CreateBitCast(
      B.CreateOr(B.CreateShl(B.CreateLShr(Bits, Width), Width), Fraction),
      V->getType());
}

ExactSum::ExactSum(IRBuilderBase &B, const Kernel &K, ArrayRef<NodeId> Links,
                   unsigned Which, unsigned Lanes)
    : B(B), K(K), Steps(stepsOf(K, Links, Which)),
      Last(K.Accumulators[Which].Next) {
  Value *Zero = Constant::getNullValue(
      lowerType(B.getContext(), K.Accumulators[Which].Ty, Lanes));
  for (AllocaInst **Variable : {&Evens, &Odds, &Change, &Travel})
    *Variable = createVariable(B, Zero);
  Untied = createVariable(B, bitsOf(B, Zero));
  clear();
}

void ExactSum::clear() {
  for (AllocaInst *Sum : {Change, Travel})
    B.CreateStore(Constant::getNullValue(Sum->getAllocatedType()), Sum);
  B.CreateStore(Constant::getAllOnesValue(Untied->getAllocatedType()), Untied);
}

void ExactSum::aimAt(Value *Sum) {
  auto Lanes = cast<VectorType>(Evens->getAllocatedType())->getElementCount();
  uint64_t Half = uint64_t(1) << (Sum->getType()->getFPMantissaWidth() - 2);
  B.CreateStore(B.CreateVectorSplat(Lanes, withFraction(B, Sum, Half)), Evens);
  B.CreateStore(B.CreateVectorSplat(Lanes, withFraction(B, Sum, Half + 1)),
                Odds);
}

void ExactSum::add(ArrayRef<Value *> Terms, Value *Active) {
  Value *Even = valueOf(B, Evens), *Odd = valueOf(B, Odds);
  // For each link: its two trials, the most steps that lead to it, and their
  // travel. That of a single step is cheapest after the selects.
  std::vector<Value *> FromEven = Terms, FromOdd = Terms, Gone(Terms.size());
  std::vector<unsigned> Depth(Terms.size());
  auto Distance = [&](Value *From, NodeId To) {
    return magnitudeOf(B, B.CreateFSub(FromEven[To], From));
  };
  for (NodeId Id : Steps) {
    const Node &N = K.Nodes[Id];
    if (N.Opcode == Op::Current) {
      FromEven[Id] = Even;
      FromOdd[Id] = Odd;
      Gone[Id] = Constant::getNullValue(Even->getType());
      continue;
    }
    for (std::vector<Value *> *Trial : {&FromEven, &FromOdd})
      (*Trial)[Id] = lowerOperation(
          B, N,
          map_to_vector(N.Operands, [&](NodeId O) { return (*Trial)[O]; }));
    for (NodeId Operand : N.Operands)
      Depth[Id] = std::max(Depth[Id], Depth[Operand]);
    Depth[Id] += N.Opcode != Op::Select;
    if (Depth[Id] <= 1) {
      Gone[Id] = Distance(Even, Id);
    } else if (N.Opcode == Op::Select) {
      Gone[Id] = B.CreateSelect(Terms[N.Operands[0]], Gone[N.Operands[1]],
                                Gone[N.Operands[2]]);
    } else {
      NodeId Before = *find_if(N.Operands, [&](NodeId O) { return Gone[O]; });
      Gone[Id] = B.CreateFAdd(Gone[Before], Distance(FromEven[Before], Id));
    }
  }
  auto Update = [&](AllocaInst *Variable, Instruction::BinaryOps Opcode,
                    Value *By) {
    Value *Old = valueOf(B, Variable), *New = B.CreateBinOp(Opcode, Old, By);
    B.CreateStore(Active ? B.CreateSelect(Active, New, Old) : New, Variable);
  };
  Update(Change, Instruction::FAdd, B.CreateFSub(FromEven[Last], Even));
  Update(Travel, Instruction::FAdd, Gone[Last]);
  Update(Untied, Instruction::And,
         B.CreateXor(bitsOf(B, FromEven[Last]), bitsOf(B, FromOdd[Last])));
}

static Value *sumOfLanes(IRBuilderBase &B, Value *V) {
  for (unsigned Half = cast<FixedVectorType>(V->getType())->getNumElements();
       Half /= 2;)
    V = B.CreateFAdd(
        B.CreateShuffleVector(V, createSequentialMask(0, Half, 0)),
        B.CreateShuffleVector(V, createSequentialMask(Half, Half, 0)));
  return B.CreateExtractElement(V, uint64_t(0));
}

ExactSum::Effect ExactSum::effectNear(Value *Sum) {
  Type *Ty = Sum->getType();
  const fltSemantics &Format = Ty->getFltSemantics();
  auto Power = [&](int Exponent) {
    return ConstantFP::get(Ty, std::ldexp(1.0, Exponent));
  };
  Value *First = withFraction(B, Sum, 0), *Low = magnitudeOf(B, First);
  Value *Net = sumOfLanes(B, valueOf(B, Change));
  Value *Gross = sumOfLanes(B, valueOf(B, Travel));
  Value *IsExact = B.CreateAnd(
      {B.CreateFCmpOGT(Low, Power(APFloat::semanticsMinExponent(Format) +
                                  Ty->getFPMantissaWidth())),
       B.CreateFCmpOLT(Low, Power(APFloat::semanticsMaxExponent(Format))),
       B.CreateFCmpOLT(Gross, B.CreateFMul(Low, Power(-2))),
       B.CreateTrunc(B.CreateAndReduce(valueOf(B, Untied)), B.getInt1Ty())});
  Value *Outward = B.CreateCopySign(Gross, Sum);
  Value *Rise = B.CreateFMul(B.CreateFAdd(Outward, Net), Power(-1));
  Value *Fall = B.CreateFMul(B.CreateFSub(Outward, Net), Power(-1));
  Value *Most = bitsOf(B, B.CreateFSub(B.CreateFAdd(First, First), Rise));
  return {
      Net, bitsOf(B, B.CreateFAdd(First, Fall)),
      B.CreateSelect(IsExact, Most, Constant::getNullValue(Most->getType()))};
}

ExactSum::Outcome ExactSum::end(Value *Start) {
  auto [Net, Least, Most] = effectNear(Start);
  Value *Bits = bitsOf(B, Start);
  return {B.CreateFAdd(Start, Net), B.CreateAnd(B.CreateICmpULT(Least, Bits),
                                                B.CreateICmpULT(Bits, Most))};
}

Value *ExactSum::endTrial(Value *Start, Value *Shortcut) {
  auto [Net, Least, Most] = effectNear(Start);
  Value *Middle = B.CreateExtractElement(valueOf(B, Evens), uint64_t(0));
  Value *Step =
      B.CreateSub(bitsOf(B, B.CreateFAdd(Middle, Net)), bitsOf(B, Middle));
  Type *Word = B.getInt64Ty();
  for (auto [Index, Field] :
       enumerate(std::array{B.CreateZExt(Least, Word), B.CreateZExt(Most, Word),
                            B.CreateSExt(Step, Word)}))
    B.CreateStore(Field, B.CreateConstGEP1_64(Word, Shortcut, Index));
  return B.CreateFAdd(Start, Net);
}
