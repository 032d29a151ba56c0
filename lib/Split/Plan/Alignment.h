// How an object's block, and what stays together in it, are aligned.

#ifndef SLUICE_SPLIT_PLAN_ALIGNMENT_H
#define SLUICE_SPLIT_PLAN_ALIGNMENT_H

#include "Plan/Plan.h"

namespace sluice::splitting {

/// What all of O's blocks are aligned to.
llvm::Align blockAlignment(const Object &O, const llvm::DataLayout &DL);

/// What Leaf is aligned to both before and after P, which must be laid out. An
/// access keeps its distance from the leaf's start, and so this much of its own
/// alignment.
llvm::Align keptAlignment(const Plan &P, const Section &Leaf,
                          const llvm::DataLayout &DL);

} // namespace sluice::splitting

#endif
