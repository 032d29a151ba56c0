// The images of target "cpu": what its generated code and its driver agree on.
// Object files hold these tables, so a change needs a new SLUICE_CPU_VERSION
// and a runtime that still reads the old one, or leaves it unused.

#ifndef SLUICE_RUNTIME_CPU_H
#define SLUICE_RUNTIME_CPU_H

#include "sluice/Runtime/ABI.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { SLUICE_CPU_VERSION = 1 };

/// What code needs beyond the instruction set that its file was compiled for.
/// Each level includes the earlier ones.
enum {
  SLUICE_ISA_BASELINE,
  SLUICE_ISA_AVX2,
  /// F, VL, BW and DQ.
  SLUICE_ISA_AVX512,
};

/// The greatest level that this machine supports. The Run of a kernel with
/// several versions reads it; the kernel's image is then a uint32_t for each
/// level, the lanes of that version.
SLUICE_API extern uint32_t sluice_cpu_isa;

/// The distance between the rows of a block. Rows that far apart share no cache
/// set, and do not look alike to the store buffer.
enum { SLUICE_BLOCK_PITCH_IN_BYTES = 267 * 64 };

/// What one time step of a cascade keeps while it moves down a strip.
typedef struct sluice_cascade_step {
  /// The last vectors of each row, from one call to the next.
  char *Carry;
  /// The line buffers: a fixed number of bytes for each vector of the strip.
  /// The rare ones serve only the edges of the grid and the last step.
  char *Lines, *RareLines;
  /// For each call of the region, its arguments.
  const int64_t *const *Args;
} sluice_cascade_step;

/// Advances the vectors [First, End) of a block, in place. Row r of field f is
/// at Block + (f * NumRows + r) * SLUICE_BLOCK_PITCH_IN_BYTES, and starts with
/// cell (Y + r, X). After each step the same place holds the cell that is Lag
/// before it, of the array that then has that field's role. The two rows Ahead
/// are prefetched in passing, and need not be valid memory.
typedef void sluice_cascade_fn(char *Block, const sluice_cascade_step *Steps,
                               int64_t Y, int64_t X, int64_t First, int64_t End,
                               const char *const *Ahead);

/// How a cascade treats an array of the region.
enum {
  /// Only read, and read in place.
  SLUICE_ARRAY_IN_PLACE,
  /// Likewise, and its innermost stride must be its element size.
  SLUICE_ARRAY_DENSE,
  /// Passes through the block. Fields are numbered in the order of the arrays.
  SLUICE_ARRAY_FIELD,
  /// A field that a step overwrites unread, except at the edges of the grid.
  SLUICE_ARRAY_OVERWRITTEN,
};

/// The image of a region is a list of these, the fastest first. Pairs are for
/// the last two dimensions.
typedef struct sluice_cascade {
  uint32_t Version, Isa;
  uint32_t Lanes, NumRows, NumFusedSteps;
  uint32_t CarryInBytes, LinesInBytes, RareLinesInBytes;
  /// After a step, cell c depends on the cells from c - Back to c + Lag.
  uint32_t Back[2], Lag[2];
  /// A step at place p runs iterations, and holds cells, from p - Span to p.
  uint32_t Span[2];
  /// For each array, SLUICE_ARRAY_*.
  const uint8_t *Arrays;
  /// For each call, two masks: the cuts that are past in the interior, and
  /// those that are not.
  const uint64_t *Cuts;
  /// One step, anywhere.
  sluice_cascade_fn *Edge;
  /// One step, all of whose iterations and cells are in the interior.
  sluice_cascade_fn *Interior;
  /// NumFusedSteps such steps, all with the first one's arguments. It leaves
  /// overwritten fields undefined, so the last step cannot be among them.
  sluice_cascade_fn *Fused;
} sluice_cascade;

#ifdef __cplusplus
}
#endif

#endif
