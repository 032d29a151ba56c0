// Device memory: buffers, and the mirror of the host's address space.

#ifndef SLUICE_LIB_RUNTIME_BACKENDS_GPU_MEMORY_H
#define SLUICE_LIB_RUNTIME_BACKENDS_GPU_MEMORY_H

#include "Device.h"
#include "Ranges.h"

namespace sluice::gpu {

struct OutOfMemory : Failure {
  explicit OutOfMemory(size_t SizeInBytes);
};

/// An allocation. Dropping it waits for the device.
class Buffer {
public:
  Buffer() = default;
  Buffer(Device &D, size_t SizeInBytes);
  Buffer(Buffer &&Other) noexcept { *this = std::move(Other); }
  Buffer &operator=(Buffer &&Other) noexcept;
  ~Buffer();

  DeviceAddress address() const { return Address; }
  size_t size() const { return SizeInBytes; }
  /// Makes it at least this large. Returns whether it is a new one.
  bool grow(Device &D, size_t Wanted);

private:
  Device *Owner = nullptr;
  DeviceAddress Address = 0;
  size_t SizeInBytes = 0;
};

/// Gives ranges of host addresses a place on the device. Inside one range the
/// two addresses differ by a constant, so strides and aliasing carry over, and
/// by a multiple of 256, so alignment does too.
class Mirror {
public:
  explicit Mirror(Device &D) : D(D) {}

  /// Contents are kept, but may move. Ranges need not be valid host memory.
  void reserve(const std::vector<Range> &Ranges);
  /// What to add to the addresses of the reserved range that holds Address.
  int64_t offsetAt(int64_t Address) const;
  /// Cuts R where its offset changes, and drops what is not reserved.
  std::vector<Range> split(Range R) const;

  size_t sizeInBytes() const;
  void clear() { Segments.clear(); }

private:
  struct Segment {
    Range Host;
    Buffer Memory;
  };
  /// Keyed by Host.End.
  using Map = std::map<int64_t, Segment>;

  void merge(Range R);

  Device &D;
  Map Segments;
};

} // namespace sluice::gpu

#endif
