// Sums that a kernel computes again for neighbouring columns, as it does for
// each use of a scratch row, or for the flux on both sides of a cell.

#ifndef SLUICE_TARGET_CPU_TWINS_H
#define SLUICE_TARGET_CPU_TWINS_H

#include "sluice/Stream/IR.h"
#include <map>

namespace sluice::cpu {

/// Nodes by column. Each has the value that the first has as many iterations
/// later as their columns differ.
using Twins = std::map<int64_t, stream::NodeId>;

/// Those that are dearer than a shuffle, and at most MaxApart columns apart. K
/// is a stream kernel without masks.
std::vector<Twins> findTwins(const stream::Kernel &K, unsigned MaxApart);

} // namespace sluice::cpu

#endif
