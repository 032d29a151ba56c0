// A kernel's helpers for the runtime: sluice_kernel::Inspect and Combine
// (Runtime/ABI.h). Each is null where the kernel has none.

#ifndef SLUICE_TARGET_CPU_INSPECT_H
#define SLUICE_TARGET_CPU_INSPECT_H

#include "sluice/Target/Target.h"

namespace sluice {

/// For each node, whether the offset or the mask of a gather or a scatter needs
/// it.
std::vector<bool> indexingSlice(const stream::Kernel &K);

llvm::Function *emitInspect(llvm::Module &Host, const stream::Kernel &K);
llvm::Function *emitCombine(llvm::Module &Host, const stream::Kernel &K);
/// For any kernel. It leaves the accumulators without a fold as they are.
llvm::Function *emitCombineOfFolds(llvm::Module &Host, const stream::Kernel &K);

} // namespace sluice

#endif
