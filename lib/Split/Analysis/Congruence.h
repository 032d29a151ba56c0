// Sets of integers of the form remainder + modulus * k. The arithmetic is that
// of mathematics, and each result covers all that its operands can give.

#ifndef SLUICE_SPLIT_ANALYSIS_CONGRUENCE_H
#define SLUICE_SPLIT_ANALYSIS_CONGRUENCE_H

#include <cstdint>

namespace sluice::splitting {

constexpr unsigned MaxModulusBits = 30;
constexpr int64_t MaxModulus = int64_t(1) << MaxModulusBits;

/// Remainder plus any multiple of Modulus. A modulus of zero means a constant.
struct Congruence {
  int64_t Modulus = 1, Remainder = 0;

  /// Any integer, if the numbers are too large to work with.
  static Congruence get(int64_t Modulus, int64_t Remainder);
  Congruence join(Congruence Other) const;
  /// The one that says more, of two that both hold.
  Congruence stronger(Congruence Other) const;
  Congruence plus(Congruence Other) const;
  Congruence negated() const { return get(Modulus, -Remainder); }
  Congruence times(Congruence Other) const;
  /// What still holds if multiples of 2^Width are added: the power of two.
  Congruence wrapped(unsigned Width) const;

  bool isMultipleOf(int64_t N) const {
    return Modulus % N == 0 && Remainder % N == 0;
  }
  bool operator==(Congruence C) const {
    return Modulus == C.Modulus && Remainder == C.Remainder;
  }
};

} // namespace sluice::splitting

#endif
