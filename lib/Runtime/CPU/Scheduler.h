// Runs a batch on the CPU: through the region's pipeline where that matches,
// else by skewed tiles, else launch by launch.

#ifndef SLUICE_LIB_RUNTIME_CPU_SCHEDULER_H
#define SLUICE_LIB_RUNTIME_CPU_SCHEDULER_H

#include "Shape.h"

namespace sluice::rt {

/// Nothing here throws: without memory for a plan, jobs run one by one.
class CpuScheduler {
public:
  /// How many steps to gather, given the first.
  static uint32_t depthFor(const sluice_batch &Step);

  void run(const sluice_batch &Batch, const Shape *const *Shapes);

private:
  void runTiled(const sluice_batch &Batch, const Shape *const *Shapes);
};

} // namespace sluice::rt

#endif
