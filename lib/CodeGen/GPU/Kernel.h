// Device functions that run one launch of a kernel.

#ifndef SLUICE_LIB_CODEGEN_GPU_KERNEL_H
#define SLUICE_LIB_CODEGEN_GPU_KERNEL_H

#include "Builder.h"

namespace sluice::gpu {

/// Adds the functions of the most parallel form that keeps K's meaning.
void emitKernel(Program &Into, const stream::Kernel &K);

/// The forms, for emitKernel. The first needs independent iterations and
/// accumulators that fold in any order.
void emitParallel(Program &Into, const stream::Kernel &K);
/// Needs independent iterations. Returns false, having added nothing, if more
/// than the accumulators' own arithmetic depends on their order.
bool emitOrderedFold(Program &Into, const stream::Kernel &K);
void emitInOrder(Program &Into, const stream::Kernel &K,
                 llvm::ArrayRef<TablePlan> Tables);

} // namespace sluice::gpu

#endif
