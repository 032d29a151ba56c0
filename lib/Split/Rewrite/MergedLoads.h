// LLVM merges loads that meet into one load of a phi, and so mixes the
// addresses of unrelated objects, such as the head of a list and its links.

#ifndef SLUICE_SPLIT_REWRITE_MERGEDLOADS_H
#define SLUICE_SPLIT_REWRITE_MERGEDLOADS_H

#include "llvm/IR/Instructions.h"

namespace sluice::splitting {

/// The load that is the only use of Address, if it can be made on each edge.
llvm::LoadInst *mergedLoadOf(llvm::PHINode &Address);

/// Replaces Address and its merged load by a phi of loads.
void separateLoads(llvm::PHINode &Address);

} // namespace sluice::splitting

#endif
