// One thread's side of the runtime: it decides where each launch runs, holds
// launches back, and runs them before the host could tell.

#ifndef SLUICE_LIB_RUNTIME_SESSION_H
#define SLUICE_LIB_RUNTIME_SESSION_H

#include "CPU/Cone.h"
#include "CPU/Scheduler.h"
#include "Devices/Choice.h"
#include "Devices/Connection.h"
#include "Forecast.h"
#include "MPI/Requests.h"
#include "Match.h"
#include "Memory/HeldBlocks.h"
#include "Memory/Inspections.h"
#include "Memory/ScratchBlocks.h"
#include "Memory/SharedMappings.h"
#include "Parts.h"
#include "Profile.h"
#include "Queue.h"
#include "Race.h"
#include "Settings.h"
#include "SmallNests.h"
#include "Suspension.h"
#include <cstdio>
#include <unordered_map>
#include <utility>

namespace sluice::rt {

/// Frame arguments are stack addresses, for RegionStack. Only begin, launch,
/// endParts and noteFallback throw, and only std::bad_alloc, before they have
/// had an effect.
class Session {
public:
  /// Null until this thread has called get.
  static Session *current() { return Current; }
  static Session &get() { return Current ? *Current : create(); }

  void begin(sluice_region &Region, uintptr_t Frame);
  void end(const sluice_region &Region);
  /// Leaves every region: the thread or the process is ending.
  void finish();
  /// Runs what waits, and deletes this thread's session if it has one.
  static void destroy();
  /// In the child of a fork.
  void resetAfterFork();
  /// Comes at each step, also with nothing pending if the program calls MPI or
  /// has code for a GPU.
  static void countStep() { ++StepsInRegion; }
  void step() {
    ++Step;
    CurrentLine = nullptr;
    if (!Waiting.empty())
      endStep();
  }

  /// Whether the nest has run or will.
  bool launch(sluice_kernel &K, int64_t *Args, uint32_t Flags, uintptr_t Frame);
  HeldParts &heldParts() { return Held; }
  /// Whether all the held parts have run or will. Otherwise none has.
  bool endParts(uintptr_t Frame);
  void noteFallback(sluice_region &Alone, const char *Reason, uintptr_t Frame);
  void touch(const Footprint &F);
  /// Stands for touch if that would have nothing to run or to note, and returns
  /// whether so. It calls no library and raises no floating-point exception.
  bool tryIdleTouch(const Footprint &F);
  /// For accesses of a loop, which count as a few touches.
  void touchInLoop(const std::vector<Footprint> &Accesses);
  /// For accesses by MPI, which do not count.
  void touchForMessage(const Footprint *Accesses, size_t Count,
                       Cone::Extent Wanted);
  /// A call of MPI takes longer than the touches round it. So a loop that polls
  /// a request may go on for ever with launches waiting. From now on we listen
  /// between batches too, to keep what we know of requests and shared memory.
  void noteMessage() {
    Listens = true;
    TouchesSinceLaunch -= std::min(TouchesSinceLaunch, TouchesInCall);
  }
  /// Before a request completes, whose buffer MPI may have written since.
  void awaitRequest(intptr_t Request);
  /// Within a region, a device may keep copies for the launches to come.
  void sync() { sync(/*Lends=*/!Regions.empty()); }
  /// The next sync is one that a GPU would not need.
  void expectSync() { ExpectsSync = true; }

  /// Sets this session aside, or returns false. Suspension.cpp has these.
  bool suspend(bool IsDeclaredHarmless);
  void resume();
  /// Before unknown code. Runs what waits, and takes all data off the device
  /// but hidden arrays. Returns false, with no effect, if it has none of those.
  bool keepOnlyHidden();
  /// Runs the launches that this thread has set aside, where that is safe.
  static void runSuspended();
  static void resetSuspendedAfterFork();

  /// Whether memory with these flags of a launch may join what is pending. A
  /// device may have an outdated copy of what unknown code can reach.
  bool admits(uint32_t Flags) const {
    return Flags & SLUICE_LAUNCH_HIDDEN || !Reach.HasMetUnknownCode;
  }
  void noteReach(uint32_t Flags) {
    Reach.IsExposed |= !(Flags & SLUICE_LAUNCH_HIDDEN);
    Reach.HasLocalArrays |= (Flags & SLUICE_LAUNCH_LOCAL_ARRAYS) != 0;
  }

  /// Whether unknown code could see what is pending, or end its memory.
  bool isWithinReach() const { return Reach.IsExposed || Reach.HasLocalArrays; }
  bool usesDevice() const {
    return Link.holds() || (hasLaunches() && Target != Cpu);
  }

