// A generated design with all that it needs to stand in a system: registers on
// AXI4-Lite, an interrupt, and an AXI4 master that takes a whole grid through
// it. docs/axi.md is its manual. Models in object files, and cores on boards,
// keep their registers where planCore puts them.

#ifndef SLUICE_VERILOG_CORE_H
#define SLUICE_VERILOG_CORE_H

#include "sluice/SPD/Interface.h"
#include "sluice/Verilog/Verilog.h"

namespace sluice::verilog {

/// A reader or a writer of one array.
struct Mover {
  bool Writes = false;
  /// Role::Cells of a buffer, or a Role::Term.
  spd::Role::Kind What = spd::Role::Cells;
  unsigned Index = 0, SizeInBytes = 0;
  /// The design's port for each lane.
  std::vector<unsigned> Ports;
};

/// Words of 32 bits. A number has its low word first. A point has a word for
/// each dimension, outermost first, and a box has two: low, then high.
struct Register {
  enum Kind {
    Common,  ///< One of sl_registers.
    Steps,   ///< Later steps are bypassed.
    Size,    ///< The grid.
    Period,  ///< Of a periodic grid.
    Phase,   ///< Where in that period the grid's first cell is.
    Origin,  ///< The counter of dimension Index in the grid's first cell.
    Address, ///< Of the grid's first cell, for mover Index.
    Strides, ///< In bytes, of all dimensions but the innermost.
    Cells,   ///< The box that the mover moves,
    Skipped, ///< and a box inside it that a reader leaves out.
    Bit,     ///< Where attribute bit Index is set.
    Setting, ///< Input port Index: a scalar or a table.
    Result,  ///< The last element of output port Index.
  };
  Kind What = Common;
  unsigned Index = 0, Words = 1;
  std::string Name, Meaning;
  /// Each has Words words.
  uint32_t Entries = 1, OffsetInBytes = 0;

  bool isPoint() const { return What >= Size && What <= Phase; }
  bool isBox() const { return What >= Cells && What <= Bit; }
  uint32_t sizeInBytes() const { return 4 * Words * Entries; }
};

enum CommonOffset : uint8_t {
  IdOffset = 0,
  ControlOffset = 8,
  StatusOffset = 12,
  InterruptOffset = 16,
  StepsOffset = 20,
  CyclesOffset = 24
};

enum StatusBit : uint8_t {
  Busy = 1,
  Done = 2,
  BadSize = 4,
  ReadError = 8,
  WriteError = 16,
  WriteIgnored = 32
};

struct Core {
  spd::Netlist Net;
  spd::Interface Host;
  /// The readers come first.
  std::vector<Mover> Movers;
  unsigned NumReaders = 0;
  /// By rising offset.
  std::vector<Register> Registers;
  /// Of the registers' addresses, of a coordinate, and of a read's ID. A
  /// register's coordinates leave the highest bit clear.
  unsigned OffsetBits = 0, CoordinateBits = 0, IdBits = 0;
  /// The master's usual width, and its least.
  unsigned BusInBytes = 0, MinBusInBytes = 0;
  /// Tells designs apart, whatever their names.
  uint64_t Id = 0;

  std::string name() const { return Net.Name + "_core"; }
  /// That of the arrays in memory. Interleaved rows lie in the stream's order.
  unsigned walkRank() const { return Host.Interleave > 1 ? 1 : Host.Rank; }
  /// Whether the host may send cells whose results are not to count.
  bool hasMargins() const { return Host.Interleave > 1 || Host.isPeriodic(); }
};

/// Says why not if the design cannot have a core.
std::optional<Core> planCore(spd::Netlist Net, spd::Interface Host,
                             std::string &Why);

/// What generate gives, and then the core's own modules.
std::vector<spd::Source> generateCore(const Core &C);

/// Those, a C header, a register map, and the files for LiteX and Vivado.
std::vector<spd::Source> packageCore(const Core &C);

} // namespace sluice::verilog

#endif
