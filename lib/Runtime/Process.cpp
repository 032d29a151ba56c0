#include "Process.h"
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>
#include <unistd.h>
#include <unwind.h>
#include <utility>

using namespace sluice::rt;

static std::atomic<bool> Exiting, LostThreads;
static std::atomic<unsigned> NumDelays;
static thread_local bool ThreadEnds, DelaysExit, ForksFromThreads;

BlockedSignals::BlockedSignals(Kind Which) {
  sigset_t Blocked;
  sigfillset(&Blocked);
  for (int Each : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS})
    if (Which == AllButFaults)
      sigdelset(&Blocked, Each);
  pthread_sigmask(SIG_BLOCK, &Blocked, &Saved);
}

/// How far glibc's thread-local pointer to the record lies from its errno,
/// which is the same in every thread. 0 if it has none by that name.
static intptr_t LoaderErrorOffset;

static void *&loaderError() {
  return *reinterpret_cast<void **>(reinterpret_cast<intptr_t>(&errno) +
                                    LoaderErrorOffset);
}

/// The first call hands out the text, and the second frees it.
static void dropLoaderError() {
  int Saved = errno;
  dlerror();
  dlerror();
  errno = Saved;
}

void KeptLoaderError::prepare() {
  if (void *Own = dlsym(RTLD_DEFAULT, "__libc_dlerror_result"))
    LoaderErrorOffset =
        reinterpret_cast<intptr_t>(Own) - reinterpret_cast<intptr_t>(&errno);
  else
    dropLoaderError();
}

KeptLoaderError::KeptLoaderError() {
  if (LoaderErrorOffset)
    Saved = std::exchange(loaderError(), nullptr);
}

KeptLoaderError::~KeptLoaderError() {
  if (!LoaderErrorOffset)
    return;
  if (loaderError())
    dropLoaderError();
  loaderError() = Saved;
}

bool sluice::rt::isMainThread() { return gettid() == getpid(); }

bool sluice::rt::isEnding() { return ThreadEnds || Exiting; }

void sluice::rt::watchForEnd() {
  // Thread-local objects are destroyed first of all. Those of the main thread
  // are destroyed only by exit.
  struct Watch {
    ~Watch() {
      noteThreadEnd();
      isMainThread() ? noteExit() : lookForExit();
    }
  };
  if (!ThreadEnds) {
    static thread_local Watch Own;
  }
}

void sluice::rt::lookForExit() {
  auto Visit = [](_Unwind_Context *Frame, void *Found) {
    if (_Unwind_GetRegionStart(Frame) == reinterpret_cast<uintptr_t>(&exit))
      *static_cast<bool *>(Found) = true;
    return _URC_NO_REASON;
  };
  bool Found = false;
  if (!Exiting)
    _Unwind_Backtrace(Visit, &Found);
  if (Found)
    noteExit();
}

void sluice::rt::noteThreadEnd() { ThreadEnds = true; }

void sluice::rt::waitForOthers(bool (*AreBusy)()) {
  NoCancellation Uncancelled;
  constexpr timespec Pause = {0, 1000000};
  for (unsigned PausesLeft = 5000; AreBusy() && PausesLeft; --PausesLeft)
    nanosleep(&Pause, nullptr);
}

void sluice::rt::noteExit() {
  if (Exiting.exchange(true))
    return;
  allowExit();
  waitForOthers([] { return NumDelays != 0; });
}

bool sluice::rt::delayExit() {
  if (!std::exchange(DelaysExit, true))
    ++NumDelays;
  return !Exiting;
}

void sluice::rt::allowExit() {
  if (std::exchange(DelaysExit, false))
    --NumDelays;
}

bool sluice::rt::hasLostThreads() { return LostThreads; }

void sluice::rt::prepareProcessForFork() {
  ForksFromThreads = !__libc_single_threaded;
}

void sluice::rt::resetProcessAfterFork() {
  if (ForksFromThreads)
    LostThreads = true;
  NumDelays = DelaysExit;
}

void *sluice::rt::mapForRelatives(size_t SizeInBytes) {
  void *Memory = mmap(nullptr, SizeInBytes, PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return Memory == MAP_FAILED ? nullptr : Memory;
}
