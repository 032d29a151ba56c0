#include "Devices/Drivers.h"
#include "SystemFiles.h"
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <dirent.h>
#include <sys/prctl.h>

using namespace sluice::rt;

constexpr char ThreadName[] = "sluice-driver";

/// While they differ, a thread of the program's has that name.
static std::atomic<unsigned> NumStartsBegun, NumStartsEnded;
static std::atomic<bool> MainHasEnded, Watching;
static sigset_t BlockedByMain;

/// Whether a thread has that name or has ended, as the main thread has.
static bool isLeftOver(const char *Id) {
  char Path[40], Name[sizeof ThreadName + 1] = "", State = 0;
  std::snprintf(Path, sizeof Path, "/proc/self/task/%.16s/stat", Id);
  std::string Line = readSystemFile(Path);
  std::sscanf(Line.c_str(), "%*d (%14[^)]", Name);
  if (const char *Behind = std::strrchr(Line.c_str(), ')'))
    std::sscanf(Behind, ") %c", &State);
  return State == 'Z' || !std::strcmp(Name, ThreadName);
}

static bool areAllLeftOver() {
  unsigned NumStarts = NumStartsEnded;
  DIR *Threads = opendir("/proc/self/task");
  if (!Threads)
    return false;
  bool All = true;
  while (const dirent *Entry = All ? readdir(Threads) : nullptr)
    All = *Entry->d_name == '.' || isLeftOver(Entry->d_name);
  closedir(Threads);
  return All && NumStartsBegun == NumStarts;
}

/// Ends the process as the C library does when its last thread ends.
static void *watchThreads(void *) {
  prctl(PR_SET_NAME, ThreadName);
  // One look may miss a thread that another starts just before it ends.
  constexpr timespec Pause = {0, 20000000};
  for (unsigned Looks = 0; Looks != 3; Looks = areAllLeftOver() ? Looks + 1 : 0)
    nanosleep(&Pause, nullptr);
  // The exit handlers are the program's, and may need its signals.
  pthread_sigmask(SIG_SETMASK, &BlockedByMain, nullptr);
  std::exit(EXIT_SUCCESS);
}

static void watchIfNeeded() {
  if (!MainHasEnded || !NumStartsBegun || Watching.exchange(true))
    return;
  BlockedSignals Blocked;
  pthread_t Watcher;
  pthread_create(&Watcher, nullptr, watchThreads, nullptr);
}

DriverStart::DriverStart() {
  ++NumStartsBegun;
  prctl(PR_GET_NAME, OwnName);
  prctl(PR_SET_NAME, ThreadName);
}

DriverStart::~DriverStart() {
  prctl(PR_SET_NAME, OwnName);
  ++NumStartsEnded;
  watchIfNeeded();
}

void sluice::rt::noteMainThreadEnd() {
  pthread_sigmask(SIG_BLOCK, nullptr, &BlockedByMain);
  MainHasEnded = true;
  watchIfNeeded();
}

void sluice::rt::resetDriversAfterFork() {
  NumStartsBegun = NumStartsEnded = 0;
  MainHasEnded = Watching = false;
}
