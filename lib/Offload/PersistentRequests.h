// MPI_Start names no buffer. The runtime has it from the call that made the
// request, and knows the request by its variable. Other code could free it and
// put another there, with the same handle. So that variable must be one that
// only this module's code can change.

#ifndef SLUICE_OFFLOAD_PERSISTENTREQUESTS_H
#define SLUICE_OFFLOAD_PERSISTENTREQUESTS_H

#include "Messages.h"

namespace sluice {

/// Marks the starts of requests in such variables, and the stores to those.
/// Hosts are the functions with regions. Returns whether there are any.
bool markPersistentRequests(llvm::Module &M,
                            llvm::ArrayRef<llvm::Function *> Hosts);

/// Whether a call of MPI starts requests, and has no mark.
bool startsUnknownRequests(const llvm::CallBase &Call);

/// Whether I is a marked store, which must stay where it is.
bool changesRequests(const llvm::Instruction &I);

/// Tells the runtime of the marked stores, and of each persistent request that
/// M makes, in a region or not. Removes the marks.
void reportPersistentRequests(llvm::Module &M, MPIWrappers &Wrap);

} // namespace sluice

#endif
