// Runs a job in its kernel's lean form (sluice/Runtime/CPULean.h), where its
// batch overwrites the intermediate results before it reads them.

#ifndef SLUICE_LIB_RUNTIME_CPU_LEANJOBS_H
#define SLUICE_LIB_RUNTIME_CPU_LEANJOBS_H

#include "sluice/Runtime/Backend.h"
#include <forward_list>
#include <vector>

namespace sluice::rt {

class LeanJobs {
public:
  /// Jobs that do what those of the batch do, once all have run. They last as
  /// long as this object and the batch.
  const sluice_job *choose(const sluice_batch &Batch);

private:
  std::forward_list<sluice_kernel> Kernels;
  std::vector<sluice_job> Jobs;
};

} // namespace sluice::rt

#endif
