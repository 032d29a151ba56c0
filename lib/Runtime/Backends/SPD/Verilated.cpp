// Device rtl: the SPD text as Verilog, under Verilator.

#include "Environment.h"
#include "Hardware.h"
#include "sluice/Verilog/Model.h"
#include <map>
#include <mutex>

using namespace sluice;

const char *const spd::DeviceName = "rtl";
const uint32_t spd::DeviceFlags = 0;
const uint32_t spd::TripsInBatch = 1;

bool spd::probeDevice(std::string &Message) {
  Message = "the Verilator models that sluice-cc builds";
  return stallPercent(Message).has_value();
}

static void report(const sluice_services &Services, uint64_t RegionId,
                   size_t Beats, const verilog::Activity &Activity) {
  struct Totals {
    double Beats = 0, Cycles = 0, Occupancy = 0;
  };
  static std::mutex Lock;
  static auto &ByRegion = *new std::map<uint64_t, Totals>;
  std::lock_guard Guard(Lock);
  Totals &T = ByRegion[RegionId];
  T.Beats += Beats;
  T.Cycles += Activity.Cycles;
  Services.Count("cycles", Activity.Cycles, SLUICE_COUNT_SUM);
  Services.Count("stalls", Activity.Stalls, SLUICE_COUNT_SUM);
  // The report only adds, so a ratio is given as its change.
  Services.Count("occupancy", T.Beats / T.Cycles - T.Occupancy,
                 SLUICE_COUNT_SUM);
  T.Occupancy = T.Beats / T.Cycles;
}

bool spd::openEngine(Hardware &H, const sluice_services &Services,
                     std::string &Why) {
  std::shared_ptr<verilog::Model> Model =
      verilog::Model::load(H.Net, H.Model, Why);
  if (!Model)
    return false;
  H.Run = [Model, &Services, Percent = stallPercent(Why).value_or(0)](
              Packet &P, const sluice_batch &Batch, std::string &Why) {
    std::optional<verilog::Activity> Activity = Model->run(P, Percent, Why);
    if (Activity)
      report(Services, Batch.RegionId, P.Length, *Activity);
    return Activity.has_value();
  };
  return true;
}
