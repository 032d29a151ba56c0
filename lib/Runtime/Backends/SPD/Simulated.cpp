// Device spd: the SPD text on the simulator.

#include "Hardware.h"

using namespace sluice;

const char *const spd::DeviceName = "spd";

bool spd::probeDevice(std::string &Message) {
  Message = "the SPD simulator";
  return true;
}

spd::Engine spd::openEngine(const Netlist &Net, const sluice_services &,
                            std::string &) {
  return [&Net](Packet &P, const sluice_batch &, std::string &) {
    simulate(Net, P);
    return true;
  };
}
