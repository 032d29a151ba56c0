// The real ranges of tables, kept until their indices may have changed. The
// owner reports every write, and clears this when it stops seeing them all.

#ifndef SLUICE_LIB_RUNTIME_MEMORY_INSPECTIONS_H
#define SLUICE_LIB_RUNTIME_MEMORY_INSPECTIONS_H

#include "Memory/LaunchGeometry.h"
#include <optional>

namespace sluice::rt {

struct Inspection {
  /// From Kernel->Inspect.
  std::vector<int64_t> Ranges;
  /// Of a list, once they have been looked for.
  std::optional<std::vector<ListRun>> Runs;
};

/// Whether the inspector is certain not to fault. Until a scatter's range is
/// known, it may yet turn out to overwrite a bound or a base of the launch. So
/// may the earlier parts of its nest, until their guards are checked.
bool canInspect(const LaunchGeometry &S, const sluice_kernel &K,
                bool FollowsParts);

/// Results last until the next change. `clear` and `empty` leave out those that
/// nothing can change.
class Inspections {
public:
  /// Null if this launch has not been inspected.
  Inspection *find(const LaunchGeometry &S, const sluice_kernel &K,
                   const int64_t *Args);
  /// Runs the kernel's inspector, whose inputs must be current.
  Inspection &inspect(const LaunchGeometry &S, const sluice_kernel &K,
                      const int64_t *Args);

  /// Does nothing for a read.
  void noteAccess(const Footprint &F);
  void noteAccesses(const LaunchGeometry &S) {
    if (!empty())
      for (const Footprint &F : S.Footprints)
        noteAccess(F);
  }
  void clear() { Entries.clear(); }
  bool empty() const { return Entries.empty(); }

private:
  struct Entry {
    uint64_t GeometryId;
    std::vector<int64_t> Scalars;
    Inspection Result;
    std::vector<Footprint> Indices;
  };
  /// Lasting are those that read no memory, in the default mode of arithmetic.
  std::vector<Entry> Entries, Lasting;
};

} // namespace sluice::rt

#endif
