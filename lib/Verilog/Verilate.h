#ifndef SLUICE_LIB_VERILOG_VERILATE_H
#define SLUICE_LIB_VERILOG_VERILATE_H

#include "sluice/Verilog/Verilog.h"

namespace sluice::verilog {

struct Circuit {
  /// The first is the one that instantiates the operators.
  std::vector<spd::Source> Files;
  std::string Top;
  /// Its ports after aclk and aresetn. Models in object files keep their order.
  std::vector<std::string> Pins;
};

/// A name has a line number in it, which must not cost a new build.
inline spd::Netlist nameless(spd::Netlist Net) {
  Net.Name = "model";
  return Net;
}

/// Returns the path of a shared library that exports
///
///   void *sluice_model_open(void **Pins);
///   void sluice_model_eval(void *Model);
///   void sluice_model_close(void *Model);
std::optional<std::string> verilate(const Circuit &Design, std::string &Why);

} // namespace sluice::verilog

#endif
