// A session's life, and when its queue runs. Launch.cpp fills the queue.

#include "Session.h"
#include "Lifetime.h"
#include <cerrno>

using namespace sluice::rt;

Session &Session::create() {
  int Saved = errno;
  Current = new Session;
  watchThread();
  errno = Saved;
  return *Current;
}

/// The part of this thread's stack that its ended frames lay in. Thread-local
/// data lies above that.
static Footprint ownStack() {
  const char *Lowest = stackOfThread().First;
  auto First = reinterpret_cast<intptr_t>(Lowest);
  auto Here = reinterpret_cast<intptr_t>(__builtin_frame_address(0));
  // The frames between here and the thread's start are smaller than this.
  constexpr intptr_t Above = 1024;
  return footprintOfBytes(First, Lowest ? Here + Above - First : 1,
                          SLUICE_ACCESS_WRITES);
}

void Session::destroy() {
  if (!Current)
    return;
  CurrentLine = nullptr;
  // Launches wait here only if the thread was cancelled in a region. Its local
  // arrays are gone by now, and our own frames lie in their place.
  if (!Current->Waiting.empty() && Current->Waiting.conflictsWith(ownStack()))
    Current->Waiting.clear();
  if (Current->Expected.conflictsWith(ownStack()))
    Current->Expected.abandon();
  Current->sync(/*Lends=*/false);
  Current->finish();
  Current->Link.close();
  deleteSpare();
  delete std::exchange(Current, nullptr);
}

void Session::resetAfterFork() {
  Link.resetAfterFork();
  Regions.restartClocks();
  Races.clear();
}

void Session::begin(sluice_region &Region, uintptr_t Frame) {
  endOriginal();
  Regions.enter(Region, Frame);
  StepsInRegion = DepthWithFaces = 0;
  RunsFaces = false;
  ++Step;
  ++NumEntries;
}

void Session::end(const sluice_region &Region) {
  CurrentLine = nullptr;
  endOriginal();
  // No more of them will come.
  StepsInRegion = 0;
  sync(/*Lends=*/false);
  Expected.release();
  Scratch.freeAll();
  Regions.leave(Region);
}

void Session::finish() { Regions.leaveAll(); }

bool Session::isBatchDue() {
  const bool IsFree = !Owner->Region->Unroll && Target == Cpu;
  if (std::optional<bool> IsDue = IsFree ? paceWithRanks() : std::nullopt)
    return *IsDue;
  if (!Depth && Target != Cpu)
    return false;
  if (!Depth)
    Depth = CpuScheduler::depthFor(waitingBatch());
  // Each further step widens the cones in all the earlier ones.
  constexpr uint32_t DepthWithCones = 16;
  if (IsFree && Waiting.hasRunAhead())
    Depth = std::min(Depth, DepthWithCones);
  return Waiting.numSteps() >= Depth || isTimingDue();
}

void Session::endStep() {
  if (!isBatchDue())
    return;
  flush();
  updatePending();
}

bool Session::runAhead(const Footprint *Accesses, size_t Count,
                       Cone::Extent Wanted) {
  // A conflict in every few steps leaves cascades deep enough. Small grids have
  // little to gain from them.
  constexpr uint32_t FewSteps = 3;
  constexpr double LeastWorkInStep = 5e6;
  const sluice_region &Region = *Owner->Region;
  // The last step may so far have only packed its buffers.
  const uint32_t NumWholeSteps =
      std::max(1U, Waiting.numSteps() - (Wanted == Cone::Faces));
  if (Target != Cpu ||
      std::any_of(
          Accesses, Accesses + Count,
          [&](const Footprint &F) { return Waiting.maySetErrnoIn(F); }) ||
      (!Waiting.hasRunAhead() && Waiting.numSteps() > FewSteps) ||
      (!isTuned(Region) && Waiting.work() < LeastWorkInStep * NumWholeSteps))
    return false;
  try {
    while (uint32_t NumJobs = Ahead.find(Waiting, Accesses, Count, Wanted)) {
      // Behind a scatter, the rest of the step may wait for the next. But a
      // cone that has only grown too wide ends the cascade.
      const sluice_job *Jobs = Waiting.jobs();
      if (NumJobs == Waiting.size() || Jobs[NumJobs - 1].Step + 1 < Step)
        return false;
      flushToCpu(0, NumJobs);
      Waiting.dropFirst(NumJobs);
    }
  } catch (const std::bad_alloc &) {
    return false;
  }
  errno = 0;
  const bool HasRun = Ahead.run(Waiting, Owner->Report);
  if (Waiting.setsErrno())
    collectErrno();
  if (HasRun && Wanted == Cone::Faces)
    RunsFaces = true;
  else if (HasRun)
    TouchesSinceLaunch += Ahead.costInTouches();
  Waiting.dropFinished([&](const sluice_job &Job) {
    if (Owner->Report)
      countLaunch(*Owner->Report, Job, Cpu);
  });
  return true;
}

bool Session::noteWrites(const Footprint *Accesses, size_t Count) noexcept {
  if (Target == Cpu || Waiting.empty())
    return true;
  try {
    std::copy_if(Accesses, Accesses + Count, std::back_inserter(HostWrites),
                 writes);
  } catch (const std::bad_alloc &) {
    return false;
  }
  constexpr size_t Capacity = 4096;
  return HostWrites.size() <= Capacity;
}

/// One call may write in several places, and has done so in none until all are
/// announced.
void Session::flushForHost() {
  if (Waiting.empty())
    return;
  flush();
  Link.touch(HostWrites.data(), HostWrites.size());
  HostWrites.clear();
}

