// Neighbouring members of a struct move together, 16 bytes for each lane, and
// are transposed in registers:
//
//   x0 y0 z0 w0 | x4 y4 z4 w4       x0 x1 x2 x3 | x4 x5 x6 x7
//   x1 y1 z1 w1 | x5 y5 z5 w5  <->  y0 y1 y2 y3 | y4 y5 y6 y7
//   ...                             ...

#ifndef SLUICE_TARGET_CPU_TRANSPOSES_H
#define SLUICE_TARGET_CPU_TRANSPOSES_H

#include "Body.h"

namespace sluice::cpu {

/// Loads, or stores, of neighbouring elements under one mask.
struct Bundle {
  /// By address. Between the first load and the last, some may be NoNode.
  llvm::SmallVector<stream::NodeId, 4> Taps;

  /// Does the work of one of the taps: the first load loads all, and the last
  /// store stores all. All lanes of Values count.
  void emit(llvm::IRBuilderBase &B, const stream::Kernel &K, stream::NodeId Id,
            Body &Values, unsigned Lanes) const;
};

/// For each node, its bundle, or one without taps.
std::vector<Bundle> findBundles(const stream::Kernel &K,
                                llvm::ArrayRef<MemberPlace> Members,
                                const Isa &Set, unsigned Lanes);

} // namespace sluice::cpu

#endif
