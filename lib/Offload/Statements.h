// Host statements that can wait in the queue beside the nests, so that a point
// source, a probe or a copy-back by memcpy does not end a cascade:
//
//   u[s] += w[t];   ->   if (!(sluice_pending && launch(&u[s], &w[t])))
//                          u[s] += w[t];

#ifndef SLUICE_OFFLOAD_STATEMENTS_H
#define SLUICE_OFFLOAD_STATEMENTS_H

#include "Effects.h"
#include "sluice/Support/Options.h"

namespace sluice {

/// Unoptimised code passes `float v = u[s]; u[s] = v + 1;` through memory. This
/// puts such variables, which these instructions store to, in registers.
void forwardTemporaries(llvm::Function &F,
                        llvm::ArrayRef<llvm::Instruction *> Within);

/// Offers I to the runtime if it is such a statement, and says whether it did.
/// Every path on from I must announce its accesses.
bool offerStatement(llvm::Instruction &I, EffectAnalysis &Effects,
                    const Options &Opts);

} // namespace sluice

#endif
