// The operators of values. They leave out what a literal makes needless, such
// as `+ 0`, so that an algorithm needs no special cases to read well as text.

#include "sluice/Target/Device/Builder.h"

using namespace sluice;
using namespace sluice::device;

Value Value::to(Type To) const {
  if (!Owner)
    return {nullptr, To, size_t(Handle)};
  bool IsSame = Ty.Bits == To.Bits && Ty.IsSigned == To.IsSigned;
  return IsSame ? *this : Owner->convert(*this, To);
}

static Type commonType(Value A, Value B) {
  bool IsWider = bitsOf(B.Ty.Bits) > bitsOf(A.Ty.Bits);
  return B.Owner && (!A.Owner || IsWider) ? B.Ty : A.Ty;
}

Value device::apply(Operator O, Value A, Value B) {
  if (O == Operator::Add || O == Operator::Mul) {
    if (int Neutral = O == Operator::Mul; A.is(Neutral) || B.is(Neutral))
      return B.is(Neutral) ? A : B;
    if (!A.Owner && !B.Owner)
      return O == Operator::Add ? A.Handle + B.Handle : A.Handle * B.Handle;
  }
  if (O == Operator::Shr && B.is(0))
    return A;
  assert((A.Owner || B.Owner) && "both operands are literals");
  return (A.Owner ? A.Owner : B.Owner)->binary(O, A, B, commonType(A, B));
}

Value device::operator&&(Value A, Value B) {
  return A.is(true) ? B : B.is(true) ? A : apply(Operator::Both, A, B);
}

Value device::select(Value Condition, Value Then, Value Else) {
  Type Ty = commonType(Then, Else);
  Value Chosen = Condition.Owner->operate(
      {stream::Op::Select, Ty.Bits}, {Condition, Then.to(Ty), Else.to(Ty)});
  return {Chosen.Owner, Ty, size_t(Chosen.Handle)};
}

Value device::toWord(Value V) {
  Type Bits = V.Ty.Bits == stream::Type::F32 ? UInt : ULong;
  if (isFloat(V.Ty.Bits))
    V = V.Owner->operate({stream::Op::BitCast, Bits.Bits}, V);
  return V.to(ULong);
}

Value device::fromWord(Value Word, Type Ty) {
  if (!isFloat(Ty.Bits))
    return Word.to(Ty);
  return Word.Owner->operate({stream::Op::BitCast, Ty.Bits},
                             Word.to(bitsOf(Ty.Bits) == 32 ? UInt : ULong));
}

Ref::operator Value() const { return Base.Owner->load(*this); }

void Ref::set(Value V, Value Condition) const {
  Base.Owner->store(*this, V.to(Ty), Condition);
}
