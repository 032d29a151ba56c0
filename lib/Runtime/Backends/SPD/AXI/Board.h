// Where a core runs: in a model, or on an FPGA.

#ifndef SLUICE_RUNTIME_BACKENDS_SPD_AXI_BOARD_H
#define SLUICE_RUNTIME_BACKENDS_SPD_AXI_BOARD_H

#include "../Hardware.h"
#include "sluice/Verilog/CoreModel.h"

namespace sluice::spd {

class Board {
public:
  virtual ~Board() = default;

  /// Takes the core for a trip, with at least this much memory.
  virtual std::optional<verilog::Window> acquire(uint64_t SizeInBytes,
                                                 std::string &Why) = 0;
  /// Adds what it knows of the trip to the report.
  virtual void release(const sluice_services &Services) = 0;

  virtual void write(uint32_t Offset, uint32_t Value) = 0;
  /// For a register that only keeps its word, and so may have it already.
  virtual void set(uint32_t Offset, uint32_t Value) { write(Offset, Value); }
  virtual uint32_t read(uint32_t Offset) = 0;
  /// For a trip that takes at most Cycles if memory keeps up.
  virtual bool waitUntilDone(uint64_t Cycles, std::string &Why) = 0;
  /// A model knows whether the core has kept the rules of its buses.
  virtual bool isSound(std::string & /*Why*/) const { return true; }

  uint64_t read64(uint32_t Offset) {
    uint64_t Low = read(Offset);
    return Low | uint64_t(read(Offset + 4)) << 32;
  }
};

/// The UIO device among Paths that holds the core; or null.
std::unique_ptr<Board> openUio(const std::vector<std::string> &Paths,
                               const verilog::Core &C, std::string &Why);

/// Copies the cells to the board's memory, runs the core, and copies back.
bool runTrip(const verilog::Core &C, Board &On, Trip &T,
             const sluice_services &Services, std::string &Why);

} // namespace sluice::spd

#endif
