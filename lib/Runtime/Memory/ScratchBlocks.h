// The blocks behind sluice_scratch. They last from step to step, so that each
// page is mapped once, and a step uses the arrays that the one before did.

#ifndef SLUICE_LIB_RUNTIME_MEMORY_SCRATCHBLOCKS_H
#define SLUICE_LIB_RUNTIME_MEMORY_SCRATCHBLOCKS_H

#include <cstdint>
#include <vector>

namespace sluice::rt {

class ScratchBlocks {
public:
  ScratchBlocks() = default;
  ScratchBlocks(const ScratchBlocks &) = delete;
  ~ScratchBlocks() { freeAll(); }

  void beginNest() { ++Nest; }
  /// Null if there is none.
  void *find(const void *Owner, uint64_t SizeInBytes);
  /// Whether the others may stay beside a new block of this size.
  bool hasRoomFor(uint64_t SizeInBytes) const;
  /// Null if there is no memory.
  void *add(const void *Owner, uint64_t SizeInBytes) noexcept;

  /// No launch may wait for either. The first keeps what this nest has got.
  void freeOthers();
  void freeAll() {
    beginNest();
    freeOthers();
  }

private:
  struct Block {
    const void *Owner;
    uint64_t SizeInBytes;
    void *Address;
    /// The last that has asked for it.
    uint64_t Nest;
  };

  std::vector<Block> Blocks;
  uint64_t Nest = 0;
};

} // namespace sluice::rt

#endif
