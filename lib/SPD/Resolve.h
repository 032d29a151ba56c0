#ifndef SLUICE_LIB_SPD_RESOLVE_H
#define SLUICE_LIB_SPD_RESOLVE_H

#include "sluice/SPD/Syntax.h"

namespace sluice::spd {

/// Binds every reference to its variable and sorts the statements. Reports
/// undefined names, double assignments and cycles.
void resolve(Module &M, Diagnostics &Diags);

} // namespace sluice::spd

#endif
