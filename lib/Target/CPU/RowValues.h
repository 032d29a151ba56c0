// How the values of a kernel change along a row.

#ifndef SLUICE_TARGET_CPU_ROWVALUES_H
#define SLUICE_TARGET_CPU_ROWVALUES_H

#include "sluice/Stream/IR.h"

namespace sluice::cpu {

/// For each node, whether it has one value in all of a row.
std::vector<bool> findRowInvariants(const stream::Kernel &K);

/// Whether N is a gather whose lanes are likely to be neighbours. That is so
/// where a table picks the row, as in `a[rows[i]][j]`.
bool followsRow(const stream::Kernel &K, const stream::Node &N);

} // namespace sluice::cpu

#endif
