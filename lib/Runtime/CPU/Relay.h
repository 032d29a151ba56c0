// Threads share the sweeps of a recurrence, such as Gauss-Seidel. Each keeps to
// a band of rows, and runs a few sweeps there once the band above is through
// with them:
//
//   phase      0   1   2   3
//   band 0     A   B   C          A, B, C: groups of sweeps
//   band 1         A   B   C
//
// Bands are cut in skewed positions, as tiles are. So nothing depends on a
// later band or a later group, and the tasks of a phase are independent.

#ifndef SLUICE_LIB_RUNTIME_CPU_RELAY_H
#define SLUICE_LIB_RUNTIME_CPU_RELAY_H

#include "CPU/Plan.h"
#include "CPU/Tiling.h"

namespace sluice::rt {

/// Changes T to a relay, if that beats so many staggered threads. Work is that
/// of the whole stretch.
bool tryRelay(Tiling &T, const Stretch &C, double Work, unsigned NumStaggered,
              const sluice_region &Region, const Caches &Sizes,
              unsigned NumThreads);

/// The phases that run Whole as T's relay. Some tasks are empty.
std::vector<std::vector<Task>> relay(const Task &Whole, const Tiling &T);

} // namespace sluice::rt

#endif
