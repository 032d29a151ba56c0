// The shape of an object, and the leaves that each of its accesses reaches.

#ifndef SLUICE_SPLIT_PLAN_ROUTES_H
#define SLUICE_SPLIT_PLAN_ROUTES_H

#include "Plan/Plan.h"

namespace sluice::splitting {

/// Makes P's shape, and gives each access its route.
std::optional<Fault> routeAccesses(Plan &P, PlanContext &Context);

/// A copy within the object goes part by part if its ends are alike and the
/// order cannot matter, and otherwise through a temporary.
std::optional<Fault> checkCopies(Plan &P);

/// Notes how each leaf is used. The copies must have been checked.
void summariseUses(Plan &P);

} // namespace sluice::splitting

#endif
