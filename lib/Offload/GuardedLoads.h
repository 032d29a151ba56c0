// Before -O3 unswitches it, a nest loads its buffer's address anew in each row,
// as the row may be empty. No summary of the nest could name that buffer.
//
//   for (i ...)                        b = *(m > 0 ? &d->buffer : &spare);
//     for (j = 0; j < m; j++)     ->   for (i ...)
//       d->buffer[...] = ...;            for (j = 0; j < m; j++) b[...] = ...;

#ifndef SLUICE_OFFLOAD_GUARDEDLOADS_H
#define SLUICE_OFFLOAD_GUARDEDLOADS_H

#include "llvm/Analysis/TargetLibraryInfo.h"

namespace sluice {

/// Does that in each nest of F for whose header Wanted holds.
void hoistGuardedLoads(llvm::Function &F,
                       const llvm::TargetLibraryInfo &Library,
                       llvm::function_ref<bool(llvm::BasicBlock &)> Wanted);

} // namespace sluice

#endif
