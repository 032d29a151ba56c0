// Arithmetic on polynomials.

#include "sluice/Extract/Polynomial.h"
#include "llvm/ADT/STLExtras.h"

using namespace sluice;

static constexpr size_t MaxTerms = 128, MaxDegree = 8;

void Polynomial::add(const Monomial &M, uint64_t Coefficient) {
  int64_t &Sum = Terms[M];
  Sum = uint64_t(Sum) + Coefficient;
  if (!Sum)
    Terms.erase(M);
}

Polynomial Polynomial::of(Atom A) {
  Polynomial Result;
  Result.add({A}, 1);
  return Result;
}

namespace sluice {
Polynomial operator+(Polynomial Left, const Polynomial &Right) {
  for (const auto &[M, Coefficient] : Right.Terms)
    Left.add(M, Coefficient);
  return Left;
}

Polynomial operator-(const Polynomial &Left, const Polynomial &Right) {
  return Left + Right * -1;
}

Polynomial operator*(const Polynomial &Left, const Polynomial &Right) {
  Polynomial Result;
  for (const auto &[L, A] : Left.Terms)
    for (const auto &[R, B] : Right.Terms) {
      Monomial M;
      std::merge(L.begin(), L.end(), R.begin(), R.end(), std::back_inserter(M));
      Result.add(M, uint64_t(A) * uint64_t(B));
    }
  return Result;
}
} // namespace sluice

int64_t Polynomial::coefficient(const Monomial &M) const {
  auto Found = Terms.find(M);
  return Found == Terms.end() ? 0 : Found->second;
}

std::optional<int64_t> Polynomial::constant() const {
  if (Terms.size() != Terms.count({}))
    return std::nullopt;
  return coefficient({});
}

bool Polynomial::has(Atom A) const {
  return llvm::any_of(Terms, [&](const auto &Term) {
    return llvm::is_contained(Term.first, A);
  });
}

bool Polynomial::hasUnknown() const {
  return llvm::any_of(Terms, [](const auto &Term) {
    return !Term.first.empty() && Term.first.back() >= FirstUnknown;
  });
}

bool Polynomial::isInvariant() const {
  return !hasUnknown() && llvm::all_of(Terms, [](const auto &Term) {
    return Term.first.empty() || Term.first[0] >= stream::NumDims;
  });
}

bool Polynomial::isAffine() const {
  return Terms.size() <= MaxTerms && llvm::all_of(Terms, [](const auto &Term) {
           const Monomial &M = Term.first;
           return M.size() < 2 ||
                  (M.size() <= MaxDegree && M[1] >= stream::NumDims);
         });
}

Polynomial Polynomial::factorOf(Atom A) const {
  Polynomial Result;
  for (const auto &[M, Coefficient] : Terms) {
    Monomial Rest = M;
    if (auto *Found = llvm::find(Rest, A); Found != Rest.end()) {
      Rest.erase(Found);
      Result.add(Rest, Coefficient);
    }
  }
  return Result;
}

Polynomial Polynomial::substitute(Atom A, const Polynomial &Value) const {
  Polynomial Result;
  for (const auto &[M, Coefficient] : Terms) {
    Polynomial Term = Coefficient;
    for (Atom Factor : M)
      Term = Term * (Factor == A ? Value : of(Factor));
    Result = std::move(Result) + Term;
  }
  return Result;
}

Polynomial Polynomial::origin() const {
  Polynomial Result;
  for (const auto &[M, Coefficient] : Terms)
    if (M.empty() || M[0] >= stream::NumDims)
      Result.add(M, Coefficient);
  return Result;
}
