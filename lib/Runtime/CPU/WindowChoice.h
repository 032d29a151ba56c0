// Whether a task runs in a window (Window.h), or on the program's arrays.
//
// A rough count rules out the tasks that cannot gain. What the others gain
// depends on the processor and its caches, and so the two ways race
// (WindowRace.h). Both give the same bits.

#ifndef SLUICE_LIB_RUNTIME_CPU_WINDOWCHOICE_H
#define SLUICE_LIB_RUNTIME_CPU_WINDOWCHOICE_H

#include "CPU/Window.h"

namespace sluice::rt {

/// For one run of a task, which has NumTasks - 1 others beside it. Null if it
/// is not to have one. It may throw std::bad_alloc, and changes errno.
std::unique_ptr<Window> openWindow(const Plan &Whole, const Task &T,
                                   size_t NumTasks, const sluice_job *Jobs,
                                   const Progress *Done);

/// Runs the whole task.
void runWithWindow(const Plan &Whole, const Task &T, Window &W,
                   const sluice_job *Jobs, const Progress *Done);

} // namespace sluice::rt

#endif
