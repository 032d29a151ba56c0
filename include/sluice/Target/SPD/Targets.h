// The targets spd, rtl and axi. All embed SPD text; their back ends differ in
// how they run it.

#ifndef SLUICE_TARGET_SPD_TARGETS_H
#define SLUICE_TARGET_SPD_TARGETS_H

#include "sluice/Target/Target.h"

namespace sluice {

extern const Target SPDTarget, RTLTarget, AXITarget;

} // namespace sluice

#endif
