// What compiled code and back ends add for the runtime's choice of a device. It
// extends ABI.h and Backend.h, under the same rules.

#ifndef SLUICE_RUNTIME_CHOICE_H
#define SLUICE_RUNTIME_CHOICE_H

#include "sluice/Runtime/ABI.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Follows sluice_step in a time loop whose length is known: this many steps
/// come after the one that starts. It is only a hint.
SLUICE_API void sluice_steps_left(uint64_t NumSteps);

enum {
  /// Of a job: the user has not insisted on the device. So a back end may
  /// refuse one that the CPU would run far faster.
  SLUICE_JOB_OPTIONAL = 8,
};

enum {
  /// Of a back end: Run waits for the device if a job may set errno, and
  /// otherwise does not. So even without a Depth, it gets small jobs that
  /// follow
  /// such a one in the same batch.
  SLUICE_BACKEND_WAITS_FOR_ERRNO = 16,
};

/// Optional. A back end that exports it is probed on a thread of its own, while
/// the CPU goes on. That thread then calls it with the images of kernels and
/// regions that will come, so that it can load them. Id is their KernelId or
/// RegionId.
SLUICE_API void sluice_backend_prepare(const sluice_image *Images,
                                       uint32_t NumImages, uint64_t Id);

#ifdef __cplusplus
}
#endif

#endif
