// What compiled code and the runtime agree on for launches that the program may
// never reach. It extends ABI.h, under the same rules.

#ifndef SLUICE_RUNTIME_TENTATIVE_H
#define SLUICE_RUNTIME_TENTATIVE_H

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

#endif
