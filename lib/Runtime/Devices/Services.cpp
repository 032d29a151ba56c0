#include "Devices/Services.h"
#include "CPU/Machine.h"
#include "Session.h"

using namespace sluice::rt;

static int32_t meetService(const Footprint *A, const Footprint *B) {
  return meet(*A, *B);
}

static uint32_t matchService(const sluice_batch *Batch, uint32_t First,
                             uint32_t MaxSteps, uint32_t Flags,
                             sluice_match *Result) {
  try {
    *Result =
        Session::current()->matcher().match(*Batch, First, MaxSteps, Flags);
  } catch (const std::bad_alloc &) {
    *Result = {};
  }
  return Result->NumSteps;
}

static void runOnHostService(const sluice_job *Job, const Box *Iterations) {
  const sluice_kernel &K = *Job->Kernel;
  K.Run(Job->Args, Iterations, Job->Args + ArgumentLayout(K).Accumulators);
}

static void countService(const char *Key, double Value, uint32_t How) {
  Session *Own = Session::current();
  if (Record *Report = Own ? Own->report() : nullptr) {
    Report->count(Key, Value, How);
    countTransfer(*Report, Key, Value);
  }
}

static void runTasksService(uint32_t NumTasks, uint32_t MaxThreads,
                            void (*Body)(void *, uint32_t), void *Closure) {
  runTasks(NumTasks, MaxThreads, Body, Closure);
}

const sluice_services &sluice::rt::services() {
  static const sluice_services Table = {SLUICE_BACKEND_VERSION,
                                        0,
                                        meetService,
                                        matchService,
                                        runOnHostService,
                                        countService,
                                        runTasksService};
  return Table;
}
