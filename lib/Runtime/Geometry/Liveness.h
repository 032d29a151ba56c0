// Which cells are overwritten before they are read, by the real addresses of
// queued launches. The schedule answers that for the arrays of one pipeline.

#ifndef SLUICE_LIB_RUNTIME_GEOMETRY_LIVENESS_H
#define SLUICE_LIB_RUNTIME_GEOMETRY_LIVENESS_H

#include "Geometry/Overlap.h"
#include <vector>

namespace sluice::rt {

/// Flags are those of an access.
inline bool isSureStore(uint32_t Flags) {
  return Flags & SLUICE_ACCESS_WRITES && !(Flags & SLUICE_ACCESS_CONDITIONAL);
}

/// Whether the jobs from Next on overwrite Cells before they read any of them.
bool isDead(const Footprint &Cells, const sluice_batch &Batch, uint32_t Next);

/// Takes the accesses to one array in their order, and finds the largest box
/// whose old cells nothing needs.
class DeadOnEntry {
public:
  void add(const Box &Cells, uint32_t Flags);
  const Box &cells() const { return Largest; }

private:
  std::vector<Box> Read;
  Box Largest = {};
};

} // namespace sluice::rt

#endif
