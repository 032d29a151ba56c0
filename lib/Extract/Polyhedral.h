// The polyhedral model of a kernel. Polly reads a canonical copy of its loops,
// with one statement for each window, and gives their domains and subscripts;
// isl gives the dependences, live-in and live-out.

#ifndef SLUICE_EXTRACT_POLYHEDRAL_H
#define SLUICE_EXTRACT_POLYHEDRAL_H

#include "Affine.h"

namespace sluice {

struct Dependences {
  /// Why iterations must keep their order, and an access that is to blame.
  std::optional<Reason> Why;
  stream::NodeId Culprit = stream::NoNode;
  unsigned SafeWidth = stream::UnboundedWidth;
  /// The sets as text, if asked for.
  std::string Sets;
};

/// Looks only at taps. NameOf names the atoms in the bounds.
Dependences analyseDependences(const stream::Kernel &K,
                               const AffineModel &Model, llvm::Module &M,
                               ScratchAnalyses &Analyses,
                               llvm::function_ref<std::string(Atom)> NameOf,
                               bool DescribeSets);

} // namespace sluice

#endif
