// A design, ready to run: what the spd and rtl back ends share and where they
// differ.

#ifndef SLUICE_RUNTIME_BACKENDS_SPD_HARDWARE_H
#define SLUICE_RUNTIME_BACKENDS_SPD_HARDWARE_H

#include "sluice/Runtime/Backend.h"
#include "sluice/SPD/Interface.h"
#include "sluice/SPD/Simulator.h"
#include <functional>

namespace sluice::spd {

/// Fills in a packet's outputs, or says why not.
using Engine =
    std::function<bool(Packet &, const sluice_batch &, std::string &Why)>;

/// Each back end defines these three. Net outlives the engine, which is empty
/// after a failure.
extern const char *const DeviceName;
bool probeDevice(std::string &Message);
Engine openEngine(const Netlist &Net, const sluice_services &Services,
                  std::string &Why);

struct Hardware {
  Interface Host;
  Netlist Net;
  std::optional<Netlist> Fold;
  /// Opened on first use, as that can take seconds.
  Engine Run;
};

/// The launches of one trip through a design: one for each of its first stages.
/// The later stages are bypassed.
using Launches = std::vector<const sluice_job *>;

enum class PassResult {
  Failed,
  Done,
  /// Done, and the source would have set errno to EDOM.
  DomainError
};

/// Packs, runs and unpacks. A failure leaves memory and accumulators untouched.
PassResult runPass(Hardware &H, const Launches &Jobs, const sluice_batch &Batch,
                   const sluice_services &Services, std::string &Why);

} // namespace sluice::spd

#endif
