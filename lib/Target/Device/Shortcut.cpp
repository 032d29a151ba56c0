// A step of a sum s is round(s + t), where t is a term or the exact product of
// a fused multiply-add. The numbers with one sign and exponent form a binade.
// They are evenly spaced, and their bits count them.
//
// 1. Let a step take s to r, and let neither be the first number of their
//    binade. Rounding is monotonic, so s + t lies in that binade, and r is the
//    nearest of its numbers, or in a tie the even one.
// 2. Move s by an even number of places, so that s and r both stay in the
//    binade and off its first number. The exact result moves with them. It is
//    at most half a place from r, so it is rounded among the same numbers, and
//    the even ones are still even. So the result moves by as many places.
// 3. A trial takes the steps from an even and from an odd number. By induction
//    any other start ends as far from one of them as it began, if that distance
//    keeps every value of the trial within the binade and off its first number.
//
// That leaves out zeros, subnormals, infinities and NaNs. Any value at all
// has a shortcut of its own, though, if the steps bring it back to itself.
//
// The CPU's method (CPU/ExactSum.cpp) gives up at a tie. Here each thread has
// neighbouring steps, and can take them in order.

#include "Shortcut.h"

using namespace sluice;
using namespace sluice::device;
using stream::Op;

static unsigned fractionBitsOf(Type Ty) {
  return Ty.Bits == stream::Type::F32 ? 23 : 52;
}

static Value operate(Op O, Value A, Value B) {
  Builder &Owner = *A.Owner;
  // Text prints each operand of a minimum twice.
  return Owner.let("bits", Owner.operate({O, ULong.Bits}, {A, B}));
}

Shortcut Shortcut::never(Builder &B) {
  Value Zero = B.constant(ULong, 0);
  return {B.constant(ULong, 1), Zero, Zero, Zero};
}

Shortcut Shortcut::load(const Ref &From, Value First, unsigned Spacing) {
  auto Word = [&](const char *Name, int64_t Index) {
    return From.Base.Owner->let(Name, From[First + Index * Spacing]);
  };
  return {Word("least", 0), Word("most", 1), Word("even", 2), Word("odd", 3)};
}

void Shortcut::store(const Ref &To, Value First, unsigned Spacing,
                     Value Condition) const {
  To.Base.Owner->ifThen(Condition, [&] {
    int64_t Index = 0;
    for (Value Word : {Least, Most, Even, Odd})
      To[First + Index++ * Spacing].set(Word);
  });
}

Shortcut device::select(Value Condition, const Shortcut &Then,
                        const Shortcut &Else) {
  auto Pick = [&](const char *Name, Value Shortcut::*Word) {
    return Condition.Owner->let(Name,
                                select(Condition, Then.*Word, Else.*Word));
  };
  return {Pick("least", &Shortcut::Least), Pick("most", &Shortcut::Most),
          Pick("even", &Shortcut::Even), Pick("odd", &Shortcut::Odd)};
}

/// A shortcut that may be taken adds less than a binade, and only in a normal
/// one. So the bounds cannot wrap round.
Shortcut Shortcut::then(const Shortcut &Next, Type Ty) const {
  Builder &B = *Least.Owner;
  unsigned Fraction = fractionBitsOf(Ty);
  Value Fits =
      B.let("fits", Most >= Least && Next.Most >= Next.Least &&
                        (Least >> Fraction) == (Next.Least >> Fraction));
  Value Low = B.let("low", Next.Least - operate(Op::SMin, Even, Odd));
  Value High = B.let("high", Next.Most - operate(Op::SMax, Even, Odd));
  return select(Fits,
                {operate(Op::UMax, Least, Low), operate(Op::UMin, Most, High),
                 Next.apply(Even), Next.apply(Odd + 1) - 1},
                never(B));
}

Trial::Trial(Builder &B, Type Ty, Value Guess) : B(B), Ty(Ty), Guess(Guess) {
  Starts[0] = B.let("even_start", Guess - (Guess & 1));
  Starts[1] = B.let("odd_start", Starts[0] + 1);
  Sums[0] = B.variable("from_even", fromWord(Starts[0], Ty));
  Sums[1] = B.variable("from_odd", fromWord(Starts[1], Ty));
  Lowest = B.variable("lowest", Starts[0]);
  Highest = B.variable("highest", Starts[1]);
}

void Trial::take(llvm::function_ref<Value(Value)> Step) const {
  for (const Ref &Sum : Sums) {
    Sum.set(Step(Sum));
    Value Bits = B.let("bits", toWord(Sum));
    Lowest.set(B.operate({Op::UMin, ULong.Bits}, {Lowest, Bits}));
    Highest.set(B.operate({Op::UMax, ULong.Bits}, {Highest, Bits}));
  }
}

Value Trial::endOfGuess() const {
  return B.let("end", select((Guess & 1) == 0, Sums[0], Sums[1]));
}

Shortcut Trial::shortcut() const {
  unsigned Fraction = fractionBitsOf(Ty);
  int64_t Places = (int64_t(1) << Fraction) - 1;
  int64_t TopExponent = (1 << (bitsOf(Ty.Bits) - 1 - Fraction)) - 1;
  Value Exponent = B.let("exponent", Guess >> Fraction & TopExponent);
  Value First = B.let("first", Guess - (Guess & Places));
  Value Last = B.let("last", First + Places);
  Value IsInside = B.let("inside", Exponent != 0 && Exponent != TopExponent &&
                                       First < Lowest && Last >= Highest);
  Shortcut Wide = {First + 1 + (Starts[1] - Lowest),
                   Last - (Highest - Starts[0]), toWord(Sums[0]) - Starts[0],
                   toWord(Sums[1]) - Starts[1]};
  Shortcut None = Shortcut::never(B);
  Value Stays = B.let("stays", toWord(endOfGuess()) == Guess);
  Shortcut Narrow = select(Stays, {Guess, Guess, None.Even, None.Odd}, None);
  return select(B.let("wide", IsInside && Wide.holdsFor(Guess)), Wide, Narrow);
}

Value Trial::change() const {
  Value End = endOfGuess();
  return select(toWord(End) == Guess,
                B.constant(Ty, stream::identityOf(Op::FAdd, Ty.Bits)),
                B.operate({Op::FSub, Ty.Bits}, {End, fromWord(Guess, Ty)}));
}
