// What the runtime keeps about a region, and which ones a thread is in.

#ifndef SLUICE_LIB_RUNTIME_REGIONS_H
#define SLUICE_LIB_RUNTIME_REGIONS_H

#include "CPU/OpenMP.h"
#include "Report.h"
#include <atomic>
#include <dlfcn.h>
#include <vector>

namespace sluice::rt {

/// Shared by all threads.
struct RegionState {
  const sluice_region *Region;
  uint64_t Id;
  /// Null without a report or a trace.
  Record *Report;
  /// A device has failed here, so the region stays on the CPU.
  std::atomic<bool> Failed{false};
  /// The automatic choice, and the most work and iterations of the launches
  /// that led to it.
  std::atomic<DeviceId> Chosen{Cpu};
  std::atomic<double> ChosenForWork{0}, ChosenForVolume{0};
  /// What a GPU would have saved so far.
  std::atomic<double> RegretInSeconds{0};
  /// Where its library lay; all zero if it is in the program itself.
  dl_find_object Library = {};
  OpenMPUser Code = {};
  /// Keeps it reachable for leak checkers after its library is unloaded.
  RegionState *Previous = nullptr;
  /// Only its Region and Id are used.
  const RegionState *Alternative = nullptr;
};

/// Of a region and its alternatives, the one that predicts these jobs.
const RegionState &predictionFor(const RegionState &State,
                                 const sluice_job *Jobs, uint32_t NumJobs);

/// Whether the region's library is still loaded.
bool isLoaded(const RegionState &State);

RegionState &makeState(sluice_region &Region);

inline RegionState &stateOf(sluice_region &Region) {
  void *State = __atomic_load_n(&Region.State, __ATOMIC_ACQUIRE);
  return State ? *static_cast<RegionState *>(State) : makeState(Region);
}

/// An exception or a longjmp leaves a region without saying so. Each entry
/// therefore has the address of its stack frame, and is dropped once the thread
/// is seen above that, or once its library is gone.
class RegionStack {
public:
  void enter(sluice_region &Region, uintptr_t Frame);
  /// Also leaves the regions inside it.
  void leave(const sluice_region &Region);
  bool empty() const { return Entries.empty(); }
  void leaveAll() { leaveFrom(0); }
  /// The time so far belongs to the parent of this process.
  void restartClocks();

  /// Null outside any region.
  RegionState *innermost(uintptr_t Frame) {
    while (!Entries.empty() &&
           (Entries.back().Frame < Frame || !isLoaded(*Entries.back().State)))
      leaveFrom(Entries.size() - 1);
    return Entries.empty() ? nullptr : Entries.back().State;
  }

  /// Of those that the last call of innermost found; else null.
  RegionState *outermost() const {
    return Entries.empty() ? nullptr : Entries.front().State;
  }

private:
  struct Entry {
    RegionState *State;
    uintptr_t Frame;
    double StartInSeconds;
  };

  void leaveFrom(size_t Index);

  std::vector<Entry> Entries;
};

} // namespace sluice::rt

#endif
