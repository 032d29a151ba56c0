// Runs just what some accesses by the host depend on, and leaves the rest
// queued.
//
// A probe in host code, or a send to another rank, would otherwise end the
// cascade in every step. What has run of the jobs is closed under dependences.
// So any right order for the whole batch is still right when it skips that.

#ifndef SLUICE_LIB_RUNTIME_CPU_CONE_H
#define SLUICE_LIB_RUNTIME_CPU_CONE_H

#include "Queue.h"
#include <map>

namespace sluice::rt {

class Record;

class Cone {
public:
  /// What the host is likely to want.
  enum Extent {
    /// Just these cells.
    Cells,
    /// The whole face of the grid that they lie near.
    Faces
  };

  /// Finds what must run before the host makes these accesses. Returns 0 if
  /// that is little. Otherwise so many jobs had better run whole, before it is
  /// asked again.
  uint32_t find(const Queue &Waiting, const Footprint *Accesses, size_t Count,
                Extent Wanted);
  /// Runs what was found. Returns whether there was anything.
  bool run(Queue &Waiting, Record *Report);
  /// How many plain touches take about as long as the last search and run did.
  uint32_t costInTouches() const;

  /// After how many steps the faces have cost as much as a trip through memory;
  /// 0 if none has run. It is a power of two, and the same for ranks that have
  /// about the same grid, and neighbours along the same axes.
  static uint32_t depthForFaces(const Queue &Waiting);

private:
  /// The jobs that have one geometry and are not finished.
  struct Family {
    const LaunchGeometry *Geometry;
    uint32_t FirstJob;
    /// What is needed of the next that the search comes to.
    std::vector<Box> Needs;
  };

  std::vector<Family>::iterator familyOf(const LaunchGeometry *S);
  void passOn(const Box &Part, uint32_t Job, Family &Own);
  const std::vector<Meeting> &meetings(const LaunchGeometry &From,
                                       const LaunchGeometry &To);

  size_t NumFootprints = 0, NumMeetings = 0;
  /// The rows that the last run visited.
  double NumRows = 0;
  std::vector<Progress> Goals;
  std::vector<Family> Families;
  std::map<std::pair<uint64_t, uint64_t>, std::vector<Meeting>> Known;
};

} // namespace sluice::rt

#endif
