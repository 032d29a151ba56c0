// What the runtime needs to be a guest in a program that may fork, cancel its
// threads, wait for signals, and enter regions while it ends.

#ifndef SLUICE_LIB_RUNTIME_PROCESS_H
#define SLUICE_LIB_RUNTIME_PROCESS_H

#include <csignal>
#include <optional>
#include <pthread.h>
#include <type_traits>

namespace sluice::rt {

/// What Make returns, made at the first call and never destroyed. A local
/// static would hang in a child that was forked while it was being made.
template <auto Make> const auto &once() {
  static pthread_once_t Flag = PTHREAD_ONCE_INIT;
  static std::optional<decltype(Make())> Value;
  static_assert(std::is_trivially_destructible_v<decltype(Value)>);
  pthread_once(&Flag, [] { Value.emplace(Make()); });
  return *Value;
}

/// Threads that start meanwhile take no signal that is meant for the program.
class BlockedSignals {
public:
  /// A driver may handle the faults of its own threads.
  enum Kind { AllButFaults, All };
  explicit BlockedSignals(Kind Which = AllButFaults);
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &Saved, nullptr); }

private:
  sigset_t Saved;
};

/// The runtime's calls are no points of cancellation in the program's source.
class NoCancellation {
public:
  NoCancellation() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &Saved); }
  /// An asynchronous cancellation takes effect here, and unwinds the stack.
  ~NoCancellation() noexcept(false) { pthread_setcancelstate(Saved, &Saved); }

private:
  int Saved;
};

/// Any dlopen or dlsym, ours or a driver's, frees the text that the program has
/// got or will get from dlerror. So glibc's record of it is set aside.
class KeptLoaderError {
public:
  KeptLoaderError();
  ~KeptLoaderError();

  /// Finds that record. Must be called first.
  static void prepare();

private:
  void *Saved = nullptr;
};

bool isMainThread();

/// Whether this thread or the process has begun to end. Other libraries may
/// have destroyed their state by now, so they must not be called.
bool isEnding();
/// Makes isEnding true before any exit handler, static destructor or key
/// destructor runs on this thread.
void watchForEnd();
/// Finds an exit that began before watchForEnd was called. It walks the stack.
void lookForExit();
void noteThreadEnd();
/// Gives up after a few seconds, as this thread may hold a lock that the others
/// need.
void waitForOthers(bool (*AreBusy)());
/// Waits a few seconds at most for the threads that delay the exit.
void noteExit();

/// Holds back the exit handlers until this thread calls allowExit. Returns
/// false if the exit has begun.
bool delayExit();
void allowExit();

/// Zeroed memory that this process shares with all that are forked from it, and
/// that costs nothing until it is used. Null if there is none.
void *mapForRelatives(size_t SizeInBytes);

/// Whether a fork has left threads behind, and with them the locks they held.
bool hasLostThreads();
/// In the parent before a fork, and in the child after it.
void prepareProcessForFork();
void resetProcessAfterFork();

} // namespace sluice::rt

#endif
