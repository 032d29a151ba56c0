// A simple host loop, as along an edge or through an index list, can wait in
// the CPU's queue as a statement does:
//
//   for (e = 0; e < n; e++)    ->   if (!(sluice_pending && launch(n, at, u)))
//     u[at[e]] *= 0.5f;               for (e = 0; e < n; e++) u[at[e]] *= 0.5f;

#ifndef SLUICE_OFFLOAD_LOOPSTATEMENTS_H
#define SLUICE_OFFLOAD_LOOPSTATEMENTS_H

#include "sluice/Support/Options.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"

namespace sluice {

/// Offers the runtime each such loop of F that MayWait accepts. Every path on
/// from those must announce its accesses.
void offerLoops(llvm::Function &F, llvm::TargetLibraryInfo Library,
                const Options &Opts,
                llvm::function_ref<bool(const llvm::Loop &)> MayWait);

} // namespace sluice

#endif
