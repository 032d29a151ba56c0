// Starting a small kernel takes the host longer than the GPU. So small launches
// are held back until any other command comes, and a run of them that keeps
// coming is started as one graph.

#ifndef SLUICE_LIB_RUNTIME_BACKENDS_GPU_REPLAY_H
#define SLUICE_LIB_RUNTIME_BACKENDS_GPU_REPLAY_H

#include "Device.h"
#include <map>
#include <utility>

namespace sluice::gpu {

/// If a launch that was held is refused, every later command throws Loss.
class Replay final : public Device {
public:
  Replay(std::unique_ptr<Device> Inner, bool HasGraphs)
      : Inner(std::move(Inner)), HasGraphs(HasGraphs) {}

  /// As launch. If there is a job, the launch uses no memory but that of its
  /// footprints. A run may end where one IsFirst of its job.
  void offer(const Command &Launch, const sluice_job *Job, bool IsFirst);

  DeviceAddress allocate(size_t Size) override { return Inner->allocate(Size); }
  void release(DeviceAddress Memory) noexcept override {
    Inner->release(Memory);
  }
  char *allocateStaging(size_t Size) override {
    return Inner->allocateStaging(Size);
  }
  void upload(DeviceAddress To, const char *Staged, size_t Size) override {
    flushed().upload(To, Staged, Size);
  }
  void download(char *Staged, DeviceAddress From, size_t Size) override {
    flushed().download(Staged, From, Size);
  }
  void copy(DeviceAddress To, DeviceAddress From, size_t Size) override {
    flushed().copy(To, From, Size);
  }
  void clear(DeviceAddress To, size_t NumUInt32) override {
    flushed().clear(To, NumUInt32);
  }
  void launch(const Function &F, const Entry &E, uint32_t Blocks,
              const int64_t *Words, size_t NumWords) override {
    flushed().launch(F, E, Blocks, Words, NumWords);
  }
  void launchGrid(const Function &F, const LaunchGrid &G, const int64_t *Words,
                  size_t NumWords) override {
    flushed().launchGrid(F, G, Words, NumWords);
  }
  bool pipe(const sluice_job &Job) override { return flushed().pipe(Job); }
  void mark(unsigned Mark) override { flushed().mark(Mark); }
  void waitFor(unsigned Mark) override { flushed().waitFor(Mark); }
  void finish() override { flushed().finish(); }
  bool isIdle() override { return flushed().isIdle(); }

  /// The launches that have gone in graphs since the last call.
  uint64_t takeNumReplayed() { return std::exchange(NumReplayed, 0); }

private:
  struct Held {
    Command Launch;
    size_t FirstWord;
    /// Without any, it conflicts with every other.
    size_t FirstFootprint, NumFootprints;
  };
  struct Known {
    unsigned TimesSeen = 0;
    bool IsRecent = false;
    std::unique_ptr<Graph> Made;
    /// Those that the graph has now.
    std::vector<int64_t> Words;
  };

  /// Starts what is held.
  Device &flushed();
  /// Returns false, with nothing started, if there is no graph for the run.
  bool replay();
  bool conflict(const Held &A, const Held &B) const;
  void forgetOld();

  std::unique_ptr<Device> Inner;
  bool HasGraphs;
  /// How often each function has been launched at once.
  std::map<const Function *, unsigned> Launched;
  std::vector<Held> Run;
  std::vector<int64_t> Words;
  std::vector<sluice_footprint> Footprints;
  /// By the functions, blocks and footprints of their launches.
  std::map<std::string, Known> Runs;
  std::string Key, Lost;
  uint64_t NumReplayed = 0;
};

} // namespace sluice::gpu

#endif
