// Functions that end by calling each other run in constant stack, however often
// they go round. With more parameters or results, their jumps may become calls.

#ifndef SLUICE_SPLIT_PLAN_TAILCALLS_H
#define SLUICE_SPLIT_PLAN_TAILCALLS_H

#include "Plan/Plan.h"

namespace sluice::splitting {

/// Fails if P would change the signature of a function in such a cycle.
std::optional<Fault> checkTailCalls(const Plan &P);

} // namespace sluice::splitting

#endif
