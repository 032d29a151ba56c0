// The part of the runtime's ABI for the calls in a region, such as printf.
// Compiled code announces what their arguments point to. Whether they can see
// anything else of the launches that wait is known only at run time.

#ifndef SLUICE_RUNTIME_CALLS_H
#define SLUICE_RUNTIME_CALLS_H

#include "sluice/Runtime/ABI.h"
#include <unwind.h>

#ifdef __cplusplus
extern "C" {
#endif

/// The file:line that the next call into the runtime stands for, for the
/// report.
SLUICE_API void sluice_at(const char *Line);

/// Where a call's output goes.
enum {
  SLUICE_OUTPUT_NONE,
  SLUICE_OUTPUT_STDOUT,
  SLUICE_OUTPUT_STREAM,
  /// The state of the C library's function random.
  SLUICE_OUTPUT_RANDOM_STATE,
  /// Stream is a std::ostream of libstdc++, which may pad the text.
  SLUICE_OUTPUT_OSTREAM
};

/// Runs the launches that the call could see. Callee is null if it is sure to
/// be the system library's. The call writes at most SizeInBytes and the text of
/// Format, which may be null; to flush a stream counts as UINT64_MAX bytes.
/// Returns the argument for sluice_after_call, and may clear errno until then.
SLUICE_API int32_t sluice_before_call(const void *Callee, uint32_t Output,
                                      void *Stream, uint64_t SizeInBytes,
                                      const char *Format, ...);

SLUICE_API void sluice_after_call(int32_t Saved);

/// The personality of the frame that makes the call. It syncs when that frame
/// is unwound, which is before any clean-up of a cancelled thread's own.
SLUICE_API _Unwind_Reason_Code sluice_call_unwinds(
    int Version, _Unwind_Action Actions, _Unwind_Exception_Class Class,
    struct _Unwind_Exception *Exception, struct _Unwind_Context *Context);

/// Announces a read of the string, which may be null. Returns its length, if
/// launches still wait.
SLUICE_API uint64_t sluice_touch_string(const char *String);

/// Announces a write of the whole object that Address points into, whose bounds
/// the compiler does not know.
SLUICE_API void sluice_touch_object(const void *Address);

/// The functions with which a file allocates and frees, as its calls are bound.
typedef struct sluice_allocator {
  /// The runtime's own; starts as 0.
  int32_t State;
  uint32_t NumFunctions;
  const void *const *Functions;
} sluice_allocator;

/// Stands for malloc and its kin. Flags are those of a launch on the block.
/// ToClearInBytes is null, except for calloc: the caller must then zero as many
/// bytes as it is set to. Returns null, with nothing pending, if the caller
/// must make the original call.
SLUICE_API void *sluice_allocate(sluice_allocator *Allocator,
                                 uint64_t SizeInBytes, uint64_t Alignment,
                                 uint32_t Flags, uint64_t *ToClearInBytes);

/// Returns 0 if the caller must make the original call of free or its kin.
SLUICE_API int32_t sluice_free(sluice_allocator *Allocator, void *Block);

/// Leaves nothing pending, for a call of code that may do anything but reach
/// the memory of launches with SLUICE_LAUNCH_HIDDEN. Allocator is null for a
/// function that is declared harmless, which reaches that of no launch. Returns
/// the argument for sluice_resume.
SLUICE_API void *sluice_suspend(sluice_allocator *Allocator);

/// When that call returns or unwinds. In the latter case it syncs.
SLUICE_API void sluice_resume(void *Suspended, int32_t Unwinds);

/// Runs the launches that this thread has suspended, other than those with
/// SLUICE_LAUNCH_LOCAL_ARRAYS.
SLUICE_API void sluice_run_suspended(void);

#ifdef __cplusplus
}
#endif

#endif
