// Launches that a device starts with one command, and which of them may run
// side by side.

#ifndef SLUICE_LIB_RUNTIME_BACKENDS_GPU_GRAPH_H
#define SLUICE_LIB_RUNTIME_BACKENDS_GPU_GRAPH_H

#include "Device.h"
#include <functional>

namespace sluice::gpu {

/// For each of Count launches, the earlier ones that it has to wait for, so
/// that any two that conflict keep their order. Few run at once, as a wide
/// graph is as slow to start as its launches.
std::vector<Predecessors> orderLaunches(
    size_t Count,
    const std::function<bool(size_t Earlier, size_t Later)> &Conflict);

} // namespace sluice::gpu

#endif
