// Vectors of elements that are narrower than the processor's masks, or than the
// pixels that they are channels of.

#ifndef SLUICE_TARGET_CPU_NARROW_H
#define SLUICE_TARGET_CPU_NARROW_H

#include "Building.h"

namespace sluice::cpu {

/// Touches only the lanes of Mask. The others are 0.
llvm::Value *loadMasked(llvm::IRBuilderBase &B, const Isa &Set, llvm::Type *Ty,
                        llvm::Value *Address, llvm::Value *Mask);
void storeMasked(llvm::IRBuilderBase &B, const Isa &Set, llvm::Value *Stored,
                 llvm::Value *Address, llvm::Value *Mask);

/// The first of each Gap lanes of Low, and then the last of each Gap of High.
llvm::Value *pickChannel(llvm::IRBuilderBase &B, llvm::Value *Low,
                         llvm::Value *High, unsigned Gap);
/// The first lane of each, then the second of each, and so on.
llvm::Value *joinChannels(llvm::IRBuilderBase &B,
                          llvm::ArrayRef<llvm::Value *> Channels);

} // namespace sluice::cpu

#endif
