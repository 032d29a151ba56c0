// Where a pointer in memory finds its block, if there may be several blocks and
// none can record its length. That is so for the three pointers of a
// std::vector that grows.

#ifndef SLUICE_SPLIT_PLAN_HOMES_H
#define SLUICE_SPLIT_PLAN_HOMES_H

#include "Plan/Plan.h"

namespace sluice::splitting {

/// Turns P into a plan with Lookup::ByHome, if each pointer that it needs from
/// memory only gets there by a store, and there is room for a note about it.
bool findHomes(Plan &P, Flow &Pointers);

/// Gives the plans that widen one owner the same distance.
void agreeOnDistances(std::deque<Plan> &Plans);

/// Refuses P if, at the agreed distance, each frame of a recursion grows much.
std::optional<Fault> checkStackGrowth(const Plan &P, const Flow &Pointers);

} // namespace sluice::splitting

#endif
