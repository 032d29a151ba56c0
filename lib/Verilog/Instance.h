// A Verilated circuit in this process, seen from its pins.

#ifndef SLUICE_LIB_VERILOG_INSTANCE_H
#define SLUICE_LIB_VERILOG_INSTANCE_H

#include "Verilate.h"
#include <functional>

namespace sluice::verilog {

/// The bytes of a shared library that runs without Verilator.
std::optional<std::string> libraryOf(const Circuit &Design, std::string &Why);

class Instance {
public:
  /// The circuit's own pins follow these.
  enum { Clock, NotReset, FirstPin };

  /// Library is what libraryOf made. If it is empty or for another machine, a
  /// new one is built. The instance has been reset, and is null after a
  /// failure.
  static std::unique_ptr<Instance> open(std::string_view Library,
                                        const std::function<Circuit()> &Design,
                                        std::string &Why);
  Instance() = default;
  Instance(const Instance &) = delete;
  Instance &operator=(const Instance &) = delete;
  ~Instance() { Close(Model); }

  /// The lowest first.
  uint8_t *bytes(unsigned Pin) {
    return static_cast<uint8_t *>(Addresses[Pin]);
  }
  uint8_t &operator[](unsigned Pin) { return *bytes(Pin); }
  void clock(bool Level) {
    (*this)[Clock] = Level;
    Eval(Model);
  }
  void cycle() {
    clock(false);
    clock(true);
  }

private:
  static constexpr unsigned MaxPins = 64;

  void *Model = nullptr;
  void (*Eval)(void *) = nullptr;
  void (*Close)(void *) = nullptr;
  void *Addresses[MaxPins] = {};
};

} // namespace sluice::verilog

#endif
