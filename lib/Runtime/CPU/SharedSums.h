// Runs a launch with sums in source order on several threads.

#ifndef SLUICE_LIB_RUNTIME_CPU_SHAREDSUMS_H
#define SLUICE_LIB_RUNTIME_CPU_SHAREDSUMS_H

#include "Memory/LaunchGeometry.h"

namespace sluice::rt {

/// Returns false, having done nothing, if the launch is left to one thread.
bool runSharedSums(const sluice_job &Job, const LaunchGeometry &S,
                   unsigned NumThreads, int64_t *Results);

} // namespace sluice::rt

#endif
