// A netlist as Verilog-2005 with an AXI4-Stream top level. docs/hardware.md
// describes the ports. Back ends use this, so it needs no LLVM.

#ifndef SLUICE_VERILOG_VERILOG_H
#define SLUICE_VERILOG_VERILOG_H

#include "sluice/SPD/Products.h"
#include "sluice/SPD/Simulator.h"

namespace sluice::verilog {

/// Where the streams lie in tdata: in port order from bit 0, each in whole
/// bytes.
struct Beat {
  explicit Beat(const std::vector<spd::Port> &Ports);

  struct Field {
    unsigned Port, OffsetInBytes, SizeInBytes;
  };
  std::vector<Field> Fields;
  /// At least 1.
  unsigned SizeInBytes = 0;
};

/// Whether the top level has the cfg_ ports, for scalars and tables.
bool hasSettings(const spd::Netlist &Net);

inline uint32_t addressOf(unsigned Port, uint32_t Entry) {
  return Port << 16 | Entry;
}

inline std::string topNameOf(const spd::Netlist &Net) {
  return Net.Name + "_axis";
}

/// The top level, then the operators that it needs; a file for each module.
std::vector<spd::Source> generate(const spd::Netlist &Net);

/// The same for one operator, such as sl_float_add.
std::vector<spd::Source> filesOf(const std::string &Operator);

/// Files, and then the library's modules that they need and lack.
std::vector<spd::Source> withModules(std::vector<spd::Source> Files);

/// Makes the files cut products into pieces of this size, and not the default.
void fitProducts(std::vector<spd::Source> &Files, const spd::Multiplier &DSP);

/// A testbench that sends P twice under random back-pressure, with a reset in
/// the middle of an earlier try, and checks the outputs against those in P.
spd::Source generateTestbench(const spd::Netlist &Net, const spd::Packet &P);

} // namespace sluice::verilog

#endif
