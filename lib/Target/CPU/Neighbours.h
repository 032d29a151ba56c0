// An unaligned load often spans two cache lines, and is dearer than a shuffle.
// Two taps along a row together hold all that lie between them. With AVX2, a
// shuffle is cheap only if those two are 16 bytes apart.

#ifndef SLUICE_TARGET_CPU_NEIGHBOURS_H
#define SLUICE_TARGET_CPU_NEIGHBOURS_H

#include "Isa.h"
#include "llvm/IR/IRBuilder.h"

namespace sluice::cpu {

/// A load that is a shuffle of two others.
struct Between {
  stream::NodeId First, Last;
  /// In cells: from First to this load, and to Last; and the part of a vector
  /// that a shuffle stays within.
  unsigned Shift, Span, Part;

  /// For any number of whole vectors.
  llvm::Value *emit(llvm::IRBuilderBase &B, llvm::Value *OfFirst,
                    llvm::Value *OfLast) const;
};

/// For each node. It picks just enough loads to keep the arithmetic units as
/// busy as the load units. First and Last may be loaded ahead of their turn.
std::vector<std::optional<Between>>
findLoadsBetween(const stream::Kernel &K, const Isa &Set, unsigned Lanes);

} // namespace sluice::cpu

#endif
