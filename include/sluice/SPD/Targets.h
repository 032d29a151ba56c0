// The targets spd and rtl. Both embed SPD text; their back ends differ in how
// they run it.

#ifndef SLUICE_SPD_TARGETS_H
#define SLUICE_SPD_TARGETS_H

#include "sluice/CodeGen/Target.h"

namespace sluice {

extern const Target SPDTarget, RTLTarget;

} // namespace sluice

#endif
