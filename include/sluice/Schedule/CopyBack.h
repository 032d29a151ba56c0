// A memcpy is host code, and no call of a region. But a time loop that has one
// shows it: each step makes X from Y, and no nest carries X on or renews Y.
//
//   call @relax(@Y, @X)    ->    X = relax(Y);  Y = X
//
// Like the region, the copy is only a prediction. Its stage is bypassed unless
// the runtime finds such a memcpy there.

#ifndef SLUICE_SCHEDULE_COPYBACK_H
#define SLUICE_SCHEDULE_COPYBACK_H

#include "sluice/Schedule/Pipeline.h"

namespace sluice::schedule {

/// Adds a call and a stage for each such pair. Its streams are Y and X.
void addCopyBacks(TimeStep &Step);
bool isCopyBack(const TimeStep &Step, unsigned Call);

} // namespace sluice::schedule

#endif
