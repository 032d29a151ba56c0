#include "CPU/Machine.h"
#include "CPU/OpenMP.h"
#include "CPU/Pool.h"
#include "Process.h"
#include "SystemFiles.h"
#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cfenv>
#include <cstdio>
#include <cstring>
#include <utility>
#ifdef __x86_64__
#include <cpuid.h>
#include <immintrin.h>
#endif

using namespace sluice::rt;

/// Reads a number or a word about one cache of the first processor.
template <typename Value>
static bool readCacheFile(unsigned Index, const char *Name, const char *Format,
                          Value *Result) {
  char Path[96];
  std::snprintf(Path, sizeof Path,
                "/sys/devices/system/cpu/cpu0/cache/index%u/%s", Index, Name);
  return std::sscanf(readSystemFile(Path).c_str(), Format, Result) == 1;
}

static Caches readCaches() {
  int Saved = errno;
  int64_t Sizes[] = {32 << 10, 512 << 10, 0};
  int Level, Kibibytes;
  char Type[16];
  for (unsigned I = 0; readCacheFile(I, "level", "%d", &Level); ++I)
    if (Level >= 1 && Level <= 3 && readCacheFile(I, "type", "%15s", Type) &&
        std::strcmp(Type, "Instruction") != 0 &&
        readCacheFile(I, "size", "%dK", &Kibibytes) && Kibibytes > 0)
      Sizes[Level - 1] = int64_t(Kibibytes) << 10;
  errno = Saved;
  return {Sizes[0], Sizes[1], std::max(Sizes[1], Sizes[2])};
}

const Caches &sluice::rt::caches() { return once<readCaches>(); }

// ThreadSanitizer cannot see tasks start and end. These are null in a program
// that runs without it.
extern "C" [[gnu::weak, gnu::visibility("default")]] void
tsanAcquire(void *) __asm__("__tsan_acquire");
extern "C" [[gnu::weak, gnu::visibility("default")]] void
tsanRelease(void *) __asm__("__tsan_release");

static thread_local Pool *OwnPool;
static thread_local bool WorkersHaveEnded;

/// Null if this thread may not have one.
static Pool *ownPool() {
  // ThreadSanitizer stops a child of such a fork that starts a thread.
  if (WorkersHaveEnded || (tsanAcquire && hasLostThreads()))
    return nullptr;
  try {
    const OpenMP *Theirs = programsOpenMP();
    if (!OwnPool)
      OwnPool = new Pool(Theirs ? readThreadSettings(Theirs->pinnedProcessors())
                                : readThreadSettings());
    if (Theirs)
      OwnPool->expectTeam();
    return OwnPool;
  } catch (const std::bad_alloc &) {
    return nullptr;
  }
}

void sluice::rt::endWorkers() {
  WorkersHaveEnded = true;
  delete std::exchange(OwnPool, nullptr);
}

void sluice::rt::resetWorkersAfterFork() { Pool::resetAfterFork(OwnPool); }

bool sluice::rt::maySpin() { return OwnPool && OwnPool->maySpin(); }

unsigned sluice::rt::availableThreads() {
  int Saved = errno;
  unsigned Count = 1;
  if (const OpenMP *Theirs = programsOpenMP()) {
    watchForEnd();
    if (!isEnding())
      Count = Theirs->availableThreads();
  } else if (const Pool *Ours = ownPool()) {
    Count = Ours->availableThreads();
  }
  errno = Saved;
  return Count;
}

// What a thread may do to memory that pkey_mprotect has given a key.
#ifdef __x86_64__
static bool hasKeys() {
  unsigned A, B, C, D;
  return __get_cpuid_count(7, 0, &A, &B, &C, &D) && C & bit_OSPKE;
}

[[gnu::target("pku")]] static uint32_t keyRights() {
  return once<hasKeys>() ? _rdpkru_u32() : 0;
}

[[gnu::target("pku")]] static void setKeyRights(uint32_t Rights) {
  if (Rights != keyRights())
    _wrpkru(Rights);
}
#else
static uint32_t keyRights() { return 0; }
static void setKeyRights(uint32_t) {}
#endif

namespace {

/// What the threads of one call of runTasks share.
struct Team {
  void work(unsigned Member, unsigned NumMembers);

  unsigned NumTasks, NumThreads;
  void (*Body)(void *, unsigned);
  void *Closure;
  std::atomic<int> Errno, FloatFlags{0};
  std::fenv_t CallersMode;
  uint32_t CallersRights = keyRights();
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
  uint32_t OwnRights = keyRights();
  setKeyRights(CallersRights);
  int OwnErrno = std::exchange(errno, 0);
  // The same thread gets the same part of the grid each time.
  for (uint64_t Task = uint64_t(NumTasks) * Member / NumMembers,
                End = uint64_t(NumTasks) * (Member + 1) / NumMembers;
       Task != End; ++Task)
    Body(Closure, Task);
  if (int Raised = std::exchange(errno, OwnErrno))
    Errno = Raised;
  FloatFlags |= std::fetestexcept(FE_ALL_EXCEPT);
  setKeyRights(OwnRights);
  std::fesetenv(&OwnMode);
  if (tsanRelease)
    tsanRelease(&Ended);
}

static void runTeam(Team &All) {
  auto AsMember = [](void *T, unsigned Member, unsigned NumMembers) {
    static_cast<Team *>(T)->work(Member, NumMembers);
  };
  if (Pool *Ours = ownPool())
    Ours->run(All.NumThreads, AsMember, &All);
  else
    All.work(0, 1);
}

void sluice::rt::runTasks(unsigned NumTasks, unsigned NumThreads,
                          void (*Body)(void *, unsigned), void *Closure) {
  NumThreads = std::min(NumThreads, NumTasks);
  if (NumThreads > 1)
    NumThreads = std::min(NumThreads, availableThreads());
  if (NumThreads <= 1) {
    for (unsigned Task = 0; Task != NumTasks; ++Task)
      Body(Closure, Task);
    return;
  }
  Team All = {NumTasks, NumThreads, Body, Closure, errno};
  std::fegetenv(&All.CallersMode);
  if (tsanRelease)
    tsanRelease(&All.Started);
  runTeam(All);
  if (tsanAcquire)
    tsanAcquire(&All.Ended);
  fesetexcept(All.FloatFlags);
  errno = All.Errno;
}
