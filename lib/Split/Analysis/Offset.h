// Where a pointer may point within its object, in bytes:
//
//   &a[i].name[j & 31]   is   48 + 80*[any] + 1*[0, 31]
//
// The constant is known at compile time. Each term stands for one integer that
// the rewriter carries beside the pointer.

#ifndef SLUICE_SPLIT_ANALYSIS_OFFSET_H
#define SLUICE_SPLIT_ANALYSIS_OFFSET_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include <cstdint>
#include <optional>

namespace sluice::splitting {

/// The end of a range that has none. Sums of a few do not overflow.
constexpr int64_t Unbounded = int64_t(1) << 58;
/// No object, constant offset or stride that we reason about is larger.
constexpr int64_t MaxBytes = int64_t(1) << 46;

/// Some multiple of Stride from Lo to Hi, all in bytes.
struct Term {
  int64_t Stride;
  int64_t Lo = -Unbounded, Hi = Unbounded;

  /// The term for Scale times an integer from Least to Most.
  static Term scaled(int64_t Scale, int64_t Least, int64_t Most);
  bool operator==(const Term &T) const {
    return Stride == T.Stride && Lo == T.Lo && Hi == T.Hi;
  }
};

struct Offset {
  int64_t Constant = 0;
  /// By descending stride, each stride once.
  llvm::SmallVector<Term, 2> Terms;

  bool isConstant() const { return Terms.empty(); }
  bool operator==(const Offset &O) const {
    return Constant == O.Constant && Terms == O.Terms;
  }
  int64_t lowest() const;
  int64_t highest() const;
  /// The greatest common divisor of the strides; zero for a constant.
  int64_t step() const;

  /// This offset moved by Bytes and by each of Added.
  Offset plus(int64_t Bytes, llvm::ArrayRef<Term> Added = {}) const;
  /// Without the terms that step over whole elements of ElementSize.
  Offset withinElement(int64_t ElementSize) const;
  /// The same addresses, and maybe more, in at most one term.
  Offset flattened() const;
  /// The addresses of both, in at most one term. Unlike absorb and flattened,
  /// this adds nothing when it is repeated.
  Offset hull(const Offset &Other) const;

  /// The term that takes in multiples of Stride: the largest that divides it.
  std::optional<unsigned> termFor(int64_t Stride) const;
  /// The bytes that each term takes so that Constant stands in for From.
  std::optional<llvm::SmallVector<int64_t, 2>> spread(int64_t From) const;

  /// Grows to include Other, as termFor and spread lay it out, and says whether
  /// that changed anything. ElementSize, if not zero, is a likely stride.
  bool absorb(const Offset &Other, int64_t ElementSize);
  /// Removes the end of each range that has moved since Before.
  void widen(const Offset &Before);

private:
  void addStride(int64_t Stride);
};

/// Whether SizeA bytes at A and SizeB bytes at B can have a byte in common.
bool mayOverlap(const Offset &A, int64_t SizeA, const Offset &B, int64_t SizeB);

} // namespace sluice::splitting

#endif
