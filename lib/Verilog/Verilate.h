#ifndef SLUICE_LIB_VERILOG_VERILATE_H
#define SLUICE_LIB_VERILOG_VERILATE_H

#include "sluice/Verilog/Verilog.h"

namespace sluice::verilog {

/// The order in which a model gives the addresses of its ports. Each is its
/// bytes, lowest first; the last three are null without settings.
enum Pin {
  Clock,
  NotReset,
  InData,
  InValid,
  InLast,
  InReady,
  OutData,
  OutValid,
  OutLast,
  OutReady,
  SettingWrite,
  SettingAddress,
  SettingData,
  NumPins
};

/// Returns the path of a shared library that exports
///
///   void *sluice_model_open(void **Pins);
///   void sluice_model_eval(void *Model);
///   void sluice_model_close(void *Model);
std::optional<std::string> verilate(const spd::Netlist &Net, std::string &Why);

} // namespace sluice::verilog

#endif
