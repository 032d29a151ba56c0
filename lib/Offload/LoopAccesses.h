// A loop that packs or unpacks a buffer announces all its accesses at once, and
// then runs at full speed while launches wait:
//
//   for (i = 0; i < n; i++)       if (sluice_pending)
//     buffer[i] = u[i * w];  ->     sluice_touch_loop({u, w, n}, {buffer, 1,
//     n});
//                                 for (i = 0; i < n; i++) buffer[i] = u[i * w];
//
// That is done for each host loop whose addresses are affine, or follow a
// running counter.

#ifndef SLUICE_OFFLOAD_LOOPACCESSES_H
#define SLUICE_OFFLOAD_LOOPACCESSES_H

#include "Effects.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"

namespace sluice {

/// Does that for the outermost such loops of F. EffectOf gives what an
/// instruction has to announce. Explain is called for those that seem to sweep
/// a grid, rather than to move a part of one.
void announceLoopsAtOnce(
    llvm::Function &F, const llvm::TargetLibraryInfo &Library,
    llvm::function_ref<Effect(llvm::Instruction &)> EffectOf,
    llvm::function_ref<void(const llvm::Loop &)> Explain);

/// Whether I needs no further announcement.
bool isAnnouncedByLoop(const llvm::Instruction &I);

/// Must come before the optimiser moves any code of F.
void forgetLoopAnnouncements(llvm::Function &F);

} // namespace sluice

#endif
