// The runtime's workers. Each thread of the program has a pool of its own,
// which ends when that thread does, so no worker keeps the process alive.
// Workers block every signal. Only during a job do they let through those that
// report a kernel's fault, if the program has a handler that their owner would
// run.

#ifndef SLUICE_LIB_RUNTIME_CPU_POOL_H
#define SLUICE_LIB_RUNTIME_CPU_POOL_H

#include "CPU/Places.h"
#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <pthread.h>

namespace sluice::rt {

class Pool {
public:
  using Job = void (*)(void *Closure, unsigned Member, unsigned NumMembers);

  explicit Pool(ThreadSettings Given);
  ~Pool();

  /// With the owner. It drops if a thread cannot be made.
  unsigned availableThreads() const {
    return std::min(Settings.NumThreads, Limit);
  }

  /// Runs Body on at most this many members, and waits. The caller is member 0,
  /// and a member is the same thread each time. But the caller does the share
  /// of a worker that has not begun when its own is done: on a busy machine,
  /// waiting for that one would cost a time slice.
  void run(unsigned NumMembers, Job Body, void *Closure);

  bool maySpin() const;

  /// The program has a team of threads that may spin while ours work.
  void expectTeam() { ExpectsTeam = true; }

  /// In the child of a fork, which has none of the workers of any pool.
  static void resetAfterFork(Pool *Own);

private:
  using Clock = std::chrono::steady_clock;

  /// A count that one thread waits on.
  class Counter {
  public:
    void raise();
    uint32_t value() const { return Value; }
    /// Until it has reached or passed Target. Spinning gives up after a while.
    bool spinFor(uint32_t Target, Pool &Owner) const;
    void sleepFor(uint32_t Target);

  private:
    static constexpr int64_t Nobody = -1;
    std::atomic<uint32_t> Value{0};
    /// What the sleeping thread waits for.
    std::atomic<int64_t> Awaited{Nobody};
  };

  /// In a cache line of its own.
  struct alignas(64) Worker {
    /// Whether the caller is the one to do its share of that round.
    bool takes(uint32_t Round) {
      uint32_t Before = Round - 1;
      return Taken.compare_exchange_strong(Before, Round);
    }

    Pool *Owner;
    unsigned Member;
    pthread_t Thread;
    /// Where it may run, and the one of those that it is kept from, or -1.
    cpu_set_t Processors = {};
    int Avoided = -1;
    /// The last round that it was given, and the last that somebody has taken.
    Counter Starts;
    std::atomic<uint32_t> Taken{0};
  };

  /// For the child of _Fork or clone, which run no handlers.
  void forgetParentsWorkers();
  bool addWorker();
  void serve(Worker &Own);
  void moveToPlace() const;
  void keepOff(Worker &W, int Processor);
  void yield();
  bool isCrowded() const { return Clock::now() < CrowdedUntil.load(); }

  ThreadSettings Settings;
  unsigned Limit;
  pid_t Process = 0;
  std::vector<std::unique_ptr<Worker>> Workers;
  std::atomic<bool> ExpectsTeam{false};
  /// Until then, that team is taken to spin on our processors.
  std::atomic<Clock::time_point> CrowdedUntil{};

  /// The running job. A null body tells workers to end.
  Job Body = nullptr;
  void *Closure = nullptr;
  unsigned NumMembers = 0;
  /// A bit for each signal that its workers do not block.
  uint64_t OpenSignals = 0;
  uint32_t NumEndsDue = 0;
  alignas(64) Counter Ends;
};

/// Must be called before any pool is made, while no fork can interfere.
void measureThreadLocals();

} // namespace sluice::rt

#endif
