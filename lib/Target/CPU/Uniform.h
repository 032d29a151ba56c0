// Flags, such as those of obstacles, are mostly the same for neighbouring
// cells. A vector in which every lane takes one side of a branch can run just
// that side, without masks.

#ifndef SLUICE_TARGET_CPU_UNIFORM_H
#define SLUICE_TARGET_CPU_UNIFORM_H

#include "sluice/Stream/IR.h"
#include "llvm/ADT/ArrayRef.h"

namespace sluice::cpu {

struct UniformCase {
  stream::NodeId Mask;
  /// The kernel where that holds.
  stream::Kernel Form;
};

/// What may be contracted rounds as its surroundings allow, so they must stay.
bool mayFoldMasks(const stream::Kernel &K);
/// K where these nodes are true. Each node keeps its number and its value.
stream::Kernel assuming(stream::Kernel K, llvm::ArrayRef<stream::NodeId> Masks);

/// Those that are worth a test and a copy of the code, the best first.
std::vector<UniformCase> findUniformCases(const stream::Kernel &K);

} // namespace sluice::cpu

#endif
