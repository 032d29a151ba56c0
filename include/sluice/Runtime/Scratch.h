// Memory for an array that the parts of a nest pass on, and that the program
// never sees. It extends Parts.h, under the same rules.

#ifndef SLUICE_RUNTIME_SCRATCH_H
#define SLUICE_RUNTIME_SCRATCH_H

#include "sluice/Runtime/ABI.h"

#ifdef __cplusplus
extern "C" {
#endif

/// For use after sluice_begin_parts. Owner is an address that stands for the
/// array. The same arguments give the same block until the next nest begins,
/// and usually until the region ends. Null if there is no memory.
SLUICE_API void *sluice_scratch(const void *Owner, uint64_t SizeInBytes);

#ifdef __cplusplus
}
#endif

#endif
