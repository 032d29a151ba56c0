#include "Memory/ScratchBlocks.h"
#include <algorithm>
#include <cstdlib>
#include <new>

using namespace sluice::rt;

/// The blocks take no more than the first, or else so many times the greatest.
static constexpr uint64_t FreelyHeldInBytes = 256 << 20, MaxLargeBlocks = 4;
static constexpr size_t MaxBlocks = 64;

void *ScratchBlocks::find(const void *Owner, uint64_t SizeInBytes) {
  for (Block &Each : Blocks)
    if (Each.Owner == Owner && Each.SizeInBytes == SizeInBytes) {
      Each.Nest = Nest;
      return Each.Address;
    }
  return nullptr;
}

bool ScratchBlocks::hasRoomFor(uint64_t SizeInBytes) const {
  uint64_t Total = SizeInBytes, Greatest = SizeInBytes;
  for (const Block &Each : Blocks) {
    Total += Each.SizeInBytes;
    Greatest = std::max(Greatest, Each.SizeInBytes);
  }
  return Blocks.size() < MaxBlocks &&
         (Total <= FreelyHeldInBytes || Total / MaxLargeBlocks <= Greatest);
}

void *ScratchBlocks::add(const void *Owner, uint64_t SizeInBytes) noexcept {
  void *Address = std::malloc(SizeInBytes);
  try {
    if (Address)
      Blocks.push_back({Owner, SizeInBytes, Address, Nest});
  } catch (const std::bad_alloc &) {
    std::free(Address);
    return nullptr;
  }
  return Address;
}

void ScratchBlocks::freeOthers() {
  auto Others =
      std::partition(Blocks.begin(), Blocks.end(),
                     [&](const Block &Each) { return Each.Nest == Nest; });
  std::for_each(Others, Blocks.end(),
                [](const Block &Each) { std::free(Each.Address); });
  Blocks.erase(Others, Blocks.end());
}
