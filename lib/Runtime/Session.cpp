// A session's life, and when its queue runs. Launch.cpp fills the queue.

#include "Session.h"
#include <cerrno>
#include <pthread.h>

using namespace sluice::rt;

Session &Session::create() {
  // Unlike a thread_local object, this outlives the main thread's exit
  // handlers, which may enter regions.
  static const std::optional<pthread_key_t> Key =
      []() -> std::optional<pthread_key_t> {
    pthread_key_t New;
    if (pthread_key_create(&New, [](void *) {
          Current->finish();
          Current->Link.close();
          delete std::exchange(Current, nullptr);
        }))
      return std::nullopt;
    return New;
  }();
  int Saved = errno;
  Current = new Session;
  if (Key)
    pthread_setspecific(*Key, Current);
  errno = Saved;
  return *Current;
}

void Session::begin(sluice_region &Region, uintptr_t Frame) {
  Regions.enter(Region, Frame);
  ++Step;
}

void Session::end(const sluice_region &Region) {
  sync();
  Regions.leave(Region);
}

void Session::finish() { Regions.leaveAll(); }

void Session::endStep() {
  if (!Depth)
    Depth = CpuScheduler::depthFor(waitingBatch());
  if (Waiting.numSteps() < Depth)
    return;
  flush();
  updatePending();
}

void Session::makeCurrent(const Footprint &F) {
  if (Waiting.conflictsWith(F))
    flush();
  Link.touch(&F, 1);
  Ranges.noteAccess(F);
}

void Session::giveWay() {
  flush();
  if (!Link.holds())
    Ranges.clear();
}

void Session::touch(const Footprint &F) {
  makeCurrent(F);
  // Touches must stay cheap beside the work that is queued.
  constexpr double MinTouches = 256, WorkForOneTouch = 20000;
  if (++TouchesSinceLaunch > MinTouches + Waiting.work() / WorkForOneTouch)
    giveWay();
  updatePending();
}

void Session::sync() {
  if (!std::exchange(ExpectsSync, false))
    Chooser.noteSync();
  flush();
  Link.sync();
  Ranges.clear();
  sluice_pending = 0;
}

sluice_batch Session::waitingBatch() {
  return {Owner->Region, Owner->Id, Waiting.jobs(), Waiting.size(), 0};
}

void Session::collectErrno() {
  if (errno == EDOM || errno == ERANGE)
    RaisedErrno = errno;
}

static void countLaunches(Record *Report, DeviceId Device,
                          const sluice_job *Jobs, uint32_t NumJobs) {
  if (Report)
    Report->countLaunches(
        Device, std::count_if(Jobs, Jobs + NumJobs, [](const sluice_job &Job) {
          return !isHostStatement(*Job.Kernel);
        }));
}

uint32_t Session::flushToDevice(const sluice_batch &Batch) {
  errno = 0;
  uint32_t Done = std::min(Link.run(Batch), Batch.NumJobs);
  if (Waiting.setsErrno())
    collectErrno();
  countLaunches(Owner->Report, Target, Batch.Jobs, Done);
  if (Done != Batch.NumJobs) {
    Link.close();
    Owner->Failed = true;
    if (Options.Mode == Offload::Mandatory)
      Waiting.clear();
    leaveDevice(*Owner, Target, Link.lastMessage());
  }
  return Done;
}

void Session::flushToCpu(const sluice_batch &Batch,
                         const Shape *const *Geometries) {
  bool Timed = !Options.Device && !Owner->Failed && Owner->Chosen == Cpu &&
               DeviceChooser::hasChoice(Batch);
  double Start = Timed ? nowInSeconds() : 0;
  errno = 0;
  Scheduler.run(Batch, Geometries);
  if (Waiting.setsErrno())
    collectErrno();
  countLaunches(Owner->Report, Cpu, Batch.Jobs, Batch.NumJobs);
  if (Timed)
    Chooser.observe(*Owner, Batch, nowInSeconds() - Start);
}

bool Session::flush(int64_t *Results) {
  if (Waiting.empty())
    return true;
  sluice_batch Batch = waitingBatch();
  const sluice_job &Last = Batch.Jobs[Batch.NumJobs - 1];
  uint32_t Done = Target == Cpu ? 0 : flushToDevice(Batch);
  bool RunsLast = Done == Batch.NumJobs || Last.Kernel->Run;
  Batch.Jobs += Done;
  Batch.NumJobs -= Done + !RunsLast;
  if (Batch.NumJobs)
    flushToCpu(Batch, Waiting.shapes() + Done);
  if (Results && RunsLast)
    std::copy_n(Last.Args + ArgumentLayout(*Last.Kernel).Accumulators,
                Last.Kernel->NumAccumulators, Results);
  Waiting.clear();
  return RunsLast;
}
