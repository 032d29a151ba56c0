// The geometry of a launch: everything but its scalars. A time loop repeats a
// few geometries, so their footprints and guards are worked out once.

#ifndef SLUICE_LIB_RUNTIME_MEMORY_LAUNCHGEOMETRY_H
#define SLUICE_LIB_RUNTIME_MEMORY_LAUNCHGEOMETRY_H

#include "Geometry/Overlap.h"
#include "Memory/Lists.h"
#include <array>
#include <string>
#include <unordered_map>
#include <vector>

namespace sluice::rt {

/// How a launch's dependences on itself run along one dimension.
enum class Order : uint8_t {
  Free,    ///< None crosses it: parts may run in any order.
  Forward, ///< Parts may run in rising order.
  Tangled, ///< It must not be cut.
};

using Orders = std::array<Order, NumDims>;

inline bool isOrdered(const Orders &Ordering) { return Ordering != Orders{}; }

struct LaunchGeometry {
  /// Never reused by this thread.
  uint64_t Id = 0, KernelId = 0;
  Box Domain;
  /// If not 0, this is a run of a list: iteration (c, 0, r) or (0, c, r) of
  /// Domain is the launch's iteration (c * SlabLength + r) * Gap from its
  /// first.
  int64_t SlabLength = 0, Gap = 1;
  double Work = 0;
  std::vector<Footprint> Footprints;
  Orders Ordering = {};
  /// Why a guard fails; empty if all hold.
  std::string Failure;
  /// Whether Failure is only about a table, so that its real range may do.
  bool FailsOnTable = false;
  /// Whether an input and an output are one array.
  bool IsInPlace = false;
  /// Whether it has tables that stand for their whole static range.
  bool HasLooseTables = false;
  /// Set once a loose table has seemed to meet another write.
  bool PrefersInspection = false;
  /// Launches since an inspection was last used again.
  uint32_t LaunchesSinceReuse = 0;
  /// The last batch that it was queued in.
  uint64_t Batch = 0;

  bool conflictsWith(const Footprint &F) const;
  bool conflictsWith(const LaunchGeometry &Other) const;
};

inline bool isLooseTable(const Footprint &F) {
  return isTable(F) && F.Flags & SLUICE_ACCESS_CONDITIONAL;
}

/// What the runtime knows of a launch beyond its arguments.
struct Refinement {
  /// From Kernel->Inspect, or null for the static ranges.
  const int64_t *TableRanges = nullptr;
  /// A bit for each stream that reads a private copy, and so has no footprint.
  uint64_t CopiedStreams = 0;
  /// The launch is this part of one whose guards hold, and TableRanges is the
  /// run's.
  const ListRun *Run = nullptr;
};

class GeometryCache {
public:
  /// The result lasts until the next trim.
  LaunchGeometry &get(sluice_kernel &K, const int64_t *Args, Refinement Known);
  LaunchGeometry &get(sluice_kernel &K, const int64_t *Args);
  /// If there are many geometries, forgets those that have not been used
  /// lately.
  void trim() {
    if (Entries.size() > Capacity)
      dropOldEntries();
  }
  /// Whether a trim is so overdue that it is worth emptying the queue for it.
  bool overflows() const { return Entries.size() > 8 * Capacity; }

private:
  struct Entry {
    std::vector<int64_t> Key;
    LaunchGeometry Value;
    uint64_t LastUse = 0;
  };
  static constexpr size_t Capacity = 1024;

  Entry &find(sluice_kernel &K, const int64_t *Args, Refinement Known);
  void dropOldEntries();

  std::unordered_multimap<uint64_t, Entry> Entries;
  /// Unrefined entries by a few of their words, to be tried before all else.
  std::array<Entry *, 256> Recent = {};
  std::vector<int64_t> Key;
  uint64_t Clock = 0;
};

} // namespace sluice::rt

#endif
