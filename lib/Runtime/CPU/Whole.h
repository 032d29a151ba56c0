// Runs one launch from start to end, on several threads if it is worth it.

#ifndef SLUICE_LIB_RUNTIME_CPU_WHOLE_H
#define SLUICE_LIB_RUNTIME_CPU_WHOLE_H

#include "Shape.h"

namespace sluice::rt {

/// How many threads this many operations keep busy for longer than it takes to
/// start them. Little work does not even start the OpenMP runtime.
unsigned threadsFor(double Work);

/// Leaves the accumulators' results in the job. It does not throw.
void runWhole(const sluice_job &Job, const Shape &S);

} // namespace sluice::rt

#endif
