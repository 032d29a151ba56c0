#ifndef SLUICE_EXTRACT_BOUNDTEXT_H
#define SLUICE_EXTRACT_BOUNDTEXT_H

#include "Stub.h"

namespace sluice {

/// A loop's bound in the source's names, such as `n - 1`. A value that the host
/// computes in any other way is `?`.
std::string describeBound(const Polynomial &Bound, const Stub &Host,
                          const PreparedNest &Nest);

} // namespace sluice

#endif
