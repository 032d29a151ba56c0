// One thread's context on a device other than the CPU.

#ifndef SLUICE_LIB_RUNTIME_DEVICES_CONNECTION_H
#define SLUICE_LIB_RUNTIME_DEVICES_CONNECTION_H

#include "Devices/Devices.h"
#include "Geometry/Overlap.h"
#include "Memory/HiddenRanges.h"
#include "Process.h"
#include "sluice/Runtime/Choice.h"
#include <utility>

namespace sluice::rt {

/// SLUICE_JOB_* for this thread's floating-point mode.
uint32_t floatModeFlags();

/// Null if the device's module has none.
decltype(&sluice_backend_lend) lenderOf(DeviceId Id);

/// Functions that return text give null for success, or else the reason, which
/// lasts until the next call.
class Connection {
public:
  Connection() = default;
  Connection(const Connection &) = delete;
  Connection &operator=(const Connection &) = delete;
  ~Connection() {
    close();
    release();
  }

  bool isOpenTo(DeviceId Id) const { return Backend && Device == Id; }
  /// Whether some data is current only on the device, or mirrored there.
  bool holds() const { return Holds; }
  bool hasLent() const { return SpareInBytes.has_value(); }
  bool runsInPlace() const { return Backend->Flags & SLUICE_BACKEND_IN_PLACE; }
  bool waitsForErrno() const {
    return Backend->Flags & SLUICE_BACKEND_WAITS_FOR_ERRNO;
  }
  bool wantsExactTables() const {
    return Backend->Flags & SLUICE_BACKEND_EXACT_TABLES;
  }

  /// Must come before the device is opened or given a job. Returns false if its
  /// driver may be gone, as the thread or the process is ending. Otherwise an
  /// exit by another thread waits for release.
  bool claim(DeviceId Id);
  void release() {
    if (std::exchange(IsClaimed, false))
      allowExit();
  }
  /// In the child of a fork, the context on a driver is the parent's.
  void resetAfterFork();

  /// Closes the context on any other device first.
  const char *open(DeviceId Id);
  void close();

  const char *refusalOf(const sluice_job &Job);
  uint32_t depthFor(const sluice_region &Region);
  /// Returns how many jobs ran. If not all, lastMessage says why.
  uint32_t run(const sluice_batch &Batch);
  const char *lastMessage() const { return Message.Text; }

  /// These stop the program if the device has lost the data.
  void touch(const Footprint *Footprints, size_t Count);
  void sync();
  /// As sync, but the device may keep these bytes, and copies of the others.
  void lend(const HiddenRanges &Kept);

  /// Under the automatic choice: the time that running jobs and moving data
  /// have taken since the last call.
  double takeSeconds() { return std::exchange(BusySeconds, 0); }

private:
  void afterTransfer(bool Succeeded, const sluice_message &Why);

  DeviceId Device = Cpu;
  const sluice_backend *Backend = nullptr;
  void *Context = nullptr;
  bool Holds = false, IsClaimed = false;
  /// Set if it has lent since the last sync: the host memory that it may take.
  std::optional<uint64_t> SpareInBytes;
  /// Some drivers start only with the first job.
  bool AwaitsFirstJob = false;
  double BusySeconds = 0;
  sluice_message Message = {};
};

} // namespace sluice::rt

#endif
