#include "Memory/HiddenRanges.h"

using namespace sluice::rt;

sluice_range HiddenRanges::remove(sluice_range Bytes) {
  sluice_range Hull = Bytes;
  for (uint32_t I = Count; I--;)
    if (sluice_range R = Ranges[I];
        R.First < Bytes.End && Bytes.First < R.End) {
      Hull = {std::min(Hull.First, R.First), std::max(Hull.End, R.End)};
      Ranges[I] = Ranges[--Count];
    }
  return Hull;
}

void HiddenRanges::add(const sluice_kernel &K, const LaunchGeometry &S,
                       uint32_t Flags) {
  for (const Footprint &F : S.Footprints) {
    const uint32_t Source = F.Source + (isTable(F) ? K.NumStreams : 0);
    // A conditional access may seem to leave its array.
    if (Source >= SLUICE_MAX_HIDDEN_SOURCES ||
        !(Flags / SLUICE_LAUNCH_HIDDEN_SOURCE >> Source & 1) ||
        F.Flags & SLUICE_ACCESS_CONDITIONAL)
      continue;
    const sluice_range Joined = remove({F.First, F.End});
    if (Count != Ranges.size())
      Ranges[Count++] = Joined;
  }
}
