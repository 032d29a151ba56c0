// The image "cpu-lean" of a kernel: code that leaves out the stores of its
// intermediate results. It extends ABI.h, under the same rules.

#ifndef SLUICE_RUNTIME_CPULEAN_H
#define SLUICE_RUNTIME_CPULEAN_H

#include "sluice/Runtime/ABI.h"

/// The kernel has no accumulators and no tables, and is not ordered.
typedef struct sluice_lean {
  /// A bit for each stream that Run leaves alone. The kernel only writes them.
  uint64_t Intermediates;
  /// Otherwise as the kernel's own, when rounding to nearest.
  void (*Run)(const int64_t *Args, const sluice_box *Box,
              int64_t *Accumulators);
} sluice_lean;

#endif
