// What compiled code and the runtime agree on for calls of MPI, and for the
// loops that fill their buffers. It extends Calls.h, under the same rules.

#ifndef SLUICE_RUNTIME_MESSAGES_H
#define SLUICE_RUNTIME_MESSAGES_H

#include "sluice/Runtime/ABI.h"

#ifdef __cplusplus
extern "C" {
#endif

/// A function that has the name and the prototype of one of MPI's.
typedef struct sluice_mpi_function {
  const char *Name;
  /// What that name is bound to.
  const void *Address;
  /// Of the handles that it takes by value; 0 if it takes none.
  uint32_t HandleSizeInBytes;
  /// The runtime's own; starts as 0.
  int32_t State;
} sluice_mpi_function;

/// Runs the launches that the call could see. Each argument is a word, with its
/// sign. Returns what sluice_after_mpi needs, and may clear errno until then.
SLUICE_API int32_t sluice_before_mpi(sluice_mpi_function *Function,
                                     const int64_t *Arguments);

/// Result is what a function in C has returned.
SLUICE_API void sluice_after_mpi(sluice_mpi_function *Function,
                                 const int64_t *Arguments, int32_t Result,
                                 int32_t Saved);

/// A persistent request is known by the variable that holds it. So MPI_Start
/// may be announced only for a variable whose every change the runtime hears
/// of: through the calls above, or through this one, for a store.
SLUICE_API void sluice_forget_requests(const void *Address,
                                       uint64_t SizeInBytes);

/// One access of a loop nest: iteration i, for 0 <= i[d] < Count[d], reaches
/// SizeInBytes bytes of the view.
typedef struct sluice_loop_access {
  sluice_view View;
  int64_t Count[SLUICE_DIMS];
  int64_t SizeInBytes, Writes;
} sluice_loop_access;

/// The host is about to make these accesses, or some of them.
SLUICE_API void sluice_touch_loop(const sluice_loop_access *Accesses,
                                  uint32_t NumAccesses);

#ifdef __cplusplus
}
#endif

#endif
