// What a batch would cost on a GPU, for the automatic choice of device.

#ifndef SLUICE_LIB_RUNTIME_BACKENDS_GPU_ESTIMATE_H
#define SLUICE_LIB_RUNTIME_BACKENDS_GPU_ESTIMATE_H

#include "Device.h"

namespace sluice::gpu {

constexpr double LaunchSeconds = 4e-6;
/// For one iteration: of a thread that waits for memory, and of an ordered sum.
constexpr double InOrderSeconds = 500e-9, FoldSeconds = 4e-9;

/// The most iterations that a thread of an InOrder function runs.
double serialIterations(const sluice_job &Job, bool Inspects);

/// Leaves StartInSeconds alone. Returns false if a nest has no device code.
bool estimate(const sluice_batch &Batch, sluice_cost &Cost);

/// Whether a job that has device code would leave a GPU so idle that it pays to
/// take its data, and this many bytes more, to the CPU and back.
bool isFasterOnCpu(const sluice_job &Job, size_t ResidentInBytes);

/// A generous bound on the time of a job that has device code, on a small GPU.
double longestSecondsOf(const sluice_job &Job);

} // namespace sluice::gpu

#endif
