#include "Analysis/Congruence.h"
#include "Analysis/Offset.h"
#include "llvm/Support/MathExtras.h"
#include <numeric>

using namespace llvm;

namespace sluice::splitting {

Congruence Congruence::get(int64_t Modulus, int64_t Remainder) {
  Modulus = std::abs(Modulus);
  if (Modulus > MaxModulus || (!Modulus && std::abs(Remainder) > MaxBytes))
    return {};
  return {Modulus, Modulus ? int64_t(mod(Remainder, Modulus)) : Remainder};
}

Congruence Congruence::join(Congruence Other) const {
  return get(
      std::gcd(std::gcd(Modulus, Other.Modulus), Remainder - Other.Remainder),
      Remainder);
}

Congruence Congruence::stronger(Congruence Other) const {
  return !Modulus || (Other.Modulus && Other.Modulus <= Modulus) ? *this
                                                                 : Other;
}

Congruence Congruence::plus(Congruence Other) const {
  return get(std::gcd(Modulus, Other.Modulus), Remainder + Other.Remainder);
}

Congruence Congruence::times(Congruence Other) const {
  if (std::abs(Remainder) > MaxModulus ||
      std::abs(Other.Remainder) > MaxModulus)
    return {};
  return get(
      std::gcd(Modulus * Other.Modulus,
               std::gcd(Modulus * Other.Remainder, Other.Modulus * Remainder)),
      Remainder * Other.Remainder);
}

Congruence Congruence::wrapped(unsigned Width) const {
  return get(std::gcd(Modulus, int64_t(1) << std::min(Width, MaxModulusBits)),
             Remainder);
}

} // namespace sluice::splitting
