// Turns small, simple launches into slots of the merger, and finds those that
// can share one launch of it.

#ifndef SLUICE_LIB_RUNTIME_BACKENDS_GPU_MERGING_H
#define SLUICE_LIB_RUNTIME_BACKENDS_GPU_MERGING_H

#include "Device.h"
#include "sluice/Runtime/GPUMerging.h"
#include <array>
#include <unordered_map>

namespace sluice::gpu {

/// Its FirstBlockWord is the number of its launch, until it is packed.
using Slot = std::array<int64_t, NumSlotWords>;

/// Null if the image has no assignments.
const MergingTrailer *trailerOf(const sluice_image &Image);

/// Of a launch with these words on the device; none if it is too large.
std::vector<Slot> slotsOf(const MergingTrailer &Trailer, const sluice_kernel &K,
                          const int64_t *Words);

/// Launches of which no two conflict, and their slots.
struct Group {
  std::vector<size_t> Launches, Slots;
};

class Grouping {
public:
  /// Groups whose order keeps that of any two launches that conflict. A launch
  /// whose own assignments conflict is alone. They last until the next call.
  const std::vector<Group> &groupsOf(const std::vector<Slot> &Slots);

private:
  /// By the cells that the slots reach.
  std::unordered_map<std::string, std::vector<Group>> Known;
  std::string Key;
};

using MergerWords = std::array<int64_t, NumMergerWords>;

/// Returns the number of blocks.
uint32_t pack(const Group &G, const std::vector<Slot> &Slots,
              uint32_t ThreadsPerBlock, MergerWords &Into);

} // namespace sluice::gpu

#endif
