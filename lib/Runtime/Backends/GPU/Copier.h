// Moves arrays between the host and their mirror. Where the driver allows it, a
// large transfer has a queue of its own, and waits only for the kernels that
// use its bytes. So arrays go there while the first step runs, and come back
// while the last one does.

#ifndef SLUICE_LIB_RUNTIME_BACKENDS_GPU_COPIER_H
#define SLUICE_LIB_RUNTIME_BACKENDS_GPU_COPIER_H

#include "Staging.h"
#include <optional>

namespace sluice::gpu {

class Copier {
public:
  using Transfers = std::vector<Staging::Transfer>;

  Copier(Driver &Owner, Device &D, Staging &Bus)
      : Owner(Owner), D(D), Bus(Bus) {}

  /// A command that is given before the next noteStarted uses these bytes.
  void noteUse(Range Bytes, bool Writes);
  /// The commands go through this much memory.
  void noteTraffic(double SizeInBytes) { LatestInBytes += SizeInBytes; }
  void noteStarted();

  /// As in Staging. While a large download has to wait, Prepare gets its parts,
  /// perhaps on several threads at once.
  void upload(const Transfers &All, const Staging::Handler &Fill);
  void download(const Transfers &All, const Staging::Handler &Deliver,
                const std::function<void(Range)> &Prepare);

  /// Waits for the device, and forgets all uses.
  void reset();

private:
  /// The commands are cut into periods, which count from 1. Each but the
  /// current one ends in a mark.
  using Period = uint64_t;
  struct LastUse {
    Period Any = 0, Write = 0;
  };

  /// Null if these go through the kernels' own queue.
  Staging *besideFor(const Transfers &All);
  Period lastUseOf(Range Bytes, Period LastUse::*Kind) const;
  void await(Period P);

  Driver &Owner;
  Device &D;
  Staging &Bus;
  std::unique_ptr<Device> Second;
  std::optional<Staging> Beside;
  bool HasTriedSecond = false;

  Period Current = 1;
  /// Its traffic before the last noteStarted, and since.
  double TrafficInBytes = 0, LatestInBytes = 0;
  std::map<std::pair<int64_t, int64_t>, LastUse> Uses;
  /// Any byte may have been used in it.
  Period Forgotten = 0;
};

} // namespace sluice::gpu

#endif
