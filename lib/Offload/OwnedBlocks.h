// LLVM knows that two static pointers lead to different blocks if each only
// gets what an allocator returns, and their values go nowhere but to accesses.
// A launch hands the values to the runtime, and the program's own loops would
// then lose that knowledge. So it is written into the accesses.

#ifndef SLUICE_OFFLOAD_OWNEDBLOCKS_H
#define SLUICE_OFFLOAD_OWNEDBLOCKS_H

#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Module.h"

namespace sluice {

/// Gives the accesses through each such pointer an alias scope. It must come
/// before any stub. It is wrong if a link may inline another file's allocator,
/// as nothing would then stand between two uses of one block.
void scopeOwnedBlocks(llvm::Module &M, const llvm::TargetLibraryInfo &Library);

} // namespace sluice

#endif
