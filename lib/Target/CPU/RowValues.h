// How the values of a kernel change along a row.

#ifndef SLUICE_TARGET_CPU_ROWVALUES_H
#define SLUICE_TARGET_CPU_ROWVALUES_H

#include "sluice/Stream/IR.h"

namespace sluice::cpu {

/// For each stream, whether the kernel stores to it.
std::vector<bool> findWrittenStreams(const stream::Kernel &K);

/// Whether N may differ along a row even if its operands do not.
bool variesByItself(const stream::Kernel &K, const stream::Node &N);

/// For each node, whether it has one value in all of a row.
std::vector<bool> findRowInvariants(const stream::Kernel &K);

/// Those of them that may be computed before the row, and that would not
/// otherwise leave its loop: calls, and arithmetic on what is loaded.
std::vector<bool> findRowPrologue(const stream::Kernel &K);

/// The calls of libm that each iteration makes.
llvm::SmallVector<const stream::Node *> callsInRow(const stream::Kernel &K);

} // namespace sluice::cpu

#endif
