// A cascade copies whole boxes of cells, and so more than the program reads.
// Memory between two accesses need not be valid: rows may be objects of their
// own, and two objects that lie near may have been taken for one array.

#ifndef SLUICE_LIB_RUNTIME_CPU_READABLEROWS_H
#define SLUICE_LIB_RUNTIME_CPU_READABLEROWS_H

#include "Geometry/Overlap.h"

namespace sluice::rt {

/// What the program's accesses show of the memory of one array.
struct AccessBounds {
  /// Addresses, of all accesses.
  int64_t First = INT64_MAX, End = INT64_MIN;
  /// The cells of the greatest access that always happens.
  Box Sure = {};

  void add(const Footprint &F) {
    First = std::min(First, F.First);
    End = std::max(End, F.End);
  }
  void addSure(const Box &Cells) {
    if (volumeOf(Cells) > volumeOf(Sure))
      Sure = Cells;
  }
  /// Whether those of the cells can be read that lie from First to End, which
  /// may leave out corners.
  bool hasReadableRows(const sluice_buffer &Array, const Box &Cells) const;
};

} // namespace sluice::rt

#endif
