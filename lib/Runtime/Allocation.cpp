// Allocates and frees for host code while launches wait. A block that no launch
// uses is freed at once, so a new block never meets a waiting launch, unless it
// is one of those that are held.

#include "EntryScope.h"
#include "Hooks.h"
#include "sluice/Runtime/Calls.h"
#include "sluice/Runtime/Scratch.h"
#include <cerrno>
#include <cstddef>

using namespace sluice::rt;

static void *allocateAnew(uint64_t SizeInBytes, uint64_t Alignment,
                          bool IsZeroed) {
  int Saved = errno;
  void *Block = IsZeroed ? std::calloc(SizeInBytes, 1)
                : Alignment <= alignof(std::max_align_t)
                    ? std::malloc(SizeInBytes)
                    : std::aligned_alloc(Alignment, SizeInBytes);
  errno = Saved;
  // A device may have a copy of these bytes, from beside an array.
  if (Block && IsZeroed)
    sluice_touch(Block, SizeInBytes, true);
  return Block;
}

void *sluice_allocate(sluice_allocator *Allocator, uint64_t SizeInBytes,
                      uint64_t Alignment, uint32_t Flags,
                      uint64_t *ToClearInBytes) {
  countCall();
  if (!sluice_pending)
    return nullptr;
  Session &Own = *Session::current();
  void *Block = nullptr;
  bool IsValid =
      Alignment >= sizeof(void *) && !(Alignment & (Alignment - 1)) &&
      (Alignment <= alignof(std::max_align_t) || SizeInBytes % Alignment == 0);
  if (IsValid && isSystemAllocator(*Allocator)) {
    if (Own.admits(Flags))
      Block = Own.heldBlocks().takeFitting(SizeInBytes, Alignment);
    if (Block) {
      Own.noteReach(Flags);
      if (ToClearInBytes)
        *ToClearInBytes = SizeInBytes;
    } else if (Own.heldBlocks().allowsMore(SizeInBytes)) {
      Block = allocateAnew(SizeInBytes, Alignment, ToClearInBytes);
    }
  }
  if (!Block)
    sluice_sync();
  return Block;
}

int32_t sluice_free(sluice_allocator *Allocator, void *Block) {
  countCall();
  if (sluice_pending && !isSystemAllocator(*Allocator))
    sluice_sync();
  if (!sluice_pending || !Block)
    return 0;
  Session &Own = *Session::current();
  uint64_t SizeInBytes = malloc_usable_size(Block);
  const Footprint Bytes = footprintOfBytes(reinterpret_cast<intptr_t>(Block),
                                           SizeInBytes, SLUICE_ACCESS_WRITES);
  Own.hiddenRanges().remove({Bytes.First, Bytes.End});
  if (Own.tryIdleTouch(Bytes))
    return 0;
  if (Own.heldBlocks().isFull()) {
    HeldBlocks::Block Oldest = Own.heldBlocks().takeOldest();
    sluice_touch(Oldest.Address, Oldest.SizeInBytes, true);
    std::free(Oldest.Address);
  }
  if (sluice_pending)
    Own.heldBlocks().add({Block, SizeInBytes});
  return sluice_pending;
}

void *sluice_scratch(const void *Owner, uint64_t SizeInBytes) {
  Session *Own = Session::current();
  if (!Own)
    return nullptr;
  ScratchBlocks &Blocks = Own->scratchBlocks();
  if (void *Known = Blocks.find(Owner, SizeInBytes))
    return Known;
  EntryScope Scope;
  if (Blocks.hasRoomFor(SizeInBytes))
    if (void *New = Blocks.add(Owner, SizeInBytes))
      return New;
  Own->sync();
  Blocks.freeOthers();
  return Blocks.add(Owner, SizeInBytes);
}
