// The instruction sets of the machine that we run on.

#ifndef SLUICE_LIB_RUNTIME_CPU_ISA_H
#define SLUICE_LIB_RUNTIME_CPU_ISA_H

#include "sluice/Runtime/CPU.h"

namespace sluice::rt {

/// The lanes of the version that K.Run picks on this machine.
uint32_t lanesOf(const sluice_kernel &K);

} // namespace sluice::rt

#endif
