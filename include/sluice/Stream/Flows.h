// Which stores of a general kernel each of its loads may see. With these, a
// machine that has the arrays only as they were before the nest can run it:
//
//   a[i] = a[i + 2];    nothing flows: the load sees the old array
//   a[i] = a[i - 2];    the store flows to the load, at the distance 2
//
// This holds if every stream that is written varies in every dimension.

#ifndef SLUICE_STREAM_FLOWS_H
#define SLUICE_STREAM_FLOWS_H

#include "sluice/Stream/IR.h"

namespace sluice::stream {

struct Flow {
  NodeId Store = NoNode, Load = NoNode;
  /// How far the load's iteration lies after the store's.
  Tap Distance = {};
  /// Whether the store in turn needs the load, perhaps through other flows.
  bool Recurs = false;
};

/// The stores, in the order in which they reach any one cell.
std::vector<NodeId> storesInOrder(const Kernel &K);

/// In the order of storesInOrder. A stream kernel has none.
std::vector<Flow> findFlows(const Kernel &K);

} // namespace sluice::stream

#endif
