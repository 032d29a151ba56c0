// Arithmetic on offsets. Every result covers all the addresses that its
// operands can give.

#include "Analysis/Offset.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"
#include <numeric>

using namespace llvm;

namespace sluice::splitting {

static constexpr unsigned MaxTerms = 4;

static int64_t addLo(int64_t A, int64_t B) {
  bool Open = A == -Unbounded || B == -Unbounded || std::abs(A + B) > MaxBytes;
  return Open ? -Unbounded : A + B;
}

static int64_t addHi(int64_t A, int64_t B) { return -addLo(-A, -B); }

Term Term::scaled(int64_t Scale, int64_t Least, int64_t Most) {
  auto Times = [&](int64_t N, int64_t Open) {
    int64_t Bytes;
    return MulOverflow(N, Scale, Bytes) || Bytes > MaxBytes || Bytes < -MaxBytes
               ? Open
               : Bytes;
  };
  if (Scale < 0)
    std::swap(Least, Most);
  return {std::abs(Scale), Times(Least, -Unbounded), Times(Most, Unbounded)};
}

int64_t Offset::lowest() const {
  int64_t Sum = Constant;
  for (const Term &T : Terms)
    Sum = addLo(Sum, T.Lo);
  return Sum;
}

int64_t Offset::highest() const {
  int64_t Sum = Constant;
  for (const Term &T : Terms)
    Sum = addHi(Sum, T.Hi);
  return Sum;
}

int64_t Offset::step() const {
  int64_t Step = 0;
  for (const Term &T : Terms)
    Step = std::gcd(Step, T.Stride);
  return Step;
}

void Offset::addStride(int64_t Stride) {
  auto *At = find_if(Terms, [&](const Term &T) { return T.Stride <= Stride; });
  if (At != Terms.end() && At->Stride == Stride)
    return;
  if (Terms.size() < MaxTerms) {
    Terms.insert(At, {Stride, 0, 0});
    return;
  }
  if (!termFor(Stride))
    Terms.back().Stride = std::gcd(Terms.back().Stride, Stride);
}

Offset Offset::plus(int64_t Bytes, ArrayRef<Term> Added) const {
  Offset Sum{Constant + Bytes, {}};
  for (const Term &T : concat<const Term>(Terms, Added))
    Sum.addStride(T.Stride);
  for (const Term &T : concat<const Term>(Terms, Added)) {
    Term &Into = Sum.Terms[*Sum.termFor(T.Stride)];
    Into.Lo = addLo(Into.Lo, T.Lo);
    Into.Hi = addHi(Into.Hi, T.Hi);
  }
  return Sum;
}

Offset Offset::withinElement(int64_t ElementSize) const {
  Offset Inner = *this;
  erase_if(Inner.Terms,
           [&](const Term &T) { return T.Stride % ElementSize == 0; });
  return Inner;
}

Offset Offset::flattened() const {
  if (isConstant())
    return *this;
  Offset Moving{0, Terms};
  return {Constant, {{step(), Moving.lowest(), Moving.highest()}}};
}

Offset Offset::hull(const Offset &Other) const {
  int64_t Apart = Other.Constant - Constant;
  int64_t Stride = std::gcd(std::gcd(step(), Other.step()), Apart);
  if (!Stride)
    return *this;
  Offset Own{0, Terms}, Theirs{Apart, Other.Terms};
  return {Constant,
          {{Stride, std::min(Own.lowest(), Theirs.lowest()),
            std::max(Own.highest(), Theirs.highest())}}};
}

std::optional<unsigned> Offset::termFor(int64_t Stride) const {
  for (auto [Index, T] : enumerate(Terms))
    if (Stride % T.Stride == 0)
      return Index;
  return std::nullopt;
}

/// The whole strides between two offsets, judged by the elements they lie in.
static int64_t stridesBetween(int64_t From, int64_t To, int64_t Stride) {
  return (divideFloorSigned(To, Stride) - divideFloorSigned(From, Stride)) *
         Stride;
}

std::optional<SmallVector<int64_t, 2>> Offset::spread(int64_t From) const {
  SmallVector<int64_t, 2> Shares(Terms.size(), 0);
  // One step of a walk goes to its own term, whose range counts such steps.
  for (auto [T, Share] : zip(Terms, Shares))
    if (T.Stride == std::abs(From - Constant)) {
      Share = From - Constant;
      return Shares;
    }
  for (auto [T, Share] : zip(Terms, Shares)) {
    Share = stridesBetween(Constant, From, T.Stride);
    From -= Share;
  }
  if (From != Constant)
    return std::nullopt;
  return Shares;
}

bool Offset::absorb(const Offset &Other, int64_t ElementSize) {
  Offset Before = *this;
  for (const Term &T : Other.Terms)
    addStride(T.Stride);
  if (ElementSize && !spread(Other.Constant) &&
      stridesBetween(Constant, Other.Constant, ElementSize))
    addStride(ElementSize);
  while (!spread(Other.Constant)) {
    int64_t Rest = Other.Constant;
    for (const Term &T : Terms)
      Rest -= stridesBetween(Constant, Rest, T.Stride);
    // What is left is less than the last stride, so that stride shrinks.
    addStride(std::abs(Rest - Constant));
  }

  SmallVector<int64_t, 2> Shares = *spread(Other.Constant);
  for (auto [Index, T] : enumerate(Terms)) {
    int64_t Lo = Shares[Index], Hi = Lo;
    for (const Term &Source : Other.Terms)
      if (termFor(Source.Stride) == Index) {
        Lo = addLo(Lo, Source.Lo);
        Hi = addHi(Hi, Source.Hi);
      }
    T.Lo = std::min(T.Lo, Lo);
    T.Hi = std::max(T.Hi, Hi);
  }
  return !(*this == Before);
}

void Offset::widen(const Offset &Before) {
  for (Term &T : Terms)
    for (const Term &Old : Before.Terms) {
      if (Old.Stride == T.Stride && T.Lo < Old.Lo)
        T.Lo = -Unbounded;
      if (Old.Stride == T.Stride && T.Hi > Old.Hi)
        T.Hi = Unbounded;
    }
}

/// Whether the two accesses keep to different parts of every Period bytes.
static bool apartModulo(int64_t Period, const Offset &A, int64_t SizeA,
                        const Offset &B, int64_t SizeB) {
  Offset InA = A.withinElement(Period), InB = B.withinElement(Period);
  int64_t SpanA = InA.highest() - InA.lowest() + SizeA;
  int64_t SpanB = InB.highest() - InB.lowest() + SizeB;
  if (SpanA + SpanB > Period)
    return false;
  int64_t Gap = mod(InB.lowest() - InA.lowest(), Period);
  return Gap >= SpanA && Gap + SpanB <= Period;
}

bool mayOverlap(const Offset &A, int64_t SizeA, const Offset &B,
                int64_t SizeB) {
  if (A.highest() + SizeA <= B.lowest() || B.highest() + SizeB <= A.lowest())
    return false;
  int64_t Step = std::gcd(A.step(), B.step());
  if (Step && apartModulo(Step, A, SizeA, B, SizeB))
    return false;
  return none_of(concat<const Term>(A.Terms, B.Terms), [&](const Term &T) {
    return apartModulo(T.Stride, A, SizeA, B, SizeB);
  });
}

} // namespace sluice::splitting
