// In p[i].a[j], the subscript j almost certainly stays within a, and in
// p[i + j].x the address almost certainly does not wrap around. Where that is
// neither proved nor trusted, the layout is chosen as if it were so, and a test
// at run time sends any other access to the bytes that it means.

#ifndef SLUICE_SPLIT_PLAN_GUARDS_H
#define SLUICE_SPLIT_PLAN_GUARDS_H

#include "Plan/Plan.h"

namespace sluice::splitting {

/// How a reference was narrowed to the member that it probably means.
struct Guess {
  /// The bytes taken from its constant.
  int64_t Shift;
  /// Its terms do not tell the element, which takes a division.
  bool Divides;
};

/// If A would tie whole elements together, and can be guarded: narrows R.
std::optional<Guess> narrowToMember(const Object &O, const Access &A,
                                    Reference &R, const PlanContext &Context);

/// Turns the route of a narrowed reference into that of the access itself.
/// Fails if a guard cannot test it.
bool addGuard(const Plan &P, RoutedAccess &A, Guess Made);

} // namespace sluice::splitting

#endif
