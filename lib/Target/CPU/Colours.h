// The conditions that pick one colour of a red-black sweep.

#ifndef SLUICE_TARGET_CPU_COLOURS_H
#define SLUICE_TARGET_CPU_COLOURS_H

#include "sluice/Stream/IR.h"

namespace sluice::cpu {

/// Whether any of Roots depends on the innermost counter.
bool readsColumn(const stream::Kernel &K, llvm::ArrayRef<stream::NodeId> Roots);

/// Conditions that every store needs, and that read nothing but counters and
/// scalars. An iteration in which one is false does nothing. Empty unless some
/// depend on the innermost counter. That they alternate is only a guess.
std::vector<stream::NodeId> findColourTests(const stream::Kernel &K);

/// Of a node that is one of the tests, or the opposite of one.
std::optional<bool> valueIfPassed(const stream::Kernel &K,
                                  llvm::ArrayRef<stream::NodeId> Tests,
                                  stream::NodeId Id);

/// In no more columns, a sum of the counter changes its sign at most once.
constexpr int64_t MaxColumnsWithOneTurn = 1 << 30;

/// Integers and conditions that turn at most once along a row. If each has the
/// same sign bit at two columns, the tests have period 2 between those. Empty
/// if that cannot be shown.
std::optional<std::vector<stream::NodeId>>
findTurns(const stream::Kernel &K, llvm::ArrayRef<stream::NodeId> Tests);

} // namespace sluice::cpu

#endif
