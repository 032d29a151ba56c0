#ifndef SLUICE_TARGET_SPD_KERNELMODULE_H
#define SLUICE_TARGET_SPD_KERNELMODULE_H

#include "ModuleWriter.h"
#include "sluice/SPD/Interface.h"
#include "sluice/Stream/IR.h"

namespace sluice::spd {

struct KernelModule {
  Source Text;
  /// Such as "the nest at heat.c:12".
  std::string Subject;
  /// Without sop and eop. Cells name a stream of the kernel, and each attribute
  /// bit is a port of its own.
  std::vector<Role> Inputs, Outputs;
  std::optional<Source> Fold;
  std::vector<unsigned> FoldedAccumulators;
};

/// K has passed checkKernel. Frame gives the lanes and the pitch, and Use is
/// any stage that calls it.
KernelModule emitKernelModule(const stream::Kernel &K, const Interface &Frame,
                              const Stage &Use, const std::string &Name);

} // namespace sluice::spd

#endif
