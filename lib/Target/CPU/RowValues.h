// How the values of a kernel change along a row.

#ifndef SLUICE_TARGET_CPU_ROWVALUES_H
#define SLUICE_TARGET_CPU_ROWVALUES_H

#include "sluice/Stream/IR.h"

namespace sluice::cpu {

/// For each node, whether it has one value in all of a row.
std::vector<bool> findRowInvariants(const stream::Kernel &K);

/// Those of them that may be computed before the row, and that would not
/// otherwise leave its loop: calls, and arithmetic on what is loaded.
std::vector<bool> findRowPrologue(const stream::Kernel &K);

/// The calls of libm that each iteration makes.
llvm::SmallVector<const stream::Node *> callsInRow(const stream::Kernel &K);

/// A gather's offset in bytes, as Index * Scale + Constant + the terms OfRow.
struct IndexedOffset {
  IndexedOffset(const stream::Kernel &K, const stream::Node &Gather);

  /// It may have fewer than 64 bits, and is then extended.
  stream::NodeId Index;
  bool IsSigned = true;
  uint64_t Scale = 1, Constant = 0;
  /// Nodes that are the same along a row, each with its factor.
  llvm::SmallVector<std::pair<stream::NodeId, uint64_t>, 2> OfRow;
  /// What Index is likely to do along a row, if it counts elements.
  enum Motion { Counts, Creeps, Jumps } Moves = Jumps;
};

} // namespace sluice::cpu

#endif
