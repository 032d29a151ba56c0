// Runs a batch on the CPU: through the region's pipeline where that matches,
// else by skewed tiles, else launch by launch.

#ifndef SLUICE_LIB_RUNTIME_CPU_SCHEDULER_H
#define SLUICE_LIB_RUNTIME_CPU_SCHEDULER_H

#include "CPU/Plan.h"
#include <list>
#include <optional>

namespace sluice::rt {

/// Nothing here throws: without memory for a plan, jobs run one by one.
class CpuScheduler {
public:
  /// How many steps to gather, given the first.
  static uint32_t depthFor(const sluice_batch &Step);

  /// For each job, its geometry and the iterations that have run already.
  void run(const sluice_batch &Batch, const LaunchGeometry *const *Geometries,
           const Progress *Done);

private:
  struct KnownPlan {
    std::vector<uint64_t> Key;
    std::optional<Plan> Value;
    /// Whether planning waits until the key comes again.
    bool IsPutOff = false;
  };

  void runTiled(const sluice_batch &Batch,
                const LaunchGeometry *const *Geometries, const Progress *Done);
  void runJobs(const sluice_batch &Batch,
               const LaunchGeometry *const *Geometries, const Progress *Done);
  /// Runs a batch whose last job has accumulators, all in tiles. If it returns
  /// false or throws, nothing has run.
  bool runWithReduction(sluice_batch Batch,
                        const LaunchGeometry *const *Geometries,
                        const Progress *Done);
  const Plan *planFor(const sluice_batch &Batch,
                      const LaunchGeometry *const *Geometries,
                      unsigned NumThreads);

  /// The one used last comes first.
  std::list<KnownPlan> Plans;
  std::vector<uint64_t> Key;
};

} // namespace sluice::rt

#endif
