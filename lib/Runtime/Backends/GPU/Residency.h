// Tracks which bytes are current where, and moves as few as it can.

#ifndef SLUICE_LIB_RUNTIME_BACKENDS_GPU_RESIDENCY_H
#define SLUICE_LIB_RUNTIME_BACKENDS_GPU_RESIDENCY_H

#include "Changes.h"
#include "Copier.h"
#include "Memory.h"
#include <set>

namespace sluice::gpu {

/// For each stream and then each table, the hull of its footprints. It is empty
/// for one that is not reached.
std::vector<Range> hullsOfSources(const sluice_job &Job);
/// The bytes that a job moves through the GPU for one of those.
double trafficOf(const sluice_job &Job, Range Hull);

class Residency {
public:
  Residency(Driver &Owner, Device &D, Staging &Small)
      : Place(D), Bus(Owner, D, Small) {}

  /// Gives the jobs' data, and More, a place on the device. Every job that has
  /// been acquired must have been started.
  void reserve(const sluice_job *Jobs, size_t NumJobs,
               std::vector<Range> More = {});
  int64_t offsetAt(int64_t Address) const { return Place.offsetAt(Address); }

  /// Uploads what a reserved job needs, and takes it that the job will write
  /// what it may. If it then does not run, the host must run it after a sync.
  void acquire(const sluice_job &Job);
  /// The acquired jobs may also store anything in the bytes of R that are not
  /// current on the device, and the same values in the others.
  void spoil(Range R);

  /// As in sluice_backend.
  void touch(const sluice_footprint &F);
  /// Brings all but Kept up to date on the host, which may then change it. What
  /// is sent again gets a twin, if all of the mirror would fit TwinsInBytes.
  void lend(const RangeSet &Kept, uint64_t TwinsInBytes);
  /// As in the last call of lend.
  uint64_t maxTwinsInBytes() const { return MaxTwinsInBytes; }
  bool holds() const { return !Present.empty(); }
  size_t sizeInBytes() const { return Place.sizeInBytes(); }
  bool isStale(Range R) const { return Stale.meets(R); }
  /// Whether the host has spent more on touches since the last job than it
  /// would on fetching everything.
  bool isWorthSyncing() const;

  /// Lends everything, and frees the device's memory.
  void evict();

private:
  std::vector<Staging::Transfer> transfersOf(const RangeSet &Bytes) const;
  /// Takes what the device still has out of Bytes.
  void wake(RangeSet &Bytes, void (*Read)(char *, Range));
  /// Makes room for twins of those that have been lent, and returns them.
  std::vector<Range> prepareTwins(const RangeSet &Bytes);
  void upload(RangeSet &Bytes, void (*Read)(char *, Range));
  void download(const RangeSet &Bytes);
  void fillSmallGaps(RangeSet &Bytes) const;
  /// Adds what must be uploaded for F, by whether it is certain to be mapped.
  void findMissing(const sluice_footprint &F, RangeSet &Valid,
                   RangeSet &Doubtful) const;
  void makeTwin(const ByteRuns &Cover);
  void markWritten(const sluice_footprint &F);

  Mirror Place;
  Copier Bus;
  /// Where the device's bytes are current, and the part of that in which the
  /// host may lack some.
  RangeSet Present, Stale;
  RangeSet Lent;
  /// Outside Present: the device has the twin's bytes, and the host may too.
  RangeSet Dormant;
  uint64_t MaxTwinsInBytes = 0;
  Changes Written;
  /// Footprints with wide gaps and their flags, for which acquire has nothing
  /// more to do. Finding that out takes a look at each row.
  std::set<std::pair<ByteRuns, uint32_t>> Settled;
  int64_t UploadedInBytes = 0;
  /// Since the last job.
  int64_t NumTouches = 0, NumMisses = 0;
};

} // namespace sluice::gpu

#endif
