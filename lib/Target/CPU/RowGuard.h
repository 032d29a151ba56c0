// A condition round the whole body is often the same along a row: a flag, a
// test of the step, or the bound of a triangle. It is then tested once for each
// row, and costs no masks.

#ifndef SLUICE_TARGET_CPU_ROWGUARD_H
#define SLUICE_TARGET_CPU_ROWGUARD_H

#include "sluice/Stream/IR.h"

namespace sluice::cpu {

struct RowGuard {
  explicit RowGuard(const stream::Kernel &Whole);

  const stream::Kernel &Whole;
  /// Nodes of Whole. A row in which one is false has no effect.
  llvm::SmallVector<stream::NodeId> Tests;
  /// The kernel for the other rows. Each node keeps its number and its value.
  stream::Kernel Form;
};

} // namespace sluice::cpu

#endif