  HiddenRanges &hiddenRanges() { return Hidden; }
  HeldBlocks &heldBlocks() { return Freed; }
  ScratchBlocks &scratchBlocks() { return Scratch; }
  ActiveRequests &requests() { return Requests; }
  Matcher &matcher() { return Matches; }
  SharedMappings &sharedMappings() { return Shared; }
  /// Of the region whose jobs are running or ran last.
  Record *report() const { return Owner ? Owner->Report : nullptr; }

  /// The errno that kernels have set since the last call, or 0.
  int takeErrno() { return std::exchange(RaisedErrno, 0); }

private:
  struct Launch {
    sluice_kernel &Kernel;
    int64_t *Args;
    RegionState &Region;
    /// Whether the caller announces its later accesses.
    bool Deferred;
    DeviceId Device = Cpu;
    LaunchGeometry *Geometry = nullptr;
    Refinement Known = {};
    uint32_t JobFlags = 0;
    /// Whether it is so small that it gains nothing by waiting for others.
    bool AtOnce = false;
    /// The runs of a list, if it is to be queued as those.
    const std::vector<ListRun> *Runs = nullptr;
  };

  /// Of everything since the last moment with nothing pending.
  struct PendingReach {
    bool IsExposed = false, HasLocalArrays = false, HasMetUnknownCode = false;
  };

  static Session &create();
  static void deleteSpare();
  /// Becomes current. The regions that the thread is in stay the same.
  void takeOverThread();
  void syncInOldMode();
  void unlist();
  /// Whether some wait, or are expected to come again.
  bool hasLaunches() const { return !Waiting.empty() || Expected.isOn(); }
  bool hasPending() const {
    return hasLaunches() || Link.holds() || !Ranges.empty() || Listens;
  }
  void sync(bool Lends);
  void becomeIdle();

  bool launchNest(Launch &L);
  bool launchStatement(Launch &L);
  DeviceId chooseDevice(const Launch &L);
  /// Whether the user has left it to us where the region's nests run.
  bool mayChoose(const RegionState &Region) const {
    return !Options.Device && Options.Mode != Offload::Mandatory &&
           !isTuned(*Region.Region);
  }
  bool isTooSmall(Launch &L);
  /// Whether a race gives the nest to its original. If so, it has been counted.
  bool losesRace(RegionState &Region, const sluice_kernel &K, double Work,
                 bool HasFixedTree);
  bool prefersOriginal(const Launch &L);
  bool triesTraps(const Launch &L);
  static bool losesSignOfZero(const sluice_kernel &K, const int64_t *Args);
  static void countTooSmall(RegionState &Region);
  const char *refusalOf(Launch &L);
  void copyInputs(Launch &L);
  void runAtOnce(const Launch &L);
  bool mayForecast(const Launch &L) const;
  /// Gives a launch whose guards hold to its device, or else to the CPU.
  bool place(Launch &L);
  bool enqueue(const Launch &L);
  /// For a launch that has to run although memory has run out.
  void runWithoutQueue(const sluice_kernel &K, int64_t *Args);
  void fallBack(RegionState &Region, const char *Reason);
  void leaveDevice(RegionState &Region, DeviceId Id, const char *Reason);
  void makeCurrent(const Footprint *Accesses, size_t Count,
                   Cone::Extent Wanted);
  void makeCurrent(const Footprint &F) { makeCurrent(&F, 1, Cone::Cells); }
  /// Runs only what the accesses conflict with, if that is worth it.
  bool runAhead(const Footprint *Accesses, size_t Count, Cone::Extent Wanted);
  void countTouches(uint32_t Count);
  /// Returns false if there are too many.
  bool noteWrites(const Footprint *Accesses, size_t Count) noexcept;
  /// Runs the queue between the host's touches and its accesses.
  void flushForHost();

  // LaunchLists.cpp
  void findGeometry(Launch &L, bool FollowsParts = false);
  bool pushRuns(const Launch &L);
  bool mayQueueLoop(const Launch &L);

  // LaunchParts.cpp
  bool holdPart(sluice_kernel &K, int64_t *Args, uint32_t Flags,
                uintptr_t Frame);
  bool prefersOriginalToParts(RegionState &Region);
  bool admitParts(RegionState &Region);
  void launchPart(const HeldParts::Part &P, uintptr_t Frame) noexcept;

