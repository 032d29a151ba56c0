// Code that folds rows and unfolds them (Runtime/CPUFolded.h).

#ifndef SLUICE_TARGET_CPU_FOLDEDCOPIES_H
#define SLUICE_TARGET_CPU_FOLDEDCOPIES_H

#include "Isa.h"

namespace sluice::cpu {

enum class Folding { In, Out };

/// A sluice_fold_fn, which all kernels of Host share.
llvm::Function *foldingFunction(llvm::Module &Host, const Isa &Set,
                                unsigned Lanes, unsigned ElementInBytes,
                                Folding Way);

} // namespace sluice::cpu

#endif
