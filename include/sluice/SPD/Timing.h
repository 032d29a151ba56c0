// When each cell of a netlist runs, and the delays that make operands meet.
//
// The whole pipeline moves one element a cycle, so a cell's time is one number:
// it handles element i in cycle i + Start. A shift only renames elements, which
// makes every line buffer a balancing delay, and all users of a value share one
// chain of delays.

#ifndef SLUICE_SPD_TIMING_H
#define SLUICE_SPD_TIMING_H

#include "sluice/SPD/Netlist.h"

namespace sluice::spd {

/// The depth of the cell's Verilog operator.
unsigned latencyOf(const Cell &C);

/// A piece of delay chain. Narrow values of one length share a memory.
struct Buffer {
  enum Kind { Registers, LogicRam, BlockRam };
  /// It takes Value, delayed by From cycles.
  struct Lane {
    CellId Value;
    int64_t From;
  };
  Kind What = Registers;
  int64_t LengthInCycles = 0;
  unsigned Width = 0;
  std::vector<Lane> Lanes;
};

struct Timing {
  explicit Timing(const Netlist &Net);

  /// For each cell, the cycles in which it takes and gives element 0.
  std::vector<int64_t> Start, Ready;
  /// For each cell, whether it keeps one value for the whole packet.
  std::vector<bool> Steady;
  /// From an input element to its outputs; at least 1.
  int64_t LatencyInCycles = 1;
  std::vector<Buffer> Buffers;

  /// The cycle in which a cell wants element 0 of its operands.
  int64_t wantedAt(const Netlist &Net, CellId User) const;
  /// How long Value waits for a user that wants it then.
  int64_t delayOf(CellId Value, int64_t WantedAt) const {
    return Steady[Value] ? 0 : WantedAt - Ready[Value];
  }
  /// From the first beat in to the last beat out, if neither side waits.
  uint64_t cyclesFor(uint64_t Length) const {
    return Length + LatencyInCycles + 1;
  }
};

} // namespace sluice::spd

#endif
