// Finds the affine structure of an index list, so that it can join a cascade.
//
// A scatter through a boundary list seems to touch the whole grid. But such a
// list is usually built plane by plane, with as many entries in each. Cut into
// slabs of that many iterations, it is an affine access like any other: slab c
// stays within c * stride + [First, End). A list that goes back and forth
// between two faces is taken apart into one run for each.

#ifndef SLUICE_LIB_RUNTIME_MEMORY_LISTS_H
#define SLUICE_LIB_RUNTIME_MEMORY_LISTS_H

#include "Geometry/Arguments.h"
#include <vector>

namespace sluice::rt {

/// The outermost dimension of a grid.
struct Planes {
  unsigned Dim;
  int64_t StrideInBytes;
};

/// Iterations First + [0, NumSlabs * SlabLength) of a kernel of rank 1.
struct ListRun {
  int64_t First, NumSlabs, SlabLength;
  /// The dimension that counts the slabs.
  unsigned Dim;
  /// For each table: the two ends of its range in the first slab; and how far
  /// that moves with each slab.
  std::vector<int64_t> Ranges, StridesInBytes;
  /// If more than 1, the run is one slab whose iterations lie so far apart. It
  /// is interleaved with the runs beside it, and they must not conflict.
  int64_t Gap = 1;

  int64_t end() const { return First + (NumSlabs * SlabLength - 1) * Gap + 1; }
};

/// Whether findRuns applies.
inline bool isList(const sluice_kernel &K) {
  return K.Rank == 1 && K.NumTables && K.Inspect && !K.NumCuts &&
         !K.NumAccumulators;
}

/// Covers the domain with a few runs, or gives none. WholeRanges are from
/// K.Inspect.
std::vector<ListRun> findRuns(const sluice_kernel &K, const int64_t *Args,
                              const int64_t *WholeRanges, Planes Grid);

} // namespace sluice::rt

#endif
