// Runs one job, or a box of it, on data that is already on the device.

#ifndef SLUICE_LIB_RUNTIME_BACKENDS_GPU_LAUNCHER_H
#define SLUICE_LIB_RUNTIME_BACKENDS_GPU_LAUNCHER_H

#include "Geometry/Arguments.h"
#include "Phases.h"
#include "Programs.h"
#include "Replay.h"
#include "Residency.h"
#include <optional>
#include <unordered_map>

namespace sluice::gpu {

/// Bit d: an InOrder function may give iterations that differ in dimension d to
/// different threads. Inspects tells whether it has a Claim.
unsigned parallelDims(const sluice_job &Job, bool Inspects);
/// Whether the distances that the compiler has found between dependent
/// iterations hold. They take no stride of a written stream to be 0.
bool keepsDistances(const sluice_job &Job);

class Launcher {
public:
  Launcher(Replay &D, Staging &Bus, Programs &Shared, Residency &Data);

  /// Throws if the job cannot run on this device.
  void check(const sluice_job &Job);
  /// Allocates what run needs, so that it cannot run out of memory.
  void prepare(const sluice_job &Job);
  /// Starts the job on Box, and waits if it has accumulators.
  void run(const sluice_job &Job, const sluice_box &Box);

  /// Reserves, prepares, acquires and runs. If it throws OutOfMemory, the job
  /// has had no effect.
  void runWhole(const sluice_job &Job);

  /// Starts a loaded routine. The last three are as in Replay::offer.
  void launch(const Function &F, const Entry &E, int64_t Blocks,
              const std::vector<int64_t> &Words,
              const sluice_job *Job = nullptr, bool IsFirst = false,
              const std::vector<Slot> &AsSlots = {});
  void launch(const Function &F, const LaunchGrid &G,
              const std::vector<int64_t> &Words);

  /// The address of the Status, for a job or a pipeline that has such jobs.
  DeviceAddress statusFor(const sluice_job &Job);
  /// Whether a job since the last call of this met a domain error.
  bool takeDomainError();
  /// Frees what is large.
  void trim();

private:
  struct Kernel {
    std::vector<Routine> Routines;
    std::map<Phase, Routine> Phases;
    const MergingTrailer *Trailer = nullptr;
    Routine *find(EntryKind Kind);
  };

  Kernel &kernelOf(const sluice_job &Job);
  /// Empty if the job is better off without phases.
  std::optional<PhasedRun> phasedRunOf(const sluice_job &Job);
  void runPhases(const sluice_job &Job, const PhasedRun &Run);
  std::vector<int64_t> wordsOf(const sluice_job &Job, const sluice_box &Box);
  /// Returns the words themselves, or if they are too many their address.
  const std::vector<int64_t> &parametersFor(const std::vector<int64_t> &Words);
  /// Loads the merger once it is likely to be of use.
  void considerMerger(const sluice_job &Job, const MergingTrailer &Trailer);
  void placeOwners(const sluice_job &Job, const Routine &R, int64_t Threads,
                   int64_t *Extra);
  void collect(const sluice_job &Job, const Routine &R, int64_t Blocks);

  Replay &D;
  Staging &Bus;
  Programs &Shared;
  Residency &Data;
  std::unordered_map<uint64_t, Kernel> Kernels;
  Buffer Flags, Results, Owners, LongWords, Scratch;
  std::vector<int64_t> AddressOfWords;
  /// Above every number that Owners holds; 0 if it has not been cleared.
  int64_t NextOwner = 0;
  /// Simple launches that have followed another.
  uint64_t NumNeighbours = 0;
  bool MayHaveDomainError = false;
};

} // namespace sluice::gpu

#endif
