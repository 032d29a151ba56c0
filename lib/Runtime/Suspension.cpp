// While code runs that cannot reach the waiting launches, their whole session
// is set aside in the caller's frame, and a spare one stands in for it. So that
// code finds a thread with nothing pending, and may do anything:
//
//  - A region of its own uses the spare session.
//  - After a longjmp the session is never resumed, and nobody can tell.
//  - A fiber takes the session along to whichever thread it goes on in.
//  - After a change of the floating-point mode, the launches run in the old
//  one.
//  - Before a fork or an exit they run, if their memory is sure to be there.

#include "Devices/Drivers.h"
#include "EntryScope.h"
#include "Hooks.h"
#include "Lifetime.h"
#include "Session.h"
#include "Traps.h"
#include "sluice/Runtime/Calls.h"
#include <cerrno>
#include <climits>
#include <mutex>

using namespace sluice::rt;

/// Each longjmp leaks a session, so a thread sets only so many aside.
static constexpr int MaxSuspended = 16;

/// Stands in errno during a harmless call while a launch may yet set it. That
/// shows even a store of the value that it had.
static constexpr int Untouched = INT_MIN;

static thread_local Session *Spare;
static thread_local int NumSuspended;
static unsigned NumForks;
static std::mutex ListLock;
static Session *FirstListed;

void Session::takeOverThread() {
  if (Session *Old = std::exchange(Current, this)) {
    std::swap(Regions, Old->Regions);
    Old->Aside.Line = CurrentLine;
  }
  CurrentLine = Aside.Line;
  if (std::exchange(Aside.NumForks, NumForks) != NumForks)
    Link.resetAfterFork();
  if (Owner)
    RunningCode = &Owner->Code;
  if (usesDevice())
    Link.claim(Target);
  sluice_pending = hasPending();
}

void Session::syncInOldMode() {
  int Saved = std::exchange(errno, Aside.Errno);
  {
    FloatModeScope Old(Aside.Mode);
    sluice_sync();
  }
  // What the call has set comes after what the launches set.
  if (Aside.WatchesErrno && Saved == Untouched)
    Aside.Errno = errno;
  errno = Saved;
}

void Session::unlist() {
  for (Session **At = &FirstListed; *At; At = &(*At)->Aside.Next)
    if (*At == this) {
      *At = Aside.Next;
      return;
    }
}

void Session::runSuspended() {
  if (!NumSuspended || !Current)
    return;
  std::lock_guard<std::mutex> Locked(ListLock);
  Session *Running = Current;
  for (Session *Each = FirstListed; Each; Each = Each->Aside.Next) {
    if (Each->Aside.Thread != pthread_self())
      continue;
    Each->unlist();
    if (!Each->Owner || !isLoaded(*Each->Owner))
      continue;
    Each->takeOverThread();
    Each->syncInOldMode();
    Running->takeOverThread();
  }
}

void Session::resetSuspendedAfterFork() {
  new (&ListLock) std::mutex;
  FirstListed = nullptr;
  ++NumForks;
}

void Session::deleteSpare() {
  if (Session *Unused = std::exchange(Spare, nullptr)) {
    if (Unused->Aside.NumForks != NumForks)
      Unused->Link.resetAfterFork();
    delete Unused;
  }
}

bool Session::keepOnlyHidden() {
  if (!Hidden.size() || !usesDevice())
    return false;
  Expected.end();
  flush();
  Link.lend(Hidden);
  Ranges.clear();
  Freed.freeAll();
  Reach = {};
  updatePending();
  return true;
}

bool Session::suspend(bool IsDeclaredHarmless) {
  // After a longjmp, launches on local arrays must never run. But a forked
  // child would need the data that a device holds, and a reset would end it.
  bool MayRunAnyTime = IsDeclaredHarmless || !Reach.HasLocalArrays;
  if (NumSuspended >= MaxSuspended || isEnding() ||
      (!MayRunAnyTime && usesDevice()) ||
      (!IsDeclaredHarmless &&
       (Reach.IsExposed || !Freed.allowsMore(UINT64_MAX) ||
        (usesDevice() && hasResettableDevice()))))
    return false;
  // Such code may also rewrite an index table of another file's.
  if (!IsDeclaredHarmless)
    Ranges.clear();
  // And a harmless function may free its argument.
  if (IsDeclaredHarmless)
    Hidden.clear();
  // Any code may complete a request, whose handle then stands for another.
  Requests.clear();
  Aside = {floatMode(), errno, NumForks, MayRunAnyTime, pthread_self()};
  Aside.WatchesErrno = Waiting.setsErrno();
  Session *StandIn = std::exchange(Spare, nullptr);
  if (!StandIn && !(StandIn = new (std::nothrow) Session))
    return false;
  Reach.HasMetUnknownCode |= !IsDeclaredHarmless;
  if (Aside.IsListed) {
    // Thread-local objects are destroyed before any exit handler runs.
    static thread_local struct Watch {
      ~Watch() { runSuspended(); }
    } AtEnd;
    std::lock_guard<std::mutex> Locked(ListLock);
    Aside.Next = std::exchange(FirstListed, this);
  }
  ++NumSuspended;
  StandIn->takeOverThread();
  errno = Aside.WatchesErrno ? Untouched : Aside.Errno;
  return true;
}

void Session::resume() {
  int Saved = errno;
  if (Aside.IsListed) {
    std::lock_guard<std::mutex> Locked(ListLock);
    unlist();
  }
  sluice_sync();
  Session *StandIn = Current;
  // The region will not end in that one.
  if (StandIn && StandIn->Link.hasLent()) {
    EntryScope Scope;
    StandIn->sync(/*Lends=*/false);
  }
  if (StandIn)
    deleteSpare();
  else
    watchThread();
  takeOverThread();
  Spare = StandIn ? StandIn : Spare;
  NumSuspended -= NumSuspended > 0;
  errno = Saved;
  if (!isSameMode(Aside.Mode, floatMode()) ||
      (Aside.WatchesErrno && Saved != Untouched))
    syncInOldMode();
  if (Aside.WatchesErrno && Saved == Untouched)
    errno = Aside.Errno;
}

void *sluice_suspend(sluice_allocator *Allocator) {
  countCall();
  // Any code can read errno.
  if (Allocator && sluice_pending)
    sluice_touch(&errno, sizeof(int), true);
  Session *Own = Session::current();
  if (Allocator && sluice_pending && Own->isWithinReach() &&
      Own->usesDevice()) {
    EntryScope Scope;
    Own->keepOnlyHidden();
  }
  if (!sluice_pending)
    return nullptr;
  if ((!Allocator || isSystemAllocator(*Allocator)) && Own->suspend(!Allocator))
    return Own;
  sluice_sync();
  return nullptr;
}

void sluice_resume(void *Suspended, int32_t Unwinds) {
  if (Suspended)
    static_cast<Session *>(Suspended)->resume();
  if (Unwinds)
    sluice_sync();
}

void sluice_run_suspended(void) { Session::runSuspended(); }
