// When each cell of a netlist runs, and the delays that make operands meet.
//
// The whole pipeline moves one element a cycle, so a cell's time is one number:
// it handles element i in cycle i + Start. A shift only renames elements, which
// makes every line buffer a balancing delay, and all users of a value share one
// chain of delays.
//
// A loop whose operators take longer than its feedbacks hold an element cannot
// keep up with that. The pipeline then moves only once in an interval, and a
// cycle here is one move. The loop's operators run on every clock and settle
// between two moves, so that they count as taking no time.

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
  /// The bits that its lanes keep.
  unsigned Width = 0;
  std::vector<Lane> Lanes;
};

struct Timing {
  explicit Timing(const Netlist &Net);

  /// For each cell, the cycles in which it takes and gives element 0.
  std::vector<int64_t> Start, Ready;
  /// For each cell, whether it keeps one value for the whole packet.
  std::vector<bool> Steady;
  /// For each cell, whether it settles between two moves.
  std::vector<bool> Settles;
  /// From an input element to its outputs; at least 1.
  int64_t LatencyInCycles = 1;
  /// The least number of clocks from one move to the next.
  int64_t Interval = 1;
  std::vector<Buffer> Buffers;

  /// The cycle in which a cell wants element 0 of its operands.
  int64_t wantedAt(const Netlist &Net, CellId User) const;
  /// How long Value waits for a user that wants it then.
  int64_t delayOf(CellId Value, int64_t WantedAt) const {
    return Steady[Value] ? 0 : WantedAt - Ready[Value];
  }
  /// The clocks from the first beat in until an element is offered, if neither
  /// side waits; and until the last of so many has been taken.
  uint64_t leavesAt(uint64_t Element) const {
    return (Element + LatencyInCycles) * Interval + 1;
  }
  uint64_t cyclesFor(uint64_t Length) const { return leavesAt(Length - 1) + 1; }
};

} // namespace sluice::spd

#endif
