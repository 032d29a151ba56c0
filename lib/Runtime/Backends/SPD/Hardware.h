// A design, ready to run: what the spd, rtl and axi back ends share and where
// they differ.

#ifndef SLUICE_RUNTIME_BACKENDS_SPD_HARDWARE_H
#define SLUICE_RUNTIME_BACKENDS_SPD_HARDWARE_H

#include "DenseArray.h"
#include "Torus.h"
#include "sluice/Runtime/Backend.h"
#include "sluice/SPD/Simulator.h"
#include <functional>
#include <map>

namespace sluice::spd {

/// Fills in a packet's outputs, or says why not.
using Engine =
    std::function<bool(Packet &, const sluice_batch &, std::string &Why)>;

/// A whole grid, for a device that makes strips and attributes itself. If rows
/// are interleaved, it is one strip.
struct Trip {
  Box Grid;
  /// The cells whose results count.
  Box Owned;
  Torus Shape;
  /// Where each attribute bit is set, among the real cells.
  std::vector<Box> Bits;
  /// For each buffer, its cells, and those of them that nothing depends on.
  std::vector<DenseArray> Inputs;
  std::vector<Box> Skipped;
  /// To be filled in: for each buffer, and for each term if they are wanted.
  std::vector<DenseArray> *Results, *Terms;
  /// Of one element. It brings the settings, and takes back the totals.
  Packet Rest;
};

using TripEngine =
    std::function<bool(Trip &, const sluice_batch &, std::string &Why)>;

struct Hardware {
  Interface Host;
  Netlist Net;
  /// By the names of their modules.
  std::map<std::string, Netlist> Folds;
  /// What the image has after its text, if anything.
  std::string_view Model;
  /// One of them is opened, on first use.
  Engine Run;
  TripEngine RunTrip;
};

/// Each back end defines these five.
extern const char *const DeviceName;
extern const uint32_t DeviceFlags;
/// How many trips' worth of steps it likes to be given at once.
extern const uint32_t TripsInBatch;
bool probeDevice(std::string &Message);
bool openEngine(Hardware &H, const sluice_services &Services, std::string &Why);

} // namespace sluice::spd

#endif
