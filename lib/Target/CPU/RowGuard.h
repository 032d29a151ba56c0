// A condition round the whole body is often the same along a row, as a flag or
// a test of the step is. Or it holds in one stretch of it, as the bound of a
// triangle does. It is then worked out once for each row, and costs no masks.

#ifndef SLUICE_TARGET_CPU_ROWGUARD_H
#define SLUICE_TARGET_CPU_ROWGUARD_H

#include "sluice/Stream/IR.h"

namespace sluice::cpu {

struct RowGuard {
  /// Holds where Value, of 64 bits, is negative. That rises or falls by 1 in
  /// each iteration.
  struct Limit {
    stream::NodeId Value;
    bool Rises;
  };

  /// Rows that run at once get none.
  RowGuard(const stream::Kernel &Whole, bool RunsOneRow);
  bool empty() const { return Tests.empty() && Limits.empty(); }
  llvm::SmallVector<stream::NodeId> roots() const;

  const stream::Kernel &Whole;
  /// Of Whole. An iteration in which one does not hold has no effect.
  llvm::SmallVector<stream::NodeId> Tests;
  llvm::SmallVector<Limit> Limits;
  /// The kernel for the others. Each node keeps its number and its value.
  stream::Kernel Form;
};

} // namespace sluice::cpu

#endif
