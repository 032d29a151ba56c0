// The fused pipeline of a region, for the CPU.

#ifndef SLUICE_CODEGEN_CASCADE_H
#define SLUICE_CODEGEN_CASCADE_H

#include "sluice/CodeGen/Target.h"

namespace sluice {

/// Target::EmitRegion for "cpu". Runtime/CPU.h describes the image.
llvm::Expected<Image> emitCpuCascade(const TargetContext &Context,
                                     const stream::Module &M);

} // namespace sluice

#endif
