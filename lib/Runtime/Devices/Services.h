// What the runtime does for back ends and for the CPU's pipeline.

#ifndef SLUICE_LIB_RUNTIME_DEVICES_SERVICES_H
#define SLUICE_LIB_RUNTIME_DEVICES_SERVICES_H

#include "sluice/Runtime/Backend.h"

namespace sluice::rt {

const sluice_services &services();

} // namespace sluice::rt

#endif
