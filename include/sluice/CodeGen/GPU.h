// The cuda and hsa targets: one lowering of Stream IR, compiled by LLVM's NVPTX
// and AMDGPU back ends.

#ifndef SLUICE_CODEGEN_GPU_H
#define SLUICE_CODEGEN_GPU_H

#include "sluice/CodeGen/Target.h"

namespace sluice {

extern const Target CUDATarget, HSATarget;

} // namespace sluice

#endif
