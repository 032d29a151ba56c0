#include "Lifetime.h"
#include "CPU/Machine.h"
#include "CPU/OpenMP.h"
#include "CPU/Pool.h"
#include "Devices/Drivers.h"
#include "Devices/Starter.h"
#include "Session.h"
#include "Trace.h"
#include "Traps.h"
#include <cerrno>

using namespace sluice::rt;

/// Unlike a thread_local object, a key outlives the main thread's exit
/// handlers, and is destroyed again if another key's destructor enters a
/// region.
static std::optional<pthread_key_t> Key;

static void endThread(void *) {
  NoCancellation Uncancelled;
  TrapMask Masked;
  noteThreadEnd();
  endWorkers();
  Session::destroy();
  if (isMainThread())
    noteMainThreadEnd();
}

void sluice::rt::watchThread() {
  if (!Key || pthread_setspecific(*Key, &Key))
    endWorkers();
}

/// It keeps no lock: another handler may hold one that our holder waits for.
/// The child makes its locks anew instead.
static void beforeFork() {
  int Saved = errno;
  Session::runSuspended();
  awaitStarts();
  prepareProcessForFork();
  Record::prepareForFork();
  prepareTraceForFork();
  errno = Saved;
}

static void inChild() {
  TrapMask Masked;
  resetProcessAfterFork();
  resetWorkersAfterFork();
  resetDriversAfterFork();
  resetDevicesAfterFork();
  Record::resetAfterFork();
  Session::resetSuspendedAfterFork();
  if (Session *Own = Session::current())
    Own->resetAfterFork();
}

/// Runs before the program's own constructors, also in a static program.
[[gnu::constructor(102)]] static void start() {
  int Saved = errno;
  if (pthread_key_t New; !pthread_key_create(&New, endThread))
    Key = New;
  pthread_atfork(beforeFork, nullptr, inChild);
  measureThreadLocals();
  KeptLoaderError::prepare();
  lookForOpenMP(nullptr);
  watchThread();
  watchForEnd();
  emptyFilesOfJob();
  errno = Saved;
}

/// Runs after the program's own exit handlers and destructors.
[[gnu::destructor(102)]] void sluice::rt::reportAtExit() {
  NoCancellation Uncancelled;
  TrapMask Masked;
  if (Session *Own = Session::current())
    Own->finish();
  if (hasReport() && settings().ReportPath)
    writeReport(settings().ReportPath);
  writeTrace();
}
