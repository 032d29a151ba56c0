// Takes a gather's offset apart, to tell how its lanes lie.

#ifndef SLUICE_TARGET_CPU_INDEXEDOFFSET_H
#define SLUICE_TARGET_CPU_INDEXEDOFFSET_H

#include "sluice/Stream/IR.h"

namespace sluice::cpu {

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
