// What the runtime does when it is loaded, when the program forks, and when a
// thread or the process ends.

#ifndef SLUICE_LIB_RUNTIME_LIFETIME_H
#define SLUICE_LIB_RUNTIME_LIFETIME_H

namespace sluice::rt {

/// Sees to it that this thread's session and workers end when it does.
void watchThread();

/// Writes the report and the trace.
void reportAtExit();

} // namespace sluice::rt

#endif
