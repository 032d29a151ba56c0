// The loops and windows of a kernel, in a form that Polly is sure to model.

#ifndef SLUICE_EXTRACT_CANONICALNEST_H
#define SLUICE_EXTRACT_CANONICALNEST_H

#include "Affine.h"
#include <map>

namespace sluice {

using WindowKey = std::pair<uint64_t, uint64_t>;

/// for (i = lo; i < hi; i++) ... if (in window w) { mark[i] = 0; mark[j] = 0; }
struct CanonicalNest {
  OwnedFunction Code;
  /// One argument for each product of atoms in a bound or a cut.
  std::vector<Monomial> Parameters;
  /// For each window, a store whose subscript is each counter.
  std::map<WindowKey, llvm::SmallVector<llvm::StoreInst *, stream::NumDims>>
      Marks;
};

WindowKey windowOf(const stream::Kernel &K, const stream::Node &N);

/// Has the windows of the streams that K writes, or of all.
CanonicalNest buildNest(const stream::Kernel &K, const AffineModel &Model,
                        llvm::Module &M, bool AllStreams);

} // namespace sluice

#endif
