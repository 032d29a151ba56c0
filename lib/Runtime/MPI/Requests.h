// The buffers of requests. MPI has no way to ask for them.

#ifndef SLUICE_LIB_RUNTIME_MPI_REQUESTS_H
#define SLUICE_LIB_RUNTIME_MPI_REQUESTS_H

#include "Geometry/Overlap.h"
#include <vector>

namespace sluice::rt {

/// What the requests write that a thread has started. A handle is used again
/// once its request is done. So the owner reports every start, and clears this
/// when it stops seeing them all.
class ActiveRequests {
public:
  void add(intptr_t Request, const std::vector<Footprint> &Buffers);
  /// Null if the request is not known.
  const std::vector<Footprint> *find(intptr_t Request) const;
  void clear() { Entries.clear(); }

private:
  std::vector<std::pair<intptr_t, std::vector<Footprint>>> Entries;
};

/// The process knows a persistent request by the variable that holds it.
void rememberPersistent(intptr_t Variable, intptr_t Request,
                        const std::vector<Footprint> &Buffers);
std::optional<std::vector<Footprint>> findPersistent(intptr_t Variable,
                                                     intptr_t Request);
/// Of the variables that start within these bytes.
void forgetPersistent(intptr_t Address, uint64_t SizeInBytes);

} // namespace sluice::rt

#endif
