// The part of the runtime's ABI for C++'s own support code. It extends ABI.h,
// under the same rules.

#ifndef SLUICE_RUNTIME_CXXLIBRARY_H
#define SLUICE_RUNTIME_CXXLIBRARY_H

#include "sluice/Runtime/ABI.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Announces a call that removes at most NumRemoved characters from a
/// std::string of libstdc++, and
/// adds NumAdded. Those are at Text, unless it is null; or they are all those
/// of the string Other, unless that is null. Syncs if the call may allocate.
SLUICE_API void sluice_before_edit(void *String, uint64_t NumRemoved,
                                   const char *Text, uint64_t NumAdded,
                                   const void *Other);

/// Announces a test of the guard of a static. Seen is the thread's own, and
/// starts as 0. Syncs unless the thread has found the guard set before.
SLUICE_API void sluice_before_guard(const uint8_t *Guard, uint8_t *Seen);

#ifdef __cplusplus
}
#endif

#endif
