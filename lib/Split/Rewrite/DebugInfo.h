// Keeps a split variable printable in a debugger.

#ifndef SLUICE_SPLIT_REWRITE_DEBUGINFO_H
#define SLUICE_SPLIT_REWRITE_DEBUGINFO_H

#include "Rewrite/Blocks.h"

namespace sluice::splitting {

/// Describes each variable as fragments of the new storages. Pointers into the
/// object become "optimised out", as does a variable with too many fragments.
void moveDebugInfo(const Plan &P, const Blocks &Memory);

} // namespace sluice::splitting

#endif
