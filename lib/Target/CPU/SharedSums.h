// What threads need in order to share a kernel's sums in source order.

#ifndef SLUICE_TARGET_CPU_SHAREDSUMS_H
#define SLUICE_TARGET_CPU_SHAREDSUMS_H

#include "Building.h"

namespace sluice::cpu {

struct SharedSums {
  /// With the arguments and accumulators of the whole kernel, it computes just
  /// the sums. Empty if the kernel itself does no more.
  std::optional<stream::Kernel> Terms;
  /// SLUICE_SUMS_*.
  uint64_t Flags = 0;

  /// A sluice_sums (Runtime/Sums.h).
  Image embed(const stream::Kernel &K, llvm::Function &RunWhole,
              llvm::Function &RunTerms) const;
};

/// Empty unless all that needs order in K is sums that ExactSum takes.
std::optional<SharedSums> findSharedSums(const llvm::Module &Host,
                                         const stream::Kernel &K);

} // namespace sluice::cpu

#endif
