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
// 3. So by induction, two starts that are an even number of places apart end as
//    far apart, if every value of both stays in the binade and off its first
//    number. The ends of an even and of an odd start give all others.
// 4. If a step moves an even and an odd start alike, it moves every start so.
//    If all steps do, their order does not matter, and the distances add up.
// 5. Steps 1 to 3 also hold where the values are in several binades, as long as
//    each keeps its own, and the starts are an even number of its places apart.
//    So the starts of a table span two places of the highest binade, which is
//    its period. Any other start is a number of periods from that span.
// 6. Steps are monotonic. If two starts keep the same binades, or have the same
//    end, so do all between them. A table therefore needs only a few starts:
//    where the sum climbs far, most neighbours have the same end.
//
// That leaves out zeros, subnormals, infinities and NaNs. Any value at all
// has a shortcut of its own, though, if the steps bring it back to itself.

#include "Shortcut.h"
#include "sluice/Runtime/GPUPhases.h"

using namespace sluice;
using namespace sluice::device;
using stream::Op;

static unsigned fractionBitsOf(Type Ty) {
  return Ty.Bits == stream::Type::F32 ? 23 : 52;
}

static int64_t placesOf(Type Ty) {
  return (int64_t(1) << fractionBitsOf(Ty)) - 1;
}

static int64_t topExponentOf(Type Ty) {
  return (1 << (bitsOf(Ty.Bits) - 1 - fractionBitsOf(Ty))) - 1;
}

static Value operate(Op O, Value A, Value B) {
  Builder &Owner = *A.Owner;
  // Text prints each operand of a minimum twice.
  return Owner.let("value", Owner.operate({O, A.Ty.Bits}, {A, B.to(A.Ty)}));
}

