// What a layout owes to threads: atomic accesses stay aligned, and members that
// several threads write come no closer to each other than a cache line.

#ifndef SLUICE_SPLIT_PLAN_THREADS_H
#define SLUICE_SPLIT_PLAN_THREADS_H

#include "Plan/Visits.h"

namespace sluice::splitting {

/// Refuses an atomic access to a member that is in no array. The padding around
/// that may be all that keeps threads apart.
std::optional<Fault> checkLooseAtomics(const Plan &P);

/// Refuses an atomic access that the layout may misalign.
std::optional<Fault> checkAtomicAlignment(const Plan &P,
                                          const llvm::DataLayout &DL);

/// Whether F is the body of a thread or an OpenMP region, or is called by one.
bool runsInThreads(const llvm::Function &F, const Flow &Pointers);

/// The run of Array's leaves, read or not, that must share a column for threads
/// to keep cache lines of their own.
llvm::SmallVector<const Section *>
contendedRun(const Plan &P, const Section &Array, llvm::ArrayRef<Visit> Visits);

} // namespace sluice::splitting

#endif
