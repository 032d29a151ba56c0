// A set of the first cache holds 8 to 12 lines. Large arrays start at the same
// place in a page, and so do planes whose size is a power of two. A kernel that
// walks more such rows at once evicts what was prefetched for it. It is then
// faster in several passes over a piece of a row, each with a few of the rows:
//
//   t[k] = a[k] + b[k] + ... + g[k];     for all k of the piece
//   z[k] = t[k] + h[k] + ... + m[k];     and then this
//
// Best of all are passes of whole statements, which need no such t.

#ifndef SLUICE_TARGET_CPU_PASSES_H
#define SLUICE_TARGET_CPU_PASSES_H

#include "sluice/Stream/IR.h"
#include "llvm/ADT/MapVector.h"

namespace sluice::cpu {

struct RowPass {
  /// With the node numbers of the whole kernel. The column stands for each of
  /// In, which also differ from lane to lane; a store at the end for each of
  /// Out.
  stream::Kernel Part;
  /// The values that it takes from earlier passes, and leaves for later ones.
  llvm::SmallVector<stream::NodeId> In, Out;
};

struct RowPasses {
  /// Empty if the kernel is best left whole.
  std::vector<RowPass> All;
  /// For each value that passes from one to another, the bytes that those
  /// before it take in each cell.
  llvm::MapVector<stream::NodeId, int64_t> Slots;
  int64_t BytesInCell = 0;
  /// A tap of each row that the kernel walks along.
  llvm::SmallVector<stream::NodeId> Rows;
  /// Those whose sets are likeliest to be crowded.
  llvm::SmallVector<stream::NodeId, 2> Suspects;
  /// With fewer rows in a set, the passes cost about as much as they save.
  unsigned RowsInCrowd = 0;
  /// Stores, each with a load of a later pass that must be of another array.
  llvm::SmallVector<std::pair<stream::NodeId, stream::NodeId>> Apart;
};

/// K is a stream kernel without accumulators or calls.
RowPasses planPasses(const stream::Kernel &K);

} // namespace sluice::cpu

#endif
