// The ways in which a program can make a library call reach its own memory.

#ifndef SLUICE_LIB_RUNTIME_HOOKS_H
#define SLUICE_LIB_RUNTIME_HOOKS_H

#include "sluice/Runtime/Calls.h"
#include <cstdlib>
#include <malloc.h>

// A program's own allocator need not have these. A strong reference would bring
// the C library's into a static link as well. Call them only if
// isSystemAllocator holds.
#pragma weak aligned_alloc
#pragma weak malloc_usable_size

namespace sluice::rt {

/// Whether the code or data lies in one of the libraries that the compiler's
/// table of call effects describes.
bool isInSystemLibrary(const void *Address);

/// Whether the program has replaced none of these functions, nor any that they
/// call.
bool isSystemAllocator(sluice_allocator &Allocator);

enum class Hook {
  /// An array for the state of rand and random, given by initstate or setstate.
  RandomState,
  /// A function that printf calls, given by register_printf_specifier.
  Conversions,
  /// A window that other ranks can reach, or a function that MPI calls back.
  Messages,
  /// An operation of the program's, and a reduction that outlasts its call.
  /// With both, MPI may call back whenever it makes progress.
  Operations,
  LateReductions,
  /// A function that MPI calls when it deletes a communicator.
  Attributes,
  /// A new environment, given by setenv and its kin, which free the old one.
  Environment,
};

/// Whether the program or one of its libraries imports a function that sets the
/// hook. The C library does not tell whether one is set.
bool mayUseHook(Hook Which);

} // namespace sluice::rt

#endif
