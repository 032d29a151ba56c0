// Memory that launches have shown to lie in arrays which unknown code cannot
// reach. It need not be all of that.

#ifndef SLUICE_LIB_RUNTIME_MEMORY_HIDDENRANGES_H
#define SLUICE_LIB_RUNTIME_MEMORY_HIDDENRANGES_H

#include "Memory/LaunchGeometry.h"
#include "sluice/Runtime/Lending.h"

namespace sluice::rt {

class HiddenRanges {
public:
  /// Flags are those of the launch.
  void add(const sluice_kernel &K, const LaunchGeometry &S, uint32_t Flags);
  /// Drops every range that meets these bytes, and returns the hull of all.
  sluice_range remove(sluice_range Bytes);
  void clear() { Count = 0; }

  const sluice_range *data() const { return Ranges.data(); }
  uint32_t size() const { return Count; }

private:
  std::array<sluice_range, 128> Ranges;
  uint32_t Count = 0;
};

} // namespace sluice::rt

#endif
