// The image that lets threads share a kernel's sums in source order. It extends
// ABI.h, under the same rules.

#ifndef SLUICE_RUNTIME_SUMS_H
#define SLUICE_RUNTIME_SUMS_H

#include "sluice/Runtime/ABI.h"

/// Its sluice_image::Target. The data is one sluice_sums.
#define SLUICE_SUMS_IMAGE "cpu-sums"

enum { SLUICE_MOST_SHARED_ACCUMULATORS = 16 };

/// What a box of iterations does to a sum. If the sum's bits lie strictly
/// between Least and Most, it adds Step to them, modulo 2^64.
typedef struct sluice_shortcut {
  uint64_t Least, Most, Step;
} sluice_shortcut;

/// Without Shortcuts, this is a kernel's Run. With them it is a trial: each sum
/// starts from a guess, and ends about where it would have. Its shortcut, which
/// has the index of its accumulator, is then either set or left as it is.
typedef void sluice_trial_fn(const int64_t *Args, const sluice_box *Box,
                             int64_t *Accumulators, sluice_shortcut *Shortcuts);

enum {
  /// Terms must see the arrays as they are before the kernel's stores. Without
  /// this flag it must see them after, and no input may be an output too.
  SLUICE_SUMS_BEFORE_STORES = 1,
  /// Terms agrees with Whole only when rounding to nearest.
  SLUICE_SUMS_NEAREST_ONLY = 2,
};

typedef struct sluice_sums {
  uint64_t Flags;
  /// The kernel; and only its sums, which stores nothing.
  sluice_trial_fn *Whole, *Terms;
  /// For each accumulator, the bytes of a sum; or 0 if it needs no order.
  const uint8_t *SizesInBytes;
  /// As in sluice_kernel, for those that need no order. Null if there are none.
  void (*Combine)(int64_t *Earlier, const int64_t *Later);
  const int64_t *Identities;
} sluice_sums;

#endif
