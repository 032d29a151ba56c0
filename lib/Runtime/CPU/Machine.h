// The caches and threads of the machine that we run on.

#ifndef SLUICE_LIB_RUNTIME_CPU_MACHINE_H
#define SLUICE_LIB_RUNTIME_CPU_MACHINE_H

#include <cstdint>

namespace sluice::rt {

struct Caches {
  int64_t L1InBytes, L2InBytes, L3InBytes;
};

const Caches &caches();

/// How many threads runTasks would have here: those of the program's OpenMP if
/// it has one, or else of a pool that obeys OpenMP's environment variables.
unsigned availableThreads();
/// Whether this thread and its workers may wait for each other by spinning.
bool maySpin();
/// This thread is ending. Its workers end first, and it gets no new ones.
void endWorkers();
void resetWorkersAfterFork();

/// Calls Body(Closure, Task) once for each task, on at most NumThreads threads,
/// and waits. A task may wait for another only briefly, as that may not be
/// running. They run in the caller's floating-point mode and with its rights to
/// memory, and an errno or a status flag that they set reaches the caller.
void runTasks(unsigned NumTasks, unsigned NumThreads,
              void (*Body)(void *, unsigned), void *Closure);

template <typename Function>
void runTasks(unsigned NumTasks, unsigned NumThreads, Function Body) {
  runTasks(
      NumTasks, NumThreads,
      [](void *F, unsigned Task) { (*static_cast<Function *>(F))(Task); },
      &Body);
}

} // namespace sluice::rt

#endif
