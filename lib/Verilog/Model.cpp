// An AXI4-Stream sender and receiver around a Verilated design.

#include "sluice/Verilog/Model.h"
#include "Instance.h"
#include "sluice/SPD/Timing.h"
#include <cstring>

using namespace sluice::spd;
using namespace sluice::verilog;

namespace {
enum : uint8_t {
  InData = Instance::FirstPin,
  InValid,
  InLast,
  InReady,
  OutData,
  OutValid,
  OutLast,
  OutReady,
  SettingWrite,
  SettingAddress,
  SettingData
};
} // namespace

static Circuit circuitOf(const Netlist &Named) {
  Netlist Net = nameless(Named);
  Circuit Design{generate(Net),
                 topNameOf(Net),
                 {"s_axis_tdata", "s_axis_tvalid", "s_axis_tlast",
                  "s_axis_tready", "m_axis_tdata", "m_axis_tvalid",
                  "m_axis_tlast", "m_axis_tready"}};
  if (hasSettings(Net))
    Design.Pins.insert(Design.Pins.end(),
                       {"cfg_write", "cfg_addr", "cfg_data"});
  return Design;
}

std::optional<std::string> sluice::verilog::buildLibrary(const Netlist &Net,
                                                         std::string &Why) {
  return libraryOf(circuitOf(Net), Why);
}

Model::Model(const Netlist &Net) : Net(Net) {}

Model::~Model() = default;

std::unique_ptr<Model> Model::load(const Netlist &Net, std::string_view Built,
                                   std::string &Why) {
  std::unique_ptr<Model> M(new Model(Net));
  M->Top = Instance::open(Built, [&] { return circuitOf(Net); }, Why);
  return M->Top ? std::move(M) : nullptr;
}

void Model::loadSettings(const Packet &P) {
  for (unsigned I = 0; I < Net.Inputs.size(); ++I) {
    if (Net.Inputs[I].What < Port::Scalar)
      continue;
    for (uint32_t Entry = 0; Entry < Net.Inputs[I].Entries; ++Entry) {
      uint32_t Address = addressOf(I, Entry);
      std::memcpy(Top->bytes(SettingAddress), &Address, sizeof Address);
      std::memcpy(Top->bytes(SettingData), &P.Inputs[I][Entry],
                  sizeof(uint64_t));
      (*Top)[SettingWrite] = 1;
      Top->cycle();
    }
    (*Top)[SettingWrite] = 0;
  }
}

std::optional<Activity> Model::run(Packet &P, unsigned StallPercent,
                                   std::string &Why) {
  loadSettings(P);
  Instance &Pin = *Top;
  const Beat In(Net.Inputs), Out(Net.Outputs);
  const int64_t Latency = Timing(Net).leavesAt(0);
  auto Pauses = [&] { return StallPercent && Random() % 100 < StallPercent; };
  Activity Result;
  int64_t Silence = 0;
  for (size_t Sent = 0, Received = 0; Received < P.Length; ++Result.Cycles) {
    // A beat that is on offer stays there until it is taken.
    if (!Pin[InValid] && Sent < P.Length && !Pauses()) {
      for (const Beat::Field &F : In.Fields)
        std::memcpy(Pin.bytes(InData) + F.OffsetInBytes,
                    &P.Inputs[F.Port][Sent], F.SizeInBytes);
      Pin[InLast] = Sent + 1 == P.Length;
      Pin[InValid] = 1;
    }
    Pin[OutReady] = !Pauses();
    Pin.clock(false);

    bool Sends = Pin[InValid] && Pin[InReady];
    bool Receives = Pin[OutValid] && Pin[OutReady];
    bool Stalls = (Sent < P.Length && !Sends) || (Pin[OutValid] && !Receives);
    Result.Stalls += Stalls;
    if (Receives) {
      for (const Beat::Field &F : Out.Fields)
        std::memcpy(&P.Outputs[F.Port][Received],
                    Pin.bytes(OutData) + F.OffsetInBytes, F.SizeInBytes);
      ++Received;
    }
    Silence = Sends || Receives ? 0 : Silence + 1;
    if (Silence > Latency + 100'000 ||
        (Receives && bool(Pin[OutLast]) != (Received == P.Length))) {
      Why = "the design broke the stream protocol after " +
            std::to_string(Received) + " of " + std::to_string(P.Length) +
            " beats";
      return std::nullopt;
    }
    Pin.clock(true);
    Sent += Sends;
    if (Sends)
      Pin[InValid] = 0;
  }
  return Result;
}
