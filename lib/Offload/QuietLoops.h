// Copies of time loops for grids that are too small to offload.

#ifndef SLUICE_OFFLOAD_QUIETLOOPS_H
#define SLUICE_OFFLOAD_QUIETLOOPS_H

#include "Launchers.h"

namespace sluice {

bool addQuietLoops(llvm::Function &F, const Launchers &Launches);

} // namespace sluice

#endif
