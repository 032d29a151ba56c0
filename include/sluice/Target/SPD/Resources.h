// What a netlist takes of an FPGA. DSPs and block RAM are counted as yosys maps
// them in a flattened design; logic is a rough figure.

#ifndef SLUICE_TARGET_SPD_RESOURCES_H
#define SLUICE_TARGET_SPD_RESOURCES_H

#include "sluice/SPD/Products.h"
#include "sluice/SPD/Timing.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace sluice::spd {

/// The units are the family's own: DSP48E1, RAMB18 and LUT6 for Xilinx
/// 7-series; multipliers, M10K and ALUT for Cyclone V; MULT18X18D, DP16KD and
/// LUT4 for ECP5.
enum class Family { Xilinx, Intel, ECP5 };

Multiplier multiplierOf(Family F);

struct Resources {
  uint64_t DSPs = 0, RamBlocks = 0, LUTs = 0;

  /// The greatest share that this takes of anything in Budget.
  double shareOf(const Resources &Budget) const;
  bool fitsIn(const Resources &Budget) const;
};

Resources estimateResources(const Netlist &Net, const Timing &Times, Family F);

struct Device {
  std::string Name;
  Family Kind = Family::Xilinx;
  Resources Budget;
  double ClockInMHz = 0, BandwidthInGBPerSecond = 0;
};

/// The first is the default.
llvm::ArrayRef<Device> presetDevices();

/// A preset's name, the path of a JSON file, or empty for the default.
llvm::Expected<Device> findDevice(llvm::StringRef NameOrPath);

} // namespace sluice::spd

#endif
