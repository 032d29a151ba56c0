// Times what is not computing, for the report.

#ifndef SLUICE_LIB_RUNTIME_BACKENDS_GPU_STOPWATCH_H
#define SLUICE_LIB_RUNTIME_BACKENDS_GPU_STOPWATCH_H

#include "Device.h"
#include <chrono>
#include <utility>

namespace sluice::gpu {

/// This thread's seconds that are not in the report yet: for starting the
/// driver, loading code, and allocating and freeing memory; and for large
/// transfers.
inline thread_local double SetupSeconds, TransferSeconds;

/// The runtime knows whose report it is only while it runs or syncs a region.
inline void reportSeconds() {
  services().Count("setup_seconds", std::exchange(SetupSeconds, 0),
                   SLUICE_COUNT_SUM);
  services().Count("transfer_seconds", std::exchange(TransferSeconds, 0),
                   SLUICE_COUNT_SUM);
}

/// Adds its lifetime to a total, unless another is running.
class Stopwatch {
public:
  explicit Stopwatch(double &Total) : Total(Total) { ++NumRunning; }
  Stopwatch(const Stopwatch &) = delete;
  ~Stopwatch() {
    if (!--NumRunning)
      Total += std::chrono::duration<double>(Clock::now() - Start).count();
  }

private:
  using Clock = std::chrono::steady_clock;
  static inline thread_local unsigned NumRunning;
  double &Total;
  Clock::time_point Start = Clock::now();
};

} // namespace sluice::gpu

#endif
