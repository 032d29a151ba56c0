// Where the parts of an object go, and how each pointer finds them.

#ifndef SLUICE_SPLIT_PLAN_PLACEMENT_H
#define SLUICE_SPLIT_PLAN_PLACEMENT_H

#include "Plan/Plan.h"

namespace sluice::splitting {

/// Whether all of O's pointers that meet point into the same instance.
bool isSingle(const Object &O);

/// Every pointer that is rewritten must point into P's object and no other.
std::optional<Fault> checkOrigins(Plan &P, Flow &Pointers);

/// The accesses must have their routes.
std::optional<Fault> choosePlacement(Plan &P, PlanContext &Context);

} // namespace sluice::splitting

#endif
