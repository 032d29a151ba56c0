// Specialises a kernel to the interior of its domain.

#ifndef SLUICE_SCHEDULE_INTERIOR_H
#define SLUICE_SCHEDULE_INTERIOR_H

#include "sluice/Stream/IR.h"

namespace sluice::schedule {

/// Nodes keep their numbers; an access that cannot happen becomes a constant.
stream::Kernel foldConstants(stream::Kernel K);
/// The same where K's Low cuts are past and its High cuts are not.
stream::Kernel specializeToInterior(stream::Kernel K);

} // namespace sluice::schedule

#endif
