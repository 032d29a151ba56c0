// A kernel as statements for Polly, and what their dependences make of it.

#ifndef SLUICE_EXTRACT_DEPENDENCES_H
#define SLUICE_EXTRACT_DEPENDENCES_H

#include "Body.h"

namespace sluice {

struct Dependences {
  /// Why iterations must keep their order, and an access that is to blame.
  std::optional<ReasonId> Why;
  stream::NodeId Culprit = stream::NoNode;
  unsigned SafeWidth = stream::UnboundedWidth;
  /// As in stream::Kernel.
  std::vector<stream::Offsets> Distances;
  bool Interleaved = false;
  /// The streams of which the kernel reads only what it has written.
  std::set<unsigned> Overwritten;
  /// Polly's model as text, if asked for.
  std::string Sets;
};

/// Looks only at taps. NameOf, if given, asks for the text and names the atoms
/// in it. The stub gets a guard for whatever the result assumes.
Dependences analyseDependences(const Draft &Body, AffineModel &Model,
                               Stub &Host,
                               llvm::function_ref<std::string(Atom)> NameOf);

/// The least distance between two iterations of one row that lie a multiple of
/// InnerStep apart.
unsigned safeWidthOf(llvm::ArrayRef<stream::Offsets> Distances,
                     int64_t InnerStep = 1);

} // namespace sluice

#endif
