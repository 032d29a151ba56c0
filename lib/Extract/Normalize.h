// Brings a kernel's body into the form that back ends expect.

#ifndef SLUICE_EXTRACT_NORMALIZE_H
#define SLUICE_EXTRACT_NORMALIZE_H

#include "sluice/Stream/IR.h"
#include "llvm/ADT/FloatingPointMode.h"

namespace sluice {

/// Gives each access its stream's type, and reads each cell once. In a stream
/// kernel it also forwards stores to loads, and leaves one store for each cell.
void mergeAccesses(stream::Kernel &K);

/// What a fold needs in order to give the source's result.
struct FoldGuard {
  unsigned Accumulator;
  /// The values that it must not start as.
  llvm::FPClassTest WrongStarts = llvm::fcNone;
  /// The sign of a zero would depend on the order.
  bool IsWrongIfZero = false;
  /// The fold takes a NaN for infinity.
  bool IsWrongIfInfinite = false;
};

/// Whether the original may run after the kernel, if a result is wrong.
enum class Rerun { Never, Rarely, Freely };

/// Rewrites the accumulators whose terms may come in any order, and sets their
/// Fold. A floating-point sum or product needs MayReassociate of its index.
llvm::SmallVector<FoldGuard>
findFolds(stream::Kernel &K, llvm::function_ref<bool(unsigned)> MayReassociate,
          Rerun Again);

/// Sets the range of each table whose offsets come from narrow integers.
void boundTables(stream::Kernel &K);

} // namespace sluice

#endif
