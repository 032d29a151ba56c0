// The CPU code of one kernel for folded rows.

#ifndef SLUICE_TARGET_CPU_FOLDED_H
#define SLUICE_TARGET_CPU_FOLDED_H

#include "sluice/Target/Target.h"

namespace sluice {

/// The kernel's image "cpu-folded" (Runtime/CPUFolded.h), if it has one.
Image emitFolded(llvm::Module &Host, const stream::Kernel &K,
                 const Options &Opts);

} // namespace sluice

#endif
