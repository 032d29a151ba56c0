// An array is hidden if no code that the compiler cannot see has its address.
// Launches on hidden arrays may go on waiting across a call of such code:
//
//   static void solve(void) {
//     float *u = malloc(...);
//     for (...) { nest on u; report_progress(t); }
//   }
//
// The findings are marks on instructions, so that copies inherit them.

#ifndef SLUICE_OFFLOAD_HIDDENARRAYS_H
#define SLUICE_OFFLOAD_HIDDENARRAYS_H

#include "llvm/IR/Instructions.h"

namespace sluice {

/// For the regions that these calls begin. HasDevices says whether a target has
/// memory of its own.
void markHiddenArrays(llvm::Module &M, llvm::ArrayRef<llvm::CallInst *> Begins,
                      bool HasDevices);
void unmarkHiddenArrays(llvm::Module &M);

/// The flags of a launch on the memory that these launches, accesses or
/// allocations reach, besides SLUICE_LAUNCH_DEFERRED.
uint32_t reachOf(llvm::ArrayRef<llvm::Instruction *> Code);

/// For an access to the block that Allocation gives.
void inheritReach(llvm::Instruction &Access, const llvm::CallBase &Allocation);

/// Whether the call is of unknown code, in a region whose arrays are hidden.
bool missesArrays(const llvm::CallBase &Call);
/// The same if only some are. It ends a cascade, but a device keeps those.
bool missesSomeArrays(const llvm::CallBase &Call);

} // namespace sluice

#endif
