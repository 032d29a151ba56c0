// What lets a device keep its data across code that the compiler cannot see. It
// extends ABI.h and Backend.h, under the same rules.

#ifndef SLUICE_RUNTIME_LENDING_H
#define SLUICE_RUNTIME_LENDING_H

#include "sluice/Runtime/Backend.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
  /// Of a launch. This bit shifted left by s: no such code has the address of
  /// source s, which is no local variable either. The sources are the streams
  /// and then the tables.
  SLUICE_LAUNCH_HIDDEN_SOURCE = 1 << 8,
  SLUICE_MAX_HIDDEN_SOURCES = 24,
};

typedef struct sluice_range {
  int64_t First, End;
} sluice_range;

/// Optional. As Sync, but the host will touch the bytes of Kept only as usual,
/// and more jobs are likely. The back end may take this much host memory to
/// find out what the host has changed. A Sync follows, even if it then Holds
/// nothing.
SLUICE_API int32_t sluice_backend_lend(void *Context, const sluice_range *Kept,
                                       uint32_t NumKept, uint64_t SpareInBytes,
                                       sluice_message *Why);

#ifdef __cplusplus
}
#endif

#endif
