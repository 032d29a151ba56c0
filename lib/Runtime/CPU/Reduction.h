// A job with accumulators, as skewed tiles can run it.
//
// Tiles keep it in source order, as they do a recurrence. If partial results
// can be combined exactly, each row or plane has its own, and only the order
// within it counts. Threads can then share the job.

#ifndef SLUICE_LIB_RUNTIME_CPU_REDUCTION_H
#define SLUICE_LIB_RUNTIME_CPU_REDUCTION_H

#include "Memory/LaunchGeometry.h"

namespace sluice::rt {

class Reduction {
public:
  /// Whether a launch has the same bits in tiles.
  static bool admits(const sluice_kernel &K) {
    return K.Run && !(K.Flags & SLUICE_KERNEL_FIXED_TREE);
  }
  /// Keeps tiles from changing the order that any accumulators need.
  static void order(const sluice_kernel &K, LaunchGeometry &S);

  /// S has been through order.
  Reduction(const sluice_job &Job, const LaunchGeometry &S);
  /// Takes that job's place, without accumulators, while this object stays put.
  sluice_job job();
  /// Forgets what has run.
  void restart();
  /// Results may be the job's own accumulators.
  void copyResults(int64_t *Results) const;

private:
  /// Those of job(), which start with the domain as any do.
  struct Arguments {
    Box Domain;
    Reduction *Self;
  };

  const int64_t *firstValues() const;
  void run(const Box &Iterations);

  sluice_job Original;
  Arguments Args = {};
  sluice_kernel Kernel = {};
  /// Whether each slice along the outer dimension has partial results.
  bool IsSliced;
  std::vector<int64_t> Sums;
};

} // namespace sluice::rt

#endif
