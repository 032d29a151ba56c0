// The host waits for the result of a reduction, which would end the cascade in
// every step. But most such loops repeat their launches exactly. A forecast
// watches for that, runs several steps before the program asks for them, and
// answers its launches with the results that it has kept.
//
// A forecast counts as pending, and ends at any sync or conflicting touch. So
// it writes only cells that the program itself has written since the last sync,
// which can have been neither freed nor handed to another thread.

#ifndef SLUICE_LIB_RUNTIME_FORECAST_H
#define SLUICE_LIB_RUNTIME_FORECAST_H

#include "CPU/TentativeBatch.h"
#include "Devices/TentativeJobs.h"
#include "Horizon.h"
#include "Regions.h"

namespace sluice::rt {

class Forecast {
public:
  explicit Forecast(Connection &Link) : Link(Link) {}

  /// Whether the host must announce its accesses.
  bool isOn() const { return !Seen.empty(); }
  /// Whether memory holds the work of launches that have not come yet.
  bool isAhead() const { return NumReached != NumRun; }
  /// Whether it has been on so briefly that a new start would cost much.
  bool isYoung() const;
  bool conflictsWith(const Footprint &F) const;
  bool conflictsWith(const LaunchGeometry &S) const;

  /// Takes note of a launch that TentativeBatch or TentativeJobs admits.
  /// Returns whether it has run already; its results are then in its arguments.
  /// Otherwise nothing is ahead, and the caller queues it.
  bool answer(RegionState &Region, DeviceId On, const sluice_job &Job,
              const LaunchGeometry &S) noexcept;
  /// Runs the last NumWaiting launches, which end with a reduction, and some
  /// that are likely to follow. If it returns false, it has run none.
  bool runAhead(uint32_t NumWaiting, int64_t *Results) noexcept;
  /// Takes back what the program has not reached.
  void end() {
    if (isOn())
      finish();
  }
  /// The same without a write, for memory that may be gone.
  void abandon() {
    NumRun = NumReached;
    end();
  }
  /// Ends, and frees the copy of the cells.
  void release() {
    end();
    Batch = {};
    OnDevice = {};
  }

private:
  struct Launch {
    const sluice_kernel *Kernel;
    std::vector<int64_t> Args;
    LaunchGeometry Geometry;
    uint64_t Step;
    double TimeInSeconds;

    bool isSame(const sluice_kernel *K, const int64_t *Words) const {
      return K == Kernel && std::equal(Args.begin(), Args.end(), Words);
    }
  };
  /// What a region's earlier forecasts have taught.
  struct Experience {
    /// Reductions to let pass before the next try.
    uint64_t Pause = 0;
    unsigned NumFailures = 0;
    /// The launches of the last one, which the next is likely to have too.
    uint64_t Length = 0;
  };

  /// Whether the depth is the user's or a device's, and not to be weighed.
  bool isForced() const { return Owner->Region->Unroll || Device != Cpu; }
  void copyResults(uint32_t Job, int64_t *Results) const;
  bool mayStart(RegionState &Region, const sluice_job &Job,
                const LaunchGeometry &S);
  void watch(const sluice_job &Job, const LaunchGeometry &S);
  void findCycle();
  bool isBeyondCache() const;
  /// Of a launch of the cycle, which is counted on past its end.
  uint64_t stepOf(size_t Index) const {
    return Seen[Index % Seen.size()].Step + Index / Seen.size() * Period;
  }
  uint32_t depth(uint32_t NumWaiting) const;
  bool runBatch(uint32_t NumWaiting);
  void count(const sluice_job &Job) const;
  void finish() noexcept;

  Connection &Link;
  DeviceId Device = Cpu;
  RegionState *Owner = nullptr;
  std::unordered_map<uint64_t, Experience> ByRegion;
  Experience *Past = nullptr;

  /// The launches so far; or, once Period is not 0, one cycle of them, which
  /// takes that many steps. Next is then the one that is due.
  std::vector<Launch> Seen;
  uint32_t Period = 0, Next = 0;
  uint64_t NumLaunches = 0;
  Horizon End;

  TentativeBatch Batch;
  TentativeJobs OnDevice;
  uint32_t NumRun = 0, NumReached = 0;
  /// For a cycle without a forecast, and for the last batch.
  double CycleInSeconds = 0, BatchInSeconds = 0;
  double GainInSeconds = 0;
  unsigned NumSlowBatches = 0;
};

} // namespace sluice::rt

#endif
