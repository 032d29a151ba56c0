// Tells the runtime where a region begins and ends, and where its steps start.

#ifndef SLUICE_OFFLOAD_REGIONS_H
#define SLUICE_OFFLOAD_REGIONS_H

#include "Launchers.h"
#include "sluice/Extract/Markers.h"

namespace sluice {

/// Adds the begin call, which it returns, and an end call on each way out.
llvm::CallInst *bracketRegion(const MarkedCode &Region,
                              llvm::GlobalVariable &Descriptor);

/// Adds a step call to each time loop: the innermost loop that holds all the
/// launches of a loop nest. Its nests must already launch.
void markSteps(const MarkedCode &Region, const Launchers &Launches);

} // namespace sluice

#endif
