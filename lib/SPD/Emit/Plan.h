// The stages of a design and the frame that they share, before any text.

#ifndef SLUICE_LIB_SPD_EMIT_PLAN_H
#define SLUICE_LIB_SPD_EMIT_PLAN_H

#include "sluice/SPD/Emit.h"

namespace sluice::spd {

struct Plan {
  std::string Name;
  /// Without its ports.
  Interface Host;
  std::vector<std::string> BufferNames;
  /// All have the frame's rank.
  std::vector<stream::Kernel> Kernels;
  /// For each stage, one of Kernels.
  std::vector<unsigned> KernelOf;
  std::optional<Obstacle> EndsCascade;
};

/// M has one region and its kernels, or one kernel alone.
llvm::Expected<Plan> makePlan(const stream::Module &M, const Shape &Asked,
                              const llvm::DebugLoc &Where);

} // namespace sluice::spd

#endif
