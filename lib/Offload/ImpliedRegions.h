// Finds regions for the nests that directives imply: the outermost loops and
// data directives that reach them, through calls too. No result depends on it.

#ifndef SLUICE_OFFLOAD_IMPLIEDREGIONS_H
#define SLUICE_OFFLOAD_IMPLIEDREGIONS_H

#include "sluice/Extract/Markers.h"

namespace sluice {

/// On the begin call of such a region, while a link may find one round it.
constexpr llvm::StringLiteral ProvisionalAttribute = "sluice-provisional";

struct MarkedProgram {
  /// The nests that will launch, and the regions of `#pragma spd region` and of
  /// data directives.
  llvm::SmallVector<const MarkedCode *> Nests, OwnRegions, DataRegions;
};

using HostTest = llvm::function_ref<bool(const llvm::Function &)>;

/// Returns the regions, in functions that pass MayHold. They have their step
/// calls, but are still to be bracketed. Call it before the nests change.
std::vector<MarkedCode> findImpliedRegions(const MarkedProgram &Program,
                                           HostTest MayHold);

/// The same for the launches of a linked program. Removes the provisional
/// regions that turn out to lie in others.
std::vector<MarkedCode> findImpliedRegionsAtLink(llvm::Module &M,
                                                 HostTest MayHold);

} // namespace sluice

#endif