void Session::makeCurrent(const Footprint *Accesses, size_t Count,
                          Cone::Extent Wanted) {
  auto ConflictsWith = [&](auto &Launches) {
    return std::any_of(Accesses, Accesses + Count, [&](const Footprint &F) {
      return Launches.conflictsWith(F);
    });
  };
  if (ConflictsWith(Expected))
    Expected.end();
  if (ConflictsWith(Waiting) ? !runAhead(Accesses, Count, Wanted)
                             : !noteWrites(Accesses, Count))
    flushForHost();
  Link.touch(Accesses, Count);
  for (size_t I = 0; I != Count; ++I)
    Ranges.noteAccess(Accesses[I]);
}

void Session::giveWay() {
  Expected.end();
  flushForHost();
  Listens = false;
  if (!Link.holds())
    Ranges.clear();
}

/// Touches must stay cheap beside the work that is queued. The arithmetic is
/// exact.
static bool areTooMany(uint32_t NumTouches, const Queue &Waiting) {
  constexpr double MinTouches = 256, WorkForOneTouch = 20000;
  return (NumTouches - MinTouches) * WorkForOneTouch > Waiting.work();
}

void Session::countTouches(uint32_t Count) {
  if (areTooMany(TouchesSinceLaunch += Count, Waiting))
    giveWay();
  updatePending();
}

void Session::touch(const Footprint &F) {
  makeCurrent(F);
  countTouches(1);
}

bool Session::tryIdleTouch(const Footprint &F) {
  if (!hasLaunches() || Link.holds() || (writes(F) && !Ranges.empty()) ||
      areTooMany(TouchesSinceLaunch + 1, Waiting) || Waiting.conflictsWith(F) ||
      Expected.conflictsWith(F))
    return false;
  ++TouchesSinceLaunch;
  return true;
}

void Session::sync(bool Lends) {
  IsSyncing = !std::exchange(ExpectsSync, false);
  if (IsSyncing)
    Chooser.noteSync();
  Expected.end();
  flush();
  IsSyncing = false;
  Hidden.clear();
  if (Lends)
    Link.lend(Hidden);
  else
    Link.sync();
  Ranges.clear();
  becomeIdle();
}

void Session::becomeIdle() {
  sluice_pending = 0;
  Link.release();
  Freed.freeAll();
  Requests.clear();
  Listens = false;
  Reach = {};
  Hidden.clear();
}

sluice_batch Session::waitingBatch(uint32_t First, uint32_t End) {
  const RegionState &Best =
      predictionFor(*Owner, Waiting.jobs(), Waiting.size());
  return {Best.Region, Best.Id, Waiting.jobs() + First, End - First, 0};
}

void Session::collectErrno() {
  if (errno == EDOM || errno == ERANGE)
    RaisedErrno = errno;
}

static void countBatch(Record *Report, const sluice_batch &Batch,
                       DeviceId Device, double StartInSeconds) {
  if (!Report)
    return;
  for (uint32_t J = 0; J != Batch.NumJobs; ++J)
    countLaunch(*Report, Batch.Jobs[J], Device);
  countTime(*Report, Batch, Device, StartInSeconds);
}

uint32_t Session::flushToDevice(const sluice_batch &Batch) {
  double Start = Owner->Report ? nowInSeconds() : 0;
  errno = 0;
  uint32_t Done = std::min(Link.run(Batch), Batch.NumJobs);
  if (Waiting.setsErrno())
    collectErrno();
  sluice_batch Ran = Batch;
  Ran.NumJobs = Done;
  countBatch(Owner->Report, Ran, Target, Start);
  if (Done != Batch.NumJobs) {
    Link.close();
    Owner->Failed = true;
    if (Options.Mode == Offload::Mandatory)
      Waiting.clear();
    leaveDevice(*Owner, Target, Link.lastMessage());
  } else if (!Options.Device) {
    Chooser.review(*Owner, Batch, Link.takeSeconds());
    if (Owner->Chosen == Cpu)
      Link.sync();
  }
  return Done;
}

void Session::runOnCpu(uint32_t First, uint32_t End) {
  const sluice_batch Batch = waitingBatch(First, End);
  double Start = Owner->Report ? nowInSeconds() : 0;
  errno = 0;
  Scheduler.run(Batch, Waiting.geometries() + First, Waiting.done() + First);
  if (Waiting.setsErrno())
    collectErrno();
  countBatch(Owner->Report, Batch, Cpu, Start);
}

void Session::flushToCpu(uint32_t First, uint32_t End) {
  if (isTimed(*Waiting.jobs()[First].Kernel))
    runTimed(First, End);
  else
    runOnCpu(First, End);
}

bool Session::flush(int64_t *Results) {
  if (Waiting.empty() || flushByRounds())
    return true;
  sluice_batch Batch = waitingBatch();
  const sluice_job &Last = Batch.Jobs[Batch.NumJobs - 1];
  uint32_t Done = Target == Cpu ? 0 : flushToDevice(Batch);
  bool RunsLast = Done == Batch.NumJobs || Last.Kernel->Run;
  if (uint32_t End = Batch.NumJobs - !RunsLast; Done != End)
    flushToCpu(Done, End);
  if (Results && RunsLast)
    std::copy_n(Last.Args + ArgumentLayout(*Last.Kernel).Accumulators,
                Last.Kernel->NumAccumulators, Results);
  Waiting.clear();
  return RunsLast;
}
