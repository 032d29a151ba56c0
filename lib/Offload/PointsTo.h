// Finds the objects whose addresses never reach code that the compiler cannot
// see, and which of them each pointer may point into.

#ifndef SLUICE_OFFLOAD_POINTSTO_H
#define SLUICE_OFFLOAD_POINTSTO_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/IR/InstrTypes.h"

namespace sluice {

/// Besides blocks on the heap. Launches on static variables must run if main is
/// entered again, and after a longjmp those on local ones must never run.
enum class Hiding { LocalVariables, StaticVariables };

/// Null unless M defines main, and neither calls it nor takes its address.
llvm::Function *findMain(llvm::Module &M);

/// For each launch, access and allocation that can run under one of Hosts,
/// SLUICE_LAUNCH_HIDDEN and SLUICE_LAUNCH_LOCAL_ARRAYS as far as they hold for
/// its memory, and a launch's SLUICE_LAUNCH_HIDDEN_SOURCE. Whatever is passed
/// to one of UnknownCalls counts as escaped. The result is empty if the code is
/// too large, or calls setjmp.
llvm::DenseMap<llvm::Instruction *, uint32_t>
findReach(llvm::Module &M, llvm::ArrayRef<llvm::Function *> Hosts,
          const llvm::SmallPtrSetImpl<llvm::CallBase *> &UnknownCalls,
          Hiding Which);

} // namespace sluice

#endif
