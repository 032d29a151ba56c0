// A kernel that does the same to every member of a struct, or to every channel
// of a pixel, is a dense kernel on longer rows:
//
//   b[j].x += a[j - 1].x;
//   b[j].y += a[j - 1].y;    becomes    b[k] += a[k - 2];
//
// That needs no shuffles. Only a launch shows whether the members are adjacent.

#ifndef SLUICE_TARGET_CPU_MEMBERS_H
#define SLUICE_TARGET_CPU_MEMBERS_H

#include "Body.h"

namespace sluice::cpu {

struct AlikeMembers {
  /// For each member, its streams, in the same order.
  std::vector<llvm::SmallVector<unsigned>> Streams;
  /// The first member's nodes, with the arguments of the whole kernel.
  stream::Kernel Dense;

  /// Whether Dense may run this box of a launch.
  llvm::Value *fit(llvm::IRBuilderBase &B, const Arguments &Args,
                   llvm::Value *Box) const;
};

std::optional<AlikeMembers> findAlikeMembers(const stream::Kernel &K);

/// The nodes that Stores need, with the arguments of all K. It has no
/// accumulators.
stream::Kernel keepOnly(const stream::Kernel &K,
                        llvm::ArrayRef<stream::NodeId> Stores);

} // namespace sluice::cpu

#endif
