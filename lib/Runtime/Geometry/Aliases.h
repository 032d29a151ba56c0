// Fused code computes each buffer as an array of its own. That is right only
// while the real addresses keep the buffers apart wherever one is written.
// Cells that span more than any memory are taken to meet everything.

#ifndef SLUICE_LIB_RUNTIME_GEOMETRY_ALIASES_H
#define SLUICE_LIB_RUNTIME_GEOMETRY_ALIASES_H

#include "Geometry/Overlap.h"
#include <vector>

namespace sluice::rt {

/// Adds those of the job's tables that are new.
void addTables(std::vector<Footprint> &Tables, const sluice_job &Job);

/// Whether the order of F and the buffer's accesses matters.
bool conflict(const sluice_buffer &B, const Footprint &F);
bool conflict(const std::vector<Footprint> &Tables, const Footprint &F);

bool writesInto(const sluice_buffer &A, const sluice_buffer &B);

/// Whether two cells of Reached may share a byte.
bool overlapsItself(const sluice_buffer &B);
/// The same, where one of them is written. That is enough for code that holds
/// each cell apart.
bool writesOntoItself(const sluice_buffer &B);

/// Sets Aliased in each buffer that is no array of its own, and returns whether
/// any has it.
template <typename Buffer>
bool markAliases(std::vector<Buffer> &Buffers,
                 const std::vector<Footprint> &Tables,
                 bool (*Overlaps)(const sluice_buffer &) = overlapsItself) {
  for (sluice_buffer &A : Buffers) {
    for (const Footprint &Table : Tables)
      A.Aliased |= conflict(A, Table);
    if (isEmpty(A.Written))
      continue;
    A.Aliased |= Overlaps(A);
    for (sluice_buffer &B : Buffers)
      if (&A != &B && writesInto(A, B))
        A.Aliased = B.Aliased = 1;
  }
  return std::any_of(Buffers.begin(), Buffers.end(),
                     [](const sluice_buffer &B) { return B.Aliased; });
}

} // namespace sluice::rt

#endif