  // Trials.cpp
  /// Whether the choice of a GPU rests on the time that the CPU takes.
  bool isTimed(const RegionState &Region, const sluice_kernel &K) const {
    return !Options.Device && !Region.Failed && Region.Chosen == Cpu &&
           DeviceChooser::hasChoice(K);
  }
  bool isTimed(const sluice_kernel &First) const {
    return isTimed(*Owner, First);
  }
  /// Whether the batch should end with this step, for the choice of a GPU.
  bool isTimingDue();
  void runTimed(uint32_t First, uint32_t End);
  /// Runs the first rows of a launch on the CPU, takes them out of it, and
  /// returns how long the others would take. If it throws, none has run.
  double runSlice(Launch &Rest, unsigned Dim, int64_t Rows);
  /// Returns false, with nothing of the launch run, if it needs no trial.
  bool launchAfterTrial(Launch &L);

  /// Clears sluice_pending, unless a device holds data: a host loop is far
  /// faster then.
  void giveWay();
  void endStep();
  bool isBatchDue();
  /// The same once faces have run ahead, and otherwise none
  /// (MPI/Exchanges.cpp).
  std::optional<bool> paceWithRanks();
  sluice_batch waitingBatch() { return waitingBatch(0, Waiting.size()); }
  sluice_batch waitingBatch(uint32_t First, uint32_t End);
  /// Runs the queue, and returns whether its last job ran. That job's
  /// accumulators go to Results.
  bool flush(int64_t *Results = nullptr);
  /// The same, where the line that the program has reached is not the cause.
  void flushAnyway() {
    const char *Reached = std::exchange(CurrentLine, nullptr);
    flush();
    CurrentLine = Reached;
  }
  /// The program has come to the nest at this location.
  static void reach(const char *Nest) {
    CurrentLine = Nest;
    endOriginal();
  }
  /// Runs the queue round by round, if it can (Rounds.cpp).
  bool flushByRounds();
  uint32_t flushToDevice(const sluice_batch &Batch);
  void runOnCpu(uint32_t First, uint32_t End);
  void flushToCpu(uint32_t First, uint32_t End);
  void collectErrno();
  void updatePending() {
    // Only while something is pending do we hear of the host's calls.
    if (!sluice_pending)
      Shared.forget();
    if (hasPending())
      sluice_pending = 1;
    else
      becomeIdle();
  }

  [[gnu::tls_model(
      "initial-exec")]] static inline thread_local Session *Current = nullptr;
  [[gnu::tls_model(
      "initial-exec")]] static inline thread_local uint64_t StepsInRegion = 0;
  static constexpr uint32_t TouchesInCall = 16;

  const Settings Options = settings();
  RegionStack Regions;
  GeometryCache Geometries;
  Inspections Ranges;
  Connection Link;
  DeviceChooser Chooser;
  SmallNests Small;
  /// By the region's Id.
  std::unordered_map<uint64_t, Race> Races;
  CpuScheduler Scheduler;
  Cone Ahead;
  Forecast Expected{Link};
  Matcher Matches;
  HeldParts Held;
  SharedMappings Shared;
  HeldBlocks Freed;
  ScratchBlocks Scratch;
  ActiveRequests Requests;
  PendingReach Reach;
  HiddenRanges Hidden;
  Suspension Aside;
  /// For each nest, at how many hidden traps it next runs as written.
  std::unordered_map<const sluice_kernel *, uint64_t> NextTrial;

  /// The jobs of one region for one device, and how many steps to gather; on
  /// the CPU, 0 until the first step is complete.
  Queue Waiting;
  RegionState *Owner = nullptr;
  DeviceId Target = Cpu;
  uint32_t Depth = 0;
  /// The operations at which the queue runs, whatever its steps.
  double MostWork = 0;
  /// What the host has announced that it writes, since the last of the jobs for
  /// a device. Those may yet take it along with their own data.
  std::vector<Footprint> HostWrites;
  /// Whether faces have run ahead in this region, and the depth that suits
  /// them.
  bool RunsFaces = false;
  uint32_t DepthWithFaces = 0;

  uint64_t Step = 0, NumEntries = 0;
  uint32_t TouchesSinceLaunch = 0, StatementsSinceLaunch = 0;
  double WorkOfLastNest = 0;
  bool ExpectsSync = false, IsSyncing = false;
  bool Listens = false;
  int RaisedErrno = 0;
};

/// Counts a call as a touch, so that a loop of them soon has nothing pending.
inline void countCall() {
  sluice_touch(static_cast<const void *>(&stdout), sizeof(void *), false);
}

} // namespace sluice::rt

#endif
