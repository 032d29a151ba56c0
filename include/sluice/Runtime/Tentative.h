// What compiled code and the runtime agree on for launches that the program may
// never reach. It extends ABI.h, under the same rules.

#ifndef SLUICE_RUNTIME_TENTATIVE_H
#define SLUICE_RUNTIME_TENTATIVE_H

#include "sluice/Runtime/ABI.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
  /// A flag of a kernel. Whatever its arrays hold, Run reaches the same cells,
  /// does not trap on an integer, and leaves errno alone.
  SLUICE_KERNEL_TAKES_ANY_DATA = 1 << 16,
};

enum {
  /// A flag of a back end that has no Touch. Any job of a batch may have
  /// accumulators, whose results do not depend on the batch. So the runtime may
  /// give it as many steps as Depth says, and take some of them back.
  SLUICE_BACKEND_RUNS_AHEAD = 1 << 16,
};

/// Hints from a time loop that data may end. The first follows sluice_step: no
/// more steps come after the one that starts. The second has the operands of a
/// comparison that ends the loop when its result changes.
SLUICE_API void sluice_steps_at_most(uint64_t NumSteps);
SLUICE_API void sluice_step_test(double Value, double Limit);

#ifdef __cplusplus
}
#endif

#endif
