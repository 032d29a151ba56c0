#ifndef SLUICE_LIB_VERILOG_CORE_PORTS_H
#define SLUICE_LIB_VERILOG_CORE_PORTS_H

#include "Instance.h"

namespace sluice::verilog {

enum CorePin : uint8_t {
  BeforeCorePins = Instance::FirstPin - 1,
#define SLUICE_PORT(Pin, Name, Direction, Width) Pin,
#include "Ports.def"
};

struct CorePort {
  enum { Input, Output } Direction;
  std::string_view Name, Width;
};

inline constexpr CorePort CorePorts[] = {
#define SLUICE_PORT(Pin, Name, Direction, Width)                               \
  {CorePort::Direction, Name, Width},
#include "Ports.def"
};

} // namespace sluice::verilog

#endif
