// Times a task with its window (Window.h) and without, on neighbouring
// stretches of the task itself.

#ifndef SLUICE_LIB_RUNTIME_CPU_WINDOWRACE_H
#define SLUICE_LIB_RUNTIME_CPU_WINDOWRACE_H

#include "CPU/Plan.h"

namespace sluice::rt {

/// The two ways to run a task's skewed positions, and a clock.
class WindowTrack {
public:
  virtual ~WindowTrack() = default;
  virtual void runInPlace(const Box &Tiles) = 0;
  /// As Window::start and Window::runUntil.
  virtual void startWindow(const Box &Tiles) = 0;
  virtual void runWindowUntil(int64_t Position) = 0;
  /// In operations.
  virtual double workIn(const Box &Tiles) = 0;
  virtual double seconds() = 0;
};

/// Runs the first of these tiles along the stream axis, notes the result in T's
/// record, and returns the others. Thickness is that of the window's tiles.
Box raceWindow(WindowTrack &Track, const Task &T, int64_t Thickness,
               const Box &Tiles);

} // namespace sluice::rt

#endif
