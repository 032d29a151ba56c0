// Calls of MPI in a region. The runtime gets their arguments, and finds their
// buffers.

#ifndef SLUICE_OFFLOAD_MESSAGES_H
#define SLUICE_OFFLOAD_MESSAGES_H

#include "sluice/Support/MPICalls.h"
#include "llvm/IR/InstrTypes.h"

namespace sluice {

/// For a direct call whose callee has the name and the prototype of a row, and
/// which the linker is left to find. The runtime checks whose code that is.
std::optional<mpi::Symbol> matchMPICall(const llvm::Value &Call);

/// Whether M names a function of the table.
bool callsMPI(const llvm::Module &M);

class MPIWrappers {
public:
  /// Sends a call that matches through the runtime, unless a wrapper makes it.
  void announce(llvm::CallBase &Call);

private:
  llvm::DenseMap<std::pair<llvm::Value *, llvm::Type *>, llvm::Function *> Made;
};

} // namespace sluice

#endif
