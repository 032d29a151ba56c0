// The Verilog of a netlist, built with Verilator and driven through its ports.

#ifndef SLUICE_VERILOG_MODEL_H
#define SLUICE_VERILOG_MODEL_H

#include "sluice/Verilog/Verilog.h"
#include <random>

namespace sluice::verilog {

class Instance;

struct Activity {
  /// From the first beat offered to the last beat taken.
  uint64_t Cycles = 0;
  /// The cycles in which a beat was held back, on either side.
  uint64_t Stalls = 0;
};

/// Builds the design, or finds it in the cache. Returns a shared library that
/// runs without Verilator, or says why not.
std::optional<std::string> buildLibrary(const spd::Netlist &Net,
                                        std::string &Why);

class Model {
public:
  /// Library is what buildLibrary made of Net. If it is empty or for another
  /// machine, a new one is built. Net must outlive the model. Returns null and
  /// says why if it cannot.
  static std::unique_ptr<Model>
  load(const spd::Netlist &Net, std::string_view Library, std::string &Why);
  ~Model();

  /// Fills in P.Outputs. The sender and the receiver each pause in StallPercent
  /// of the cycles, which is below 100. Fails if the design breaks the
  /// protocol.
  std::optional<Activity> run(spd::Packet &P, unsigned StallPercent,
                              std::string &Why);

private:
  explicit Model(const spd::Netlist &Net);
  void loadSettings(const spd::Packet &P);

  const spd::Netlist &Net;
  std::unique_ptr<Instance> Top;
  std::minstd_rand Random;
};

} // namespace sluice::verilog

#endif
