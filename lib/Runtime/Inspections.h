// The real ranges of tables, kept until their indices may have changed. The
// owner reports every write, and clears this when it stops seeing them all.

#ifndef SLUICE_LIB_RUNTIME_INSPECTIONS_H
#define SLUICE_LIB_RUNTIME_INSPECTIONS_H

#include "Shape.h"

namespace sluice::rt {

class Inspections {
public:
  /// The ranges for this launch, or null. They last until the next change.
  const int64_t *find(const Shape &S, const sluice_kernel &K,
                      const int64_t *Args) const;
  /// Runs the kernel's inspector, whose inputs must be current.
  const int64_t *inspect(const Shape &S, const sluice_kernel &K,
                         const int64_t *Args);

  /// Does nothing for a read.
  void noteAccess(const Footprint &F);
  void clear() { Entries.clear(); }
  bool empty() const { return Entries.empty(); }

private:
  struct Entry {
    uint64_t ShapeId;
    std::vector<int64_t> Scalars, Ranges;
    std::vector<Footprint> Indices;
  };
  std::vector<Entry> Entries;
};

} // namespace sluice::rt

#endif
