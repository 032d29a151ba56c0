// The rules of Stream IR. An error names the node and the broken rule.

#ifndef SLUICE_STREAM_VERIFIER_H
#define SLUICE_STREAM_VERIFIER_H

#include "sluice/Stream/IR.h"
#include "llvm/Support/Error.h"

namespace sluice::stream {

llvm::Error verifyKernel(const Kernel &K);
/// The kernels that R calls are taken as verified.
llvm::Error verifyRegion(const Module &M, const Region &R);
llvm::Error verifyModule(const Module &M);

} // namespace sluice::stream

#endif
