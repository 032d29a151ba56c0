// Transfers go through a ring of pinned buffers: while the bus moves one, the
// host fills or empties the next.

#ifndef SLUICE_LIB_RUNTIME_BACKENDS_GPU_STAGING_H
#define SLUICE_LIB_RUNTIME_BACKENDS_GPU_STAGING_H

#include "Device.h"
#include "Ranges.h"
#include <functional>

namespace sluice::gpu {

/// Cuts a range into shares, which several threads visit at once.
void forEachShare(Range Whole, const std::function<void(Range)> &Visit);

class Staging {
public:
  /// A transfer of this size is timed, and is complete on return.
  static constexpr int64_t LargeInBytes = 8 << 20;

  /// Handles the staged bytes of a part of a range. It must not throw, and may
  /// run on several threads at once.
  using Handler = std::function<void(Range Part, char *Staged)>;

  /// Bytes is in any numbering, and lies at Bytes + Offset on the device.
  struct Transfer {
    Range Bytes;
    int64_t Offset;
  };

  static int64_t sizeOf(const std::vector<Transfer> &Transfers);

  Staging(Device &D, int64_t SlotInBytes);

  /// Fill has been called for all of it on return.
  void upload(const std::vector<Transfer> &Transfers, const Handler &Fill);
  /// Waits for the device.
  void download(const std::vector<Transfer> &Transfers, const Handler &Deliver);

  void write(DeviceAddress To, const void *From, int64_t SizeInBytes);
  void read(void *To, DeviceAddress From, int64_t SizeInBytes);

private:
  /// The next Size bytes of the ring. Before a slot is used again the device is
  /// done with it, and Reuse has been called.
  char *take(int64_t Size, const std::function<void()> &Reuse);

  template <typename MoveFn, typename FinishFn>
  void forEachPiece(const char *Key, const std::vector<Transfer> &Transfers,
                    MoveFn Move, FinishFn Finish);

  Device &D;
  const int64_t SlotInBytes;
  char *Ring;
  unsigned Slot = 0;
  int64_t UsedInBytes = 0;
};

} // namespace sluice::gpu

#endif
