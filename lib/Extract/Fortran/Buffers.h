// A statement whose sides overlap needs one temporary array. Its stub gets that
// from the runtime, and launches a kernel that fills it and one that reads it.

#ifndef SLUICE_EXTRACT_FORTRAN_BUFFERS_H
#define SLUICE_EXTRACT_FORTRAN_BUFFERS_H

#include "../Launches.h"

namespace sluice::fortran {

/// From now on, copies of Code keep each temporary whose readers write
/// variables. Returns false if they did so already.
bool allowBuffers(const MarkedCode &Code);
bool mayHaveBuffers(const PreparedNest &Nest);

/// A buffer to stand for this `malloc`, whose block must not escape.
llvm::Value *emitBuffer(PreparedNest &Nest, llvm::CallInst &Array,
                        unsigned Number);

/// Whether this is one kernel that needs no order among its iterations.
bool isIndependent(const Launches &All);

/// Has the stub ask the runtime for its buffers.
void provideBuffers(Launches &All);

} // namespace sluice::fortran

#endif
