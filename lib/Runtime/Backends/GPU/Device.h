// What a device with its own memory has to provide, to share the residency
// tracker, the launcher and the back-end table. Any function may throw Failure.

#ifndef SLUICE_LIB_RUNTIME_BACKENDS_GPU_DEVICE_H
#define SLUICE_LIB_RUNTIME_BACKENDS_GPU_DEVICE_H

#include "sluice/Runtime/Backend.h"
#include "sluice/Runtime/GPUImage.h"
#include <cmath>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace sluice::gpu {

/// Its text is for the user. It never leaves the module.
struct Failure : std::runtime_error {
  using runtime_error::runtime_error;
};

/// A failure after which the device has neither the old results nor the new.
struct Loss : Failure {
  using Failure::Failure;
};

using DeviceAddress = int64_t;

/// The least that a GPU moves to or from its memory.
constexpr int64_t SectorInBytes = 32;

/// A loaded entry of an image.
struct Function {
  virtual ~Function() = default;
  /// How many of its blocks the whole device runs at once.
  unsigned ResidentBlocks = 1;
  /// Of a Grid entry: the most threads that a block may have.
  unsigned MaxThreads = 1;
};

/// The blocks of a Grid entry, and the threads of each. The last dimension is
/// the innermost.
struct LaunchGrid {
  uint64_t Blocks[SLUICE_DIMS], Threads[SLUICE_DIMS];
};

/// Loaded code. It stays loaded until the process ends.
class Code {
public:
  virtual ~Code() = default;
  virtual std::unique_ptr<Function> find(const Entry &E) = 0;
};

/// The arguments of Device::launch.
struct Command {
  const Function *F;
  const Entry *E;
  uint32_t Blocks;
  const int64_t *Words;
  size_t NumWords;
};

/// The numbers of the launches that one has to wait for.
using Predecessors = std::vector<size_t>;

/// Launches that are one command together. It may be dropped while they run.
class Graph {
public:
  virtual ~Graph() = default;
  /// Gives one of them other words, from the next start on.
  virtual void update(size_t Number, const Command &Launch) = 0;
  virtual void start() = 0;
};

/// One thread's commands. They run in order, some time after they are given. A
/// command that throws has no effect.
class Device {
public:
  /// It has the further marks if its driver HasSecondQueue.
  static constexpr unsigned NumMarks = 3, NumMoreMarks = 16;

  /// Waits for the commands, and frees the staging memory.
  virtual ~Device() = default;

  /// Aligned to 256 bytes; 0 if there is no room.
  virtual DeviceAddress allocate(size_t SizeInBytes) = 0;
  /// The caller has waited for the commands that use it.
  virtual void release(DeviceAddress Memory) noexcept = 0;
  /// Pinned host memory, for upload and download. Called at most once.
  virtual char *allocateStaging(size_t SizeInBytes) = 0;

  virtual void upload(DeviceAddress To, const char *Staged, size_t Size) = 0;
  virtual void download(char *Staged, DeviceAddress From, size_t Size) = 0;
  virtual void copy(DeviceAddress To, DeviceAddress From, size_t Size) = 0;
  virtual void clear(DeviceAddress To, size_t NumUInt32) = 0;
  virtual void launch(const Function &F, const Entry &E, uint32_t Blocks,
                      const int64_t *Words, size_t NumWords) = 0;
  /// For a device whose target writes Grid entries.
  virtual void launchGrid(const Function &F, const LaunchGrid &G,
                          const int64_t *Words, size_t NumWords) {
    throw Failure("this device cannot run a grid");
  }
  /// For a device whose driver HasGraphs.
  virtual std::unique_ptr<Graph>
  makeGraph(const std::vector<Command> &Launches,
            const std::vector<Predecessors> &Order) {
    throw Failure("this device has no graphs");
  }
  /// Runs a job on host memory, which is current, and waits. Returns false if
  /// the device has no way to. After a throw, the host can run the job again.
  virtual bool pipe(const sluice_job &Job) { return false; }

  /// waitFor(M) waits for the commands that came before the last mark(M).
  virtual void mark(unsigned Mark) = 0;
  virtual void waitFor(unsigned Mark) = 0;
  virtual void finish() = 0;
  /// Whether finish would not wait, or the device cannot tell.
  virtual bool isIdle() { return true; }
};

/// A started driver with its chosen device, which all threads share.
class Driver {
public:
  virtual ~Driver() = default;

  /// 0 if code for this architecture cannot run here; higher is better.
  virtual unsigned suitability(const char *Architecture) const = 0;
  /// Never called on two threads at once.
  virtual std::unique_ptr<Code> load(const char *Bytes, size_t Size) = 0;
  virtual std::unique_ptr<Device> open() = 0;
  /// Throws if the program has destroyed what the driver gave us.
  virtual void checkIntact() const {}

  /// For the user, and the architecture as its option spells it.
  std::string Description, Architecture;
  uint64_t MemoryInBytes = 0;
  unsigned Lanes = 32;
  /// Whether a block runs as a loop on one core of a CPU.
  bool IsProcessor = false;
  /// Whether the program's own code can destroy the device's memory.
  bool IsResettable = false;
  bool HasGraphs = false;
  /// Whether a Device can copy to and from another's memory, while that runs.
  bool HasSecondQueue = false;
  /// A smaller grid would not repay the driver's compiling of a pipeline.
  double MinCascadeCells = 1 << 16;
  /// A launch takes as long as this many cells of a large one.
  double LaunchInCells = 500e3;
  /// The system may end a kernel that runs for longer.
  double MaxKernelSeconds = INFINITY;
  /// If not empty, why a nest with values of type float cannot run.
  std::string WhyNoFloats;
};

struct Platform {
  /// The name of the device and of its images.
  const char *Name;
  /// Throws if there is no usable device. Called at most once.
  std::unique_ptr<Driver> (*Start)();
  /// A function with more words gets just their address.
  uint32_t DirectWords = MaxDirectWords;
  /// For a module that wraps the table: the handle of openBackend's table
  /// inside its own, or null if there is none yet.
  void *(*Unwrap)(void *Handle) = [](void *Handle) { return Handle; };
};

/// The body of a module's sluice_backend_open.
const sluice_backend *openBackend(const sluice_services *Services,
                                  const Platform &P);

const Platform &platform();
const sluice_services &services();

} // namespace sluice::gpu

#endif