static Shortcut narrow(Value Bits) {
  Value Zero = Bits.Owner->constant(ULong, 0);
  return {Bits, Bits, Zero, Zero};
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

/// A period of neighbouring starts is two places of a binade this far above.
static constexpr int64_t ClimbOfTable = 5;
static_assert(2 << ClimbOfTable == gpu::TableWords);

static Value shifted(int64_t Number, Value By) {
  return operate(Op::Shl, By.Owner->constant(ULong, Number), By);
}

Table Table::plan(Value Guess, Value End, Type Ty) {
  Builder &B = *Guess.Owner;
  unsigned Fraction = fractionBitsOf(Ty);
  Value Covered =
      B.let("covered", (Guess >> Fraction & topExponentOf(Ty)) + ClimbOfTable);
  Value Reached = B.let("reached", End >> Fraction & topExponentOf(Ty));
  // A period must stay a small part of the binade.
  Value MostSpread = B.constant(ULong, Fraction - 16);
  Value Excess = B.let("excess", operate(Op::UMax, Reached, Covered) - Covered);
  return {Guess, operate(Op::UMin, Excess, MostSpread), Ty};
}

Value Table::indexOf(Value Bits) const {
  return Bits >> Spread & (gpu::TableWords - 1);
}

Value Table::startOf(Value Index) const {
  Value First = (Guess >> Spread) - indexOf(Guess);
  return operate(Op::Shl, First + Index, Spread);
}

Shortcut Table::describe(Value Least, Value Most) const {
  return {Spread + 1, Guess.Owner->constant(ULong, 0), Least, Most};
}

Value Table::covers(const Shortcut &S, Value Bits) {
  return S.Most < S.Least && Bits >= S.Even && S.Odd >= Bits;
}

Table Table::of(const Shortcut &S, Value Guess, Type Ty) {
  return {Guess, Guess.Owner->let("spread", S.Least - 1), Ty};
}

Value Table::apply(const Ref &Bits,
                   llvm::function_ref<Ref(Value)> WordAt) const {
  Builder &B = *Guess.Owner;
  Value Index = B.let("index", indexOf(Bits));
  Value HasNext = B.let("has_next", Index < gpu::TableWords - 1);
  Value Word = B.let("word", WordAt(Index));
  Value Next = B.let("next", WordAt(Index + HasNext.to(ULong)));
  Value Below = operate(Op::Shl, Bits >> Spread, Spread);
  Value Start = startOf(Index);
  // Both operations are exact.
  Value Apart = operate(Op::FSub, fromWord(Below, Ty), fromWord(Start, Ty));
  Value Moved = toWord(operate(Op::FAdd, fromWord(Word, Ty), Apart));
  Value Knows = operate(Op::Or, Below == Bits, HasNext && Next == Word);
  Bits.set(select(Knows, select(Below == Start, Word, Moved), Bits));
  return Knows;
}

Value device::changeOf(Value Start, Value End, Type Ty) {
  Builder &B = *Start.Owner;
  return select(End == Start,
                B.constant(Ty, stream::identityOf(Op::FAdd, Ty.Bits)),
                operate(Op::FSub, fromWord(End, Ty), fromWord(Start, Ty)));
}

namespace {
enum SurveyFlag { Moves = 1, HasTie = 2 };
} // namespace

Survey::Survey(Builder &B, Type Ty, Value Guess)
    : B(B), Ty(Ty), Guess(Guess),
      Neighbour(operate(Op::Xor, Guess, B.constant(ULong, 1))),
      Net(B.variable("net", B.constant(Ty, 0))),
      Gross(B.variable("gross", B.constant(Ty, 0))),
      Flags(B.variable("flags", B.constant(UInt, 0))) {}

void Survey::take(Step Next) const {
  Value From = fromWord(Guess, Ty), Beside = fromWord(Neighbour, Ty);
  Value To = B.let("to", Next(From)), Distance = operate(Op::FSub, To, From);
  Value Other = operate(Op::FSub, Next(Beside), Beside);
  Net.set(operate(Op::FAdd, Net, Distance));
  Gross.set(operate(Op::FAdd, Gross, B.operate({Op::FAbs, Ty.Bits}, Distance)));
  Flags.set(operate(Op::Or, Flags,
                    (toWord(To) != Guess).to(UInt) * Moves +
                        (toWord(Distance) != toWord(Other)).to(UInt) * HasTie));
}

void Survey::gather(Value Me, unsigned Size) const {
  constexpr unsigned Fan = 8;
  const std::pair<const Ref &, Op> Parts[] = {
      {Net, Op::FAdd}, {Gross, Op::FAdd}, {Flags, Op::Or}};
  std::vector<Ref> Shared;
  for (auto [Own, How] : Parts) {
    Shared.push_back(B.local("surveys", Own.Ty, Size));
    Shared.back()[Me].set(Own);
  }
  auto Join = [&](Value First, unsigned Count, unsigned Spacing) {
    for (auto [Part, From] : llvm::zip(Parts, Shared)) {
      Value All = From[First];
      for (unsigned Next = Spacing; Next < Count * Spacing; Next += Spacing)
        All = B.operate({Part.second, From.Ty.Bits}, {All, From[First + Next]});
      Part.first.set(All);
    }
  };
  B.barrier();
  B.ifThen(Me < Fan, [&] {
    Join(Me, Size / Fan, Fan);
    for (auto [Part, To] : llvm::zip(Parts, Shared))
      To[Me].set(Part.first);
  });
  B.barrier();
  Join(0, Fan, 1);
}

Value Survey::end() const {
  Value Moved = toWord(operate(Op::FAdd, fromWord(Guess, Ty), Net));
  return B.let("end", select((Flags & Moves) == 0, Guess, Moved));
}

/// No sum of distances is rounded, unless Gross leads out of the binade.
Shortcut Survey::shortcut() const {
  Value Exponent =
      B.let("exponent", Guess >> fractionBitsOf(Ty) & topExponentOf(Ty));
  Value First = B.let("first", Guess - (Guess & placesOf(Ty)));
  Value Last = B.let("last", First + placesOf(Ty));
  Value Up = toWord(operate(Op::FAdd, fromWord(Guess, Ty), Gross));
  Value Down = toWord(operate(Op::FSub, fromWord(Guess, Ty), Gross));
  Value Lowest = operate(Op::UMin, Up, Down);
  Value Highest = operate(Op::UMax, Up, Down);
  Value IsWide = B.let("wide", Exponent != 0 && Exponent != topExponentOf(Ty) &&
                                   (Flags & HasTie) == 0 &&
                                   First + 1 < Lowest && Highest < Last);
  Value Span = B.let("span", Highest - Guess);
  Value Distance = B.let("distance", end() - Guess);
  Shortcut Otherwise = select(B.let("stays", (Flags & Moves) == 0),
                              narrow(Guess), Shortcut::never(B));
  return select(IsWide, {First + 1 + Span, Last - Span, Distance, Distance},
                Otherwise);
}

/// The low bits of a value, and of its fraction, that a trial does not track.
static unsigned bitsBelowTop(Type Ty) { return bitsOf(Ty.Bits) - 32; }
static unsigned bitsBelowFraction(Type Ty) {
  return std::max(fractionBitsOf(Ty), 32U) - 32;
}

static Value topOf(Value Bits, Type Ty) {
  return Bits.Owner->let("top", (Bits >> bitsBelowTop(Ty)).to(UInt));
}

static Value fractionOf(Value Bits, Type Ty) {
  return Bits.Owner->let(
      "fraction", ((Bits & placesOf(Ty)) >> bitsBelowFraction(Ty)).to(UInt));
}

Trial::Trial(Builder &B, Type Ty, Value Start)
    : B(B), Ty(Ty), Start(Start), Sum(B.variable("trial", fromWord(Start, Ty))),
      LeastTop(B.variable("least_top", topOf(Start, Ty))),
      MostTop(B.variable("most_top", LeastTop)),
      LeastFraction(B.variable("least_fraction", fractionOf(Start, Ty))),
      MostFraction(B.variable("most_fraction", LeastFraction)) {}

void Trial::take(Step Next) const {
  Sum.set(Next(Sum));
  Value Bits = B.let("bits", toWord(Sum));
  Value Top = topOf(Bits, Ty), Fraction = fractionOf(Bits, Ty);
  LeastTop.set(operate(Op::UMin, LeastTop, Top));
  MostTop.set(operate(Op::UMax, MostTop, Top));
  LeastFraction.set(operate(Op::UMin, LeastFraction, Fraction));
  MostFraction.set(operate(Op::UMax, MostFraction, Fraction));
}

Shortcut Trial::result(const Table &Whole, Value NeighboursEnd) const {
  constexpr int64_t MostFall = 63;
  unsigned Fraction = fractionBitsOf(Ty);
  // A binade's number has the sign above the exponent.
  auto BinadeOf = [&](const char *Name, Value Top) {
    return B.let(Name, (Top >> (Fraction - bitsBelowTop(Ty))).to(ULong));
  };
  Value Own = B.let("binade", Start >> Fraction);
  Value Lowest = BinadeOf("lowest", LeastTop);
  Value Highest = BinadeOf("highest", MostTop);
  Value Zeros = B.let("zeros", Own - (Own & topExponentOf(Ty)));
  // How far all values can move, in places of the start. A lower binade's are
  // smaller.
  Value Fall = operate(Op::UMin, Own - Lowest, B.constant(ULong, MostFall));
  int64_t Unit = int64_t(1) << bitsBelowFraction(Ty);
  Value Below = B.let("below", Value(LeastFraction).to(ULong) * Unit >> Fall);
  Value Taken = B.let("taken", Value(MostFraction).to(ULong) * Unit);
  Value Above = B.let(
      "above", (B.constant(ULong, placesOf(Ty) + 1 - Unit) - Taken) >> Fall);
  // One period at each end is lost to rounding to whole ones, and one leaves
  // room for the table's starts on either side of a sum.
  Value Period = shifted(gpu::TableWords, Whole.Spread);
  Value IsWide =
      B.let("wide", Zeros < Lowest && Highest < Zeros + topExponentOf(Ty) &&
                        Own + Whole.Spread + ClimbOfTable >= Highest &&
                        Below >= Period * 4 && Above >= Period * 4);
  Value First = Whole.startOf(B.constant(ULong, 0));
  Value Least =
      B.let("least", select(IsWide, Start - Below + Period * 2, First));
  Value Most = B.let(
      "most", select(IsWide, Start + Above - Period * 2, First + Period - 1));

  Value End = B.let("end", end()), IsEven = B.let("even", (Start & 1) == 0);
  Value EvenStart = B.let("even_start", Start - (Start & 1));
  Shortcut Wide = {Least, Most, select(IsEven, End, NeighboursEnd) - EvenStart,
                   select(IsEven, NeighboursEnd, End) - EvenStart - 1};
  Shortcut Otherwise = select(B.let("returns", End == Start), narrow(Start),
                              Whole.describe(Least, Most));
  return select(B.let("keeps", IsWide && Whole.Spread == 0 && Highest == Own &&
                                   (End >> Fraction) == Own),
                Wide, Otherwise);
}
