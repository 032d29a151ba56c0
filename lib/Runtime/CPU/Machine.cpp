#include "CPU/Machine.h"
#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cfenv>
#include <cstdio>
#include <cstring>
#include <omp.h>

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
  int Saved = errno;
  int Count = omp_get_active_level() >= omp_get_max_active_levels()
                  ? 1
                  : std::min(omp_get_max_threads(), omp_get_thread_limit());
  errno = Saved;
  return Count;
}

void sluice::rt::runTasks(unsigned NumTasks, unsigned NumThreads,
                          void (*Body)(void *, unsigned), void *Closure) {
  NumThreads = std::min(NumThreads, NumTasks);
  if (NumThreads <= 1) {
    for (unsigned Task = 0; Task != NumTasks; ++Task)
      Body(Closure, Task);
    return;
  }
  std::fenv_t CallersMode;
  std::fegetenv(&CallersMode);
  std::atomic<int> Errno = errno;
#pragma omp parallel num_threads(NumThreads)
  {
    std::fenv_t OwnMode;
    std::fegetenv(&OwnMode);
    std::fesetenv(&CallersMode);
    int OwnErrno = errno;
    // The same thread gets the same part of the grid each time.
#pragma omp for schedule(static) nowait
    for (unsigned Task = 0; Task < NumTasks; ++Task) {
      errno = 0;
      Body(Closure, Task);
      if (errno)
        Errno = errno;
    }
    errno = OwnErrno;
    std::fesetenv(&OwnMode);
  }
  errno = Errno;
}
