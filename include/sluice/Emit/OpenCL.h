// The target opencl.

#ifndef SLUICE_EMIT_OPENCL_H
#define SLUICE_EMIT_OPENCL_H

#include "sluice/CodeGen/Target.h"

namespace sluice {

extern const Target OpenCLTarget;

} // namespace sluice

#endif
