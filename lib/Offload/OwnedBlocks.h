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
/// before any stub. Only the call of `free` stands between two uses of one
/// block. So unless calls to other files are kept, a block that is freed gets
/// no scope.
void scopeOwnedBlocks(llvm::Module &M, const llvm::TargetLibraryInfo &Library,
                      bool KeepsCalls);

} // namespace sluice

#endif
