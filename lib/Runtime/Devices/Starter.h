// Starts a device on a thread of its own, so that the CPU can go on.

#ifndef SLUICE_LIB_RUNTIME_DEVICES_STARTER_H
#define SLUICE_LIB_RUNTIME_DEVICES_STARTER_H

#include "Devices/Devices.h"
#include "sluice/Runtime/Choice.h"
#include <map>

namespace sluice::rt {

/// Null if the device's module has none.
decltype(&sluice_backend_prepare) preparerOf(DeviceId Id);

/// The images of kernels and regions, by their ids.
class WantedCode {
public:
  void add(const sluice_batch &Batch);
  void load(DeviceId Id) const;

private:
  void add(uint64_t Id, const sluice_image *Images, uint32_t NumImages);

  std::map<uint64_t, std::pair<const sluice_image *, uint32_t>> All;
};

/// Begins to start the device and load the code, unless that has begun. Returns
/// whether it is time to call probeDevice: the start is over, or cannot be made
/// in this way.
bool startAside(DeviceId Id, const WantedCode &Code);
/// Returns once no start is under way, or after a few seconds.
void awaitStarts();

} // namespace sluice::rt

#endif
