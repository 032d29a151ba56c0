// Keeps the host's own loops at full speed. A loop gets a second version that
// announces its accesses, which runs only until nothing is pending:
//
//   for (; i < n && sluice_pending; i++) announced body
//   for (; i < n; i++) body

#ifndef SLUICE_OFFLOAD_HOSTLOOPS_H
#define SLUICE_OFFLOAD_HOSTLOOPS_H

#include "llvm/Analysis/LoopInfo.h"

namespace sluice {

/// L stays the plain version. Returns its preheader, where nothing is pending,
/// or null if the loop cannot be copied. The function's analyses become stale.
llvm::BasicBlock *addAnnouncedVersion(llvm::Loop &L, llvm::LoopInfo &Loops,
                                      llvm::DominatorTree &DT);

} // namespace sluice

#endif
