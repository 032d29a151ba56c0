// The forms of device function. Each adds its entries to a program.

#ifndef SLUICE_LIB_EMIT_WORKGROUPS_KERNELS_H
#define SLUICE_LIB_EMIT_WORKGROUPS_KERNELS_H

#include "sluice/Emit/WorkGroups.h"

namespace sluice::emit {

/// These need independent iterations: without accumulators; with accumulators
/// that fold in any order; and with others. The last returns false, having
/// added nothing, if more than the accumulators' own arithmetic depends on
/// their order.
void printGrid(Dialect D, Program &Into, const stream::Kernel &K);
void printTreeFold(Dialect D, Program &Into, const stream::Kernel &K);
bool printOrderedFold(Dialect D, Program &Into, const stream::Kernel &K);

/// Takes any kernel.
void printInOrder(Dialect D, Program &Into, const stream::Kernel &K,
                  llvm::ArrayRef<gpu::TablePlan> Tables);

void printCopyBox(Dialect D, Program &Into);

} // namespace sluice::emit

#endif
