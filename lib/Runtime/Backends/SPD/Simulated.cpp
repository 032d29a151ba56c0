// Device spd: the SPD text on the simulator.

#include "Hardware.h"

using namespace sluice;

const char *const spd::DeviceName = "spd";
const uint32_t spd::DeviceFlags = SLUICE_BACKEND_SELF_CONTAINED;
const uint32_t spd::TripsInBatch = 1;

bool spd::probeDevice(std::string &Message) {
  Message = "the SPD simulator";
  return true;
}

bool spd::openEngine(Hardware &H, const sluice_services &, std::string &) {
  H.Run = [&H](Packet &P, const sluice_batch &, std::string &) {
    simulate(H.Net, P);
    return true;
  };
  return true;
}
