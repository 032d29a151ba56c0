// A plan as the HTML page draws it.

#ifndef SLUICE_SPLIT_PLAN_FIGURE_H
#define SLUICE_SPLIT_PLAN_FIGURE_H

#include "Plan/Plan.h"
#include "sluice/Support/Journal.h"

namespace sluice::splitting {

journal::Layout figureOf(const Plan &P, const llvm::Module &M);

} // namespace sluice::splitting

#endif
