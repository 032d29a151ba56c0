// Polynomials with coefficients modulo 2^64. Addresses and bounds are
// polynomials in the loop counters and in values that the host knows, so
// `base + 4 * ((i - 1) * m + j)` shows its strides and taps.

#ifndef SLUICE_EXTRACT_POLYNOMIAL_H
#define SLUICE_EXTRACT_POLYNOMIAL_H

#include "sluice/Stream/IR.h"
#include <map>

namespace sluice {

/// Atoms below NumDims are the counters, and those from FirstUnknown stand for
/// values still being analysed. Those between are known before the nest runs.
using Atom = uint32_t;
constexpr Atom FirstUnknown = 1U << 30;

/// A product of atoms, sorted.
using Monomial = llvm::SmallVector<Atom, 3>;

class Polynomial {
public:
  Polynomial(int64_t Constant = 0) { add({}, Constant); }
  static Polynomial of(Atom A);

  friend Polynomial operator+(Polynomial Left, const Polynomial &Right);
  friend Polynomial operator-(const Polynomial &Left, const Polynomial &Right);
  friend Polynomial operator*(const Polynomial &Left, const Polynomial &Right);
  bool operator==(const Polynomial &Other) const {
    return Terms == Other.Terms;
  }
  bool operator!=(const Polynomial &Other) const {
    return Terms != Other.Terms;
  }
  bool operator<(const Polynomial &Other) const { return Terms < Other.Terms; }

  const std::map<Monomial, int64_t> &terms() const { return Terms; }
  int64_t coefficient(const Monomial &M) const;
  std::optional<int64_t> constant() const;
  bool has(Atom A) const;
  bool hasUnknown() const;
  /// Has no counter and no unknown.
  bool isInvariant() const;
  /// Has no product of counters, and is small enough to work with.
  bool isAffine() const;

  /// The factor of A, which must appear at most once in a monomial.
  Polynomial factorOf(Atom A) const;
  Polynomial substitute(Atom A, const Polynomial &Value) const;
  /// The value where every counter is 0.
  Polynomial origin() const;

private:
  void add(const Monomial &M, uint64_t Coefficient);

  /// No coefficient is 0.
  std::map<Monomial, int64_t> Terms;
};

} // namespace sluice

#endif
