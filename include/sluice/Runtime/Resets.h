// For a device whose memory the program's own code can destroy. It extends
// Backend.h, under the same rules.

#ifndef SLUICE_RUNTIME_RESETS_H
#define SLUICE_RUNTIME_RESETS_H

#include "sluice/Runtime/ABI.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Optional. If it is true after Probe, all results come back before unknown
/// code runs, even those that the code cannot reach.
SLUICE_API int32_t sluice_backend_is_resettable(void);

#ifdef __cplusplus
}
#endif

#endif
