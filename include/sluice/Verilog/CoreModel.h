// A core under Verilator, in a system of a host and a memory. Both check the
// rules of their bus in every cycle.

#ifndef SLUICE_VERILOG_COREMODEL_H
#define SLUICE_VERILOG_COREMODEL_H

#include "sluice/Verilog/Core.h"

namespace sluice::verilog {

struct BusTiming {
  /// Cycles from a request to its answer.
  unsigned MinLatency = 1, MaxLatency = 64;
  /// How often each channel pauses; below 100. Reads of different arrays then
  /// also overtake each other.
  unsigned StallPercent = 0;
};

/// The memory that a core reaches. Any other address is a bus error.
struct Window {
  char *Bytes = nullptr;
  uint64_t Address = 0, SizeInBytes = 0;
};

/// As buildLibrary does for the design alone.
std::optional<std::string> buildCoreLibrary(const Core &C, std::string &Why);

class CoreModel {
public:
  /// As Model::load does for the design alone.
  static std::unique_ptr<CoreModel> load(const Core &C,
                                         std::string_view Library,
                                         const BusTiming &Timing,
                                         std::string &Why);
  virtual ~CoreModel() = default;

  virtual void write(uint32_t Offset, uint32_t Value) = 0;
  virtual uint32_t read(uint32_t Offset) = 0;
  /// It is a fault if memory is left alone for more than MaxSilence cycles.
  virtual void waitForInterrupt(uint64_t MaxSilence) = 0;

  Window Memory;
  /// In whole words of the bus.
  uint64_t BytesRead = 0, BytesWritten = 0;
  /// The first rule that the core has broken. Its clock has stopped then.
  std::string Fault;
};

} // namespace sluice::verilog

#endif
