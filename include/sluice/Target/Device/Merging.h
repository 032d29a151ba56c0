// The compiler's side of Runtime/GPUMerging.h.

#ifndef SLUICE_TARGET_DEVICE_MERGING_H
#define SLUICE_TARGET_DEVICE_MERGING_H

#include "sluice/Runtime/GPUMerging.h"
#include "sluice/Target/Device/Builder.h"

namespace sluice::device {

/// All that K does; empty if that is more than assignments can say.
std::vector<gpu::Assignment> assignmentsOf(const stream::Kernel &K);

void buildMerger(Builder &B);

} // namespace sluice::device

#endif
