// Moves cells between a row of the program's and its folded copy
// (sluice/Runtime/CPUFolded.h).

#ifndef SLUICE_LIB_RUNTIME_CPU_FOLDEDROW_H
#define SLUICE_LIB_RUNTIME_CPU_FOLDEDROW_H

#include "CPU/RowCopies.h"
#include "sluice/Runtime/CPUFolded.h"

namespace sluice::rt {

/// What all rows of one array have in common, in one strip.
struct RowLayout {
  int64_t Lanes, NumVectors, Halo, SizeInBytes;
  /// From a cell of the program's to the next.
  int64_t Stride;
  sluice_fold_fn *Fold, *Unfold;
  /// If not 0, a second copy lies this far on. It has the cells as the program
  /// has them, and only those that differ from it go back.
  int64_t ToOriginals;
  /// Room for a row that is not folded.
  char *Spare;
};

/// Columns are counted from the first of the folded row.
struct FoldedRow {
  const RowLayout &How;
  /// Column 0 of each. The program's need not be valid.
  char *Vectors;
  int64_t Address;

  /// Leaves the other columns undefined.
  void fill(Range Columns) const;
  /// Slower, and keeps the other columns.
  void update(Range Columns) const;
  void writeBack(Range Columns) const;
};

} // namespace sluice::rt

#endif
