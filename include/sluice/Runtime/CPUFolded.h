// The image "cpu-folded" of a kernel: code that runs on private copies of its
// arrays, whose rows are folded. It extends ABI.h, under the same rules.
//
// A row is cut into one segment for each lane, and vector v holds cell v of
// every segment. So a tap along the row is an aligned load of another vector.
// A few vectors before and after the row repeat the cells that lie there:
//
//   vector    -1 |  0  1  2  3 |  4
//   lane 0     . |  0  1  2  3 |  4
//   lane 1     3 |  4  5  6  7 |  .

#ifndef SLUICE_RUNTIME_CPUFOLDED_H
#define SLUICE_RUNTIME_CPUFOLDED_H

#include "sluice/Runtime/ABI.h"

#define SLUICE_FOLDED_IMAGE "cpu-folded"

/// A slice is a plane at rank 3, and a row otherwise.
typedef struct sluice_folded_rows {
  /// The address of each slice, by the counter of its dimension.
  const int64_t *Slices;
  /// From there to vector 0 of row 0.
  int64_t OffsetInBytes;
} sluice_folded_rows;

typedef struct sluice_window {
  /// Lane l of vector v is column FirstColumn + l * NumVectors + v. A row has
  /// fewer than 2^30 columns.
  int64_t FirstColumn, NumVectors;
  /// From a row to the next in a plane.
  int64_t PitchInVectors;
  /// How many vectors Run renews on each side of those that it has stored; at
  /// most NumVectors.
  int64_t Halo;
  /// If not 0, RunMiddle has run all but so many vectors at each end of a row.
  int64_t OnlyEnds;
  /// For each stream.
  const sluice_folded_rows *Rows;
  /// Addresses of rows that Run prefetches in passing. It advances Ahead as far
  /// as LastAhead.
  const int64_t *Ahead, *LastAhead;
  /// Each stands for the length of a row, shifted right by so much.
  int64_t AheadShift;
} sluice_window;

typedef struct sluice_folded_stream {
  /// If not, Run reads the stream where it lies, or not at all.
  int32_t IsFolded, IsStored;
  /// The bounds of the taps. Run reads them in all lanes and under any mask.
  int32_t Least[SLUICE_DIMS], Most[SLUICE_DIMS];
  /// The tap of its one store.
  int32_t Stored[SLUICE_DIMS];
} sluice_folded_stream;

enum { SLUICE_FOLDED_PIECE_IN_BYTES = 16, SLUICE_FOLDED_ROWS = 4 };

/// Moves the vectors of a row. Cell v of lane l's segment is element v at
/// Segments[l]. A segment is no shorter than a piece.
typedef void sluice_fold_fn(char *Row, char *const *Segments,
                            int64_t NumVectors);

/// The image is a list of these, the fastest first. The kernel is not ordered,
/// and has no accumulators.
typedef struct sluice_folded {
  /// SLUICE_ISA_*
  uint32_t Isa, Lanes;
  /// So many rows run together. It divides SLUICE_FOLDED_ROWS.
  uint32_t NumRows;
  /// Whether Run takes only the interior. That is a window as in sluice_access.
  uint32_t IsOnlyInterior;
  uint64_t CutsPassed, CutsAhead;
  const sluice_folded_stream *Streams;
  /// As the kernel's own, when rounding to nearest. The box lies within the
  /// window's columns. Cells that it does not store may be written unchanged.
  void (*Run)(const int64_t *Args, const sluice_box *Box,
              sluice_window *Window);
  /// At rank 2: runs an even number of vectors in which all lanes are in the
  /// interior, in a multiple of NumRows rows. It renews no halo.
  void (*RunMiddle)(const int64_t *Args, sluice_window *Window, int64_t Top,
                    int64_t Bottom, int64_t First, int64_t End);
  /// Into a row and out of it, by the logarithm of the element size. Null for a
  /// size that no folded stream has.
  sluice_fold_fn *Fold[4], *Unfold[4];
} sluice_folded;

#endif
