// How a loop uses the variable of a reduction clause, as far as tokens tell.

#ifndef SLUICE_FRONTEND_UPDATES_H
#define SLUICE_FRONTEND_UPDATES_H

#include "OpenMP.h"

namespace sluice {

/// Lists the uses of the variable, if each is a statement such as
/// `sum += ...;` or `sum++;`. In an array they must be those of elements.
bool findUpdates(TokenReader &In, SerialPlan::Reduction Variable,
                 SerialPlan::Loop &Loop, bool IsArray);

/// The first use of the variable outside statements such as `sum += ...;`,
/// `sum++;` and `sum = sum + ...;`. Otherwise the end of the loop.
size_t findOtherUse(TokenReader &In, SerialPlan::Reduction Variable,
                    const SerialPlan::Loop &Loop);

} // namespace sluice

#endif
