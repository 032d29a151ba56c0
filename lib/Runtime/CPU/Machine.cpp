#include "CPU/Machine.h"
#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cfenv>
#include <cstdio>
#include <cstring>
#include <omp.h>
#include <utility>

using namespace sluice::rt;

/// Reads a number or a word about one cache of the first processor.
template <typename Value>
static bool readCacheFile(unsigned Index, const char *Name, const char *Format,
                          Value *Result) {
  char Path[96];
  std::snprintf(Path, sizeof Path,
                "/sys/devices/system/cpu/cpu0/cache/index%u/%s", Index, Name);
  std::FILE *File = std::fopen(Path, "re");
  if (!File)
    return false;
  bool Found = std::fscanf(File, Format, Result) == 1;
  std::fclose(File);
  return Found;
}

static Caches readCaches() {
  int64_t Sizes[] = {32 << 10, 512 << 10, 0};
  int Level, Kibibytes;
  char Type[16];
  for (unsigned I = 0; readCacheFile(I, "level", "%d", &Level); ++I)
    if (Level >= 1 && Level <= 3 && readCacheFile(I, "type", "%15s", Type) &&
        std::strcmp(Type, "Instruction") != 0 &&
        readCacheFile(I, "size", "%dK", &Kibibytes) && Kibibytes > 0)
      Sizes[Level - 1] = int64_t(Kibibytes) << 10;
  return {Sizes[0], Sizes[1], std::max(Sizes[1], Sizes[2])};
}

const Caches &sluice::rt::caches() {
  static const Caches Value = [] {
    int Saved = errno;
    Caches Found = readCaches();
    errno = Saved;
    return Found;
  }();
  return Value;
}

unsigned sluice::rt::availableThreads() {
#ifdef SLUICE_STATIC
  return 1;
#else
  int Saved = errno;
  int Count = omp_get_active_level() >= omp_get_max_active_levels()
                  ? 1
                  : std::min(omp_get_max_threads(), omp_get_thread_limit());
  errno = Saved;
  return Count;
#endif
}

// ThreadSanitizer cannot see OpenMP's threads start and end. These are null in
// a program that runs without it.
extern "C" [[gnu::weak, gnu::visibility("default")]] void
tsanAcquire(void *) __asm__("__tsan_acquire");
extern "C" [[gnu::weak, gnu::visibility("default")]] void
tsanRelease(void *) __asm__("__tsan_release");

namespace {

/// What the threads of one call of runTasks share.
struct Team {
  void work(unsigned Member, unsigned NumMembers);

  unsigned NumTasks;
  void (*Body)(void *, unsigned);
  void *Closure;
  std::atomic<int> Errno;
  std::fenv_t CallersMode;
  /// Only their addresses matter.
  uint64_t Started, Ended;
};

} // namespace

void Team::work(unsigned Member, unsigned NumMembers) {
  if (tsanAcquire)
    tsanAcquire(&Started);
  std::fenv_t OwnMode;
  std::fegetenv(&OwnMode);
  std::fesetenv(&CallersMode);
  int OwnErrno = std::exchange(errno, 0);
  // The same thread gets the same part of the grid each time.
  for (uint64_t Task = uint64_t(NumTasks) * Member / NumMembers,
                End = uint64_t(NumTasks) * (Member + 1) / NumMembers;
       Task != End; ++Task)
    Body(Closure, Task);
  if (int Raised = std::exchange(errno, OwnErrno))
    Errno = Raised;
  std::fesetenv(&OwnMode);
  if (tsanRelease)
    tsanRelease(&Ended);
}

/// Apart, as merely entering a function with this pragma starts OpenMP.
[[gnu::noinline]] static void runTeam(Team &All, unsigned NumThreads) {
#ifdef SLUICE_STATIC
  All.work(0, 1);
#else
#pragma omp parallel num_threads(NumThreads)
  All.work(omp_get_thread_num(), omp_get_num_threads());
#endif
}

void sluice::rt::runTasks(unsigned NumTasks, unsigned NumThreads,
                          void (*Body)(void *, unsigned), void *Closure) {
  NumThreads = std::min(NumThreads, NumTasks);
  if (NumThreads <= 1) {
    for (unsigned Task = 0; Task != NumTasks; ++Task)
      Body(Closure, Task);
    return;
  }
  Team All = {NumTasks, Body, Closure, errno};
  std::fegetenv(&All.CallersMode);
  if (tsanRelease)
    tsanRelease(&All.Started);
  runTeam(All, NumThreads);
  if (tsanAcquire)
    tsanAcquire(&All.Ended);
  errno = All.Errno;
}
