// The launches that a thread is holding back.

#ifndef SLUICE_LIB_RUNTIME_QUEUE_H
#define SLUICE_LIB_RUNTIME_QUEUE_H

#include "CPU/Progress.h"
#include "Memory/LaunchGeometry.h"
#include <optional>

namespace sluice::rt {

/// A job that goes on with the launch of the one before it. Devices never see
/// one.
constexpr uint32_t JobContinues = 1U << 31;

sluice_job makeJob(const sluice_kernel &K, int64_t *Args,
                   const LaunchGeometry &S, uint32_t Flags, uint64_t Step);

/// Whether F includes the calling thread's errno.
bool reachesErrno(const Footprint &F);

class Queue {
public:
  bool empty() const { return Jobs.empty(); }
  uint32_t size() const { return Jobs.size(); }
  uint32_t numSteps() const { return NumSteps; }
  double work() const { return Work; }
  bool setsErrno() const { return SetsErrno; }
  const LaunchGeometry *const *geometries() const { return Geometries.data(); }
  /// For each job, the iterations that have run ahead of the rest.
  const Progress *done() const { return Done.data(); }
  bool hasRunAhead() const { return RanAhead; }
  void markDone(uint32_t Job, const Progress &Now) {
    Done[Job] = Now;
    RanAhead = true;
  }

  /// Makes sure that pushing this much cannot fail.
  void reserve(size_t NumJobs, size_t NumWords, size_t NumFootprints);
  /// Copies the job's arguments, and the one element of each of CopiedStreams.
  /// If memory runs out, the queue stays as it was.
  void push(const sluice_job &Job, LaunchGeometry &S, uint64_t CopiedStreams);
  /// The result lasts until the next change.
  const sluice_job *jobs();
  /// Says in which round of its stub's loops the last job was launched.
  void setRound(uint32_t Round) { Storages.back().Round = Round; }
  /// Puts the jobs of each round together if that is right and may pay, and
  /// then gives where each round ends. The queue must be cleared before any
  /// change.
  std::vector<uint32_t> sortByRounds();
  /// Drops the jobs of which nothing is left, and visits each first.
  template <typename Function> void dropFinished(Function Visit) {
    uint32_t NumKept = 0;
    for (uint32_t J = 0; J != size(); ++J)
      if (Done[J].isFinished())
        Visit(Jobs[J]);
      else
        move(J, NumKept++);
    if (NumKept != size())
      keepFirst(NumKept);
  }
  void dropFirst(uint32_t NumJobs);
  void clear() { dropFirst(size()); }

  /// Whether an access by the host would see or disturb a queued job.
  bool conflictsWith(const Footprint &F);
  bool conflictsWith(const LaunchGeometry &S);
  bool maySetErrnoIn(const Footprint &F) const;

  /// Of a queued grid that a table of S lies in.
  std::optional<Planes> planesAround(const LaunchGeometry &S) const;

private:
  struct Storage {
    size_t FirstWord;
    uint64_t CopiedStreams;
    uint32_t Round = 0;
  };
  /// The bounds of one geometry's writes or reads that lie together.
  struct Span {
    int64_t First, End;
    LaunchGeometry *Owner;
  };

  bool areRoundsApart() const;
  void addSpans(LaunchGeometry &S);
  void account(uint32_t Job);
  void accountAnew();
  void move(uint32_t From, uint32_t To);
  void keepFirst(uint32_t NumJobs);

  std::vector<sluice_job> Jobs;
  std::vector<LaunchGeometry *> Geometries;
  std::vector<Progress> Done;
  std::vector<Storage> Storages;
  std::vector<int64_t> Words;
  /// Those that write come first.
  std::vector<Span> Spans;
  size_t NumWrittenSpans = 0;
  uint64_t Batch = 1;
  uint32_t NumSteps = 0;
  double Work = 0;
  bool SetsErrno = false, RanAhead = false, HasLooseTables = false;
};

} // namespace sluice::rt

#endif
