// Starting a small kernel takes the host longer than the GPU. So small launches
// are held back until any other command comes. Simple ones that follow each
// other are merged, and a run that keeps coming is started as one graph.

#ifndef SLUICE_LIB_RUNTIME_BACKENDS_GPU_REPLAY_H
#define SLUICE_LIB_RUNTIME_BACKENDS_GPU_REPLAY_H

#include "Merging.h"
#include <map>
#include <utility>

namespace sluice::gpu {

/// If a launch that was held is refused, every later command throws Loss.
class Replay final : public Device {
public:
  Replay(std::unique_ptr<Device> Inner, bool HasGraphs)
      : Inner(std::move(Inner)), HasGraphs(HasGraphs) {}

  /// As launch. If there is a job, the launch uses no memory but that of its
  /// footprints. A run may end where one IsFirst of its job. If there are
  /// slots, they do the same as the launch.
  void offer(const Command &Launch, const sluice_job *Job, bool IsFirst,
             const std::vector<Slot> &AsSlots);
  /// Whether the last launch was one that the merger could have run.
  bool followsSlots() const { return FollowsSlots; }
  /// Throws, with no effect, if the device refuses to launch it.
  void setMerger(const Function &F, const Entry &E);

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

  /// Reports what has been merged and replayed since the last call.
  void report();

private:
  struct Held {
    Command Launch;
    size_t FirstWord;
    /// Without any, it conflicts with every other.
    size_t FirstFootprint, NumFootprints;
  };
  struct List {
    /// Makes sure that adding so much cannot fail.
    void makeRoom(size_t NumLaunches, size_t NumWords, size_t NumFootprints);
    void add(const Command &Launch, const sluice_footprint *First,
             size_t Count);
    /// It lasts until the next change.
    Command commandOf(const Held &H) const;
    void clear();

    std::vector<Held> Launches;
    std::vector<int64_t> Words;
    std::vector<sluice_footprint> Footprints;
  };
  struct Known {
    unsigned TimesSeen = 0;
    bool IsRecent = false;
    std::unique_ptr<Graph> Made;
    /// Those that the graph has now.
    std::vector<int64_t> Words;
  };

  /// Moves the simple launches to the run. If it throws, it has no effect.
  void merge();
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
  /// What is held: the run, and then the simple launches with their slots.
  List Run, Simple;
  std::vector<Slot> Slots;
  /// How many launches that was, and the function of the first.
  size_t NumOffered = 0;
  const Function *FirstOffered = nullptr;
  bool FollowsSlots = false;
  const Function *MergerFunction = nullptr;
  Entry MergerEntry = {};
  Grouping Groups;
  /// By the functions, blocks and footprints of their launches.
  std::map<std::string, Known> Runs;
  std::string Key, Lost;
  uint64_t NumReplayed = 0, NumMerged = 0, NumMergers = 0;
};

} // namespace sluice::gpu

#endif
