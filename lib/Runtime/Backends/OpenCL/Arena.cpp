// Blocks take the first gap that fits, and keep their offsets for life.

#include "Arena.h"
#include <algorithm>

using namespace sluice;
using namespace sluice::opencl;

static constexpr size_t Alignment = 256, LeastInBytes = 1 << 20;
/// A buffer of this size is not worth shrinking.
static constexpr size_t KeptInBytes = 64 << 20;

Result Arena::resize(size_t SizeInBytes) noexcept {
  Result Status = Success;
  Owned Fresh(
      D.CreateBuffer(D.Context, MemReadWrite, SizeInBytes, nullptr, &Status),
      D.ReleaseMemObject);
  for (auto [First, End] : Blocks)
    if (Status == Success)
      Status = D.EnqueueCopyBuffer(Queue, buffer(), Fresh.get(), First, First,
                                   End - First, 0, nullptr, nullptr);
  // A driver may find that it has no room only when the buffer is first used.
  if (Status == Success)
    Status = D.Finish(Queue);
  if (Status == Success) {
    Memory = std::move(Fresh);
    Capacity = SizeInBytes;
  }
  return Status;
}

gpu::DeviceAddress Arena::allocate(size_t SizeInBytes) {
  if (SizeInBytes > D.MemoryInBytes)
    return 0;
  size_t Size = (std::max<size_t>(SizeInBytes, 1) + Alignment - 1) & -Alignment;
  size_t Place = Alignment;
  for (auto [First, End] : Blocks) {
    if (First - Place >= Size)
      break;
    Place = End;
  }
  // An FPGA's line buffers take no cell that starts in the buffer's last word.
  if (size_t Needed = Place + Size + Alignment; Needed > Capacity) {
    if (Needed > D.MemoryInBytes)
      return 0;
    size_t Roomy = std::min<size_t>(std::max(Needed + Needed / 2, LeastInBytes),
                                    D.MemoryInBytes);
    Result Status = resize(Roomy) == Success ? Success : resize(Needed);
    if (Status == InvalidBufferSize ||
        (Status <= MemObjectAllocationFailure && Status >= OutOfHostMemory))
      return 0;
    check(Status, "allocating device memory");
  }
  Blocks.emplace(Place, Place + Size);
  return Place;
}

void Arena::release(gpu::DeviceAddress Block) noexcept {
  Blocks.erase(Block);
  size_t Used = Blocks.empty() ? 0 : Blocks.rbegin()->second;
  if (Capacity > KeptInBytes && Used < Capacity / 8)
    resize(std::max(2 * Used, LeastInBytes));
}
