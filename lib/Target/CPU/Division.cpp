// No vector unit divides integers. LLVM multiplies where the divisor is a
// constant and the lanes have at most 32 bits, and otherwise goes lane by lane.

#include "Body.h"
#include "sluice/Stream/Lowering.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::cpu;
using stream::Node;
using stream::Op;

bool Body::dividesByLane(const Node &N) const {
  if (!isDivision(N.Opcode) || Lanes < 4 || bitsOf(N.Ty) < 32)
    return false;
  const Node &By = K.Nodes[N.Operands[1]];
  return By.Opcode != Op::Constant ||
         (N.Ty == stream::Type::I64 && !isPowerOf2_64(By.Index));
}

/// For a positive divisor of 32 bits. The quotient is whole, or too far from a
/// whole number to round to one.
static Value *quotientOf(IRBuilderBase &B, Value *Left, Value *Right) {
  if (isa<Constant>(Right))
    return B.CreateSDiv(Left, Right);
  Type *Wide = Left->getType()->getWithNewType(B.getDoubleTy());
  return B.CreateFPToSI(
      B.CreateFDiv(B.CreateSIToFP(Left, Wide), B.CreateSIToFP(Right, Wide)),
      Left->getType());
}

/// Large values, and divisors that might trap, are left to the real division.
Value *Body::divide(const Node &N) {
  Value *Left = Values[N.Operands[0]], *Right = Values[N.Operands[1]];
  Type *Ty = Left->getType(), *Ints = Ty->getWithNewBitWidth(32);
  if (Value *Mask = maskOf(N);
      Mask && K.Nodes[N.Operands[1]].Opcode != Op::Constant)
    Right = B.CreateSelect(Mask, Right, ConstantInt::get(Ty, 1));
  const bool IsSigned = N.Opcode == Op::SDiv || N.Opcode == Op::SRem;
  Value *Most = ConstantInt::get(Ty, INT32_MAX);
  Value *Fits =
      B.CreateICmpULT(B.CreateSub(Right, ConstantInt::get(Ty, 1)), Most);
  if (!IsSigned || Ty != Ints)
    Fits = B.CreateAnd(Fits, B.CreateICmpULE(Left, Most));
  return emitIfAll(
      B, Fits,
      [&] {
        Value *X = B.CreateTrunc(Left, Ints), *Y = B.CreateTrunc(Right, Ints);
        Value *Own = quotientOf(B, X, Y);
        if (N.Opcode == Op::SRem || N.Opcode == Op::URem)
          Own = B.CreateSub(X, B.CreateMul(Own, Y));
        return B.CreateZExt(Own, Ty);
      },
      [&] { return lowerOperation(B, N, {Left, Right}, maskOf(N)); });
}
