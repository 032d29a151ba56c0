// What a netlist computes, on the host's own arithmetic. The Verilog is
// compared against this bit for bit, NaNs included.

#ifndef SLUICE_SPD_SIMULATOR_H
#define SLUICE_SPD_SIMULATOR_H

#include "sluice/SPD/Netlist.h"

namespace sluice::spd {

/// One run of a design, from sop to eop. Words are zero-extended.
struct Packet {
  size_t Length = 0;
  /// For each port: Length words for a stream, Entries words for a scalar or a
  /// table, and none for sop and eop.
  std::vector<std::vector<uint64_t>> Inputs, Outputs;

  /// With inputs of all zeros.
  Packet(const Netlist &Net, size_t Length);
};

/// Fills in P.Outputs.
void simulate(const Netlist &Net, Packet &P);

/// Count results of a cell that depends on nothing but the same element of its
/// operands. Operands that it does not have must be readable too.
void evaluate(const Cell &C, const std::array<const uint64_t *, 3> &Operands,
              uint64_t *Results, size_t Count);

} // namespace sluice::spd

#endif
