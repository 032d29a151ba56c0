// Where a region's time goes: the figures of each nest, and of each line that
// ended a cascade. Nothing here throws.

#ifndef SLUICE_LIB_RUNTIME_PROFILE_H
#define SLUICE_LIB_RUNTIME_PROFILE_H

#include "Report.h"

namespace sluice::rt {

/// The file:line that the running thread has reached, and that is to blame if
/// the queue runs now. Null where it would run anyway.
[[gnu::tls_model("initial-exec")]] inline thread_local const char *CurrentLine;

inline const char *locationOf(const sluice_kernel &K) {
  return K.Alone ? K.Alone->Location : nullptr;
}

/// Makes kernels time themselves now and then.
inline std::atomic<bool> IsProfiling;
void runSampled(const sluice_job &Job, const sluice_box &Iterations,
                int64_t *Accumulators);

inline void runKernel(const sluice_job &Job, const sluice_box &Iterations,
                      int64_t *Accumulators) {
  if (IsProfiling.load(std::memory_order_relaxed))
    return runSampled(Job, Iterations, Accumulators);
  Job.Kernel->Run(Job.Args, &Iterations, Accumulators);
}

/// A launch that the program has made, and that has run.
void countLaunch(Record &Region, const sluice_job &Job, DeviceId Device);
/// The same for one that ran at once, with its time.
void countLaunchAtOnce(Record &Region, const sluice_job &Job);
/// Shares the time since the start among the nests of a batch that has run.
void countTime(Record &Region, const sluice_batch &Batch, DeviceId Device,
               double StartInSeconds);
/// The same for some cells of a job, which have run ahead of its batch.
void countTimeOfPart(Record &Region, const sluice_job &Job,
                     double StartInSeconds);

/// Charges a figure that a device has counted to a line, if it is a transfer.
void countTransfer(Record &Region, const char *Key, double Bytes);

/// The nest at CurrentLine runs as written: as the CPU's best code, as a
/// fallback, or as a fallback that is too short to be timed each time.
enum class AsWritten { Best, Fallback, Short };
void countOriginal(Record &Region, AsWritten Why);
/// Ends the time of that nest: another starts, or the region ends.
void endOriginal();

} // namespace sluice::rt

#endif
