// Device axi: the whole core, under Verilator or on the FPGA that the
// environment names.

#include "../Environment.h"
#include "Board.h"
#include <map>
#include <unistd.h>
#include <utility>

using namespace sluice;
using namespace sluice::spd;
using std::string;

const char *const spd::DeviceName = "axi";
const uint32_t spd::DeviceFlags = 0;
// Only the last trip of a batch has to write what the next would overwrite.
const uint32_t spd::TripsInBatch = 64;

static std::vector<string> uioPaths() {
  std::vector<string> Paths;
  for (std::string_view List = environment("SLUICE_AXI_UIO"); !List.empty();) {
    const string &Path = Paths.emplace_back(List.substr(0, List.find(',')));
    List.remove_prefix(std::min(Path.size() + 1, List.size()));
  }
  return Paths;
}

static std::optional<verilog::BusTiming> busTiming(string &Why) {
  constexpr unsigned MaxLatency = 100'000;
  verilog::BusTiming Timing;
  std::optional<unsigned> Percent = stallPercent(Why);
  if (!Percent)
    return std::nullopt;
  Timing.StallPercent = *Percent;
  std::string_view Given = environment("SLUICE_AXI_LATENCY");
  if (Given.empty())
    return Timing;
  size_t Dash = Given.find('-');
  std::optional<unsigned> Min = numberIn(Given.substr(0, Dash), MaxLatency),
                          Max = numberIn(Given.substr(Dash + 1), MaxLatency);
  if (Min && Max && *Min && *Min <= *Max)
    return verilog::BusTiming{*Min, *Max, *Percent};
  Why =
      "SLUICE_AXI_LATENCY must be cycles from 1 to 100000, such as 50 or 20-80";
  return std::nullopt;
}

bool spd::probeDevice(string &Message) {
  std::vector<string> Paths = uioPaths();
  for (const string &Path : Paths)
    if (access(Path.c_str(), R_OK | W_OK)) {
      Message = "SLUICE_AXI_UIO names '" + Path + "': " + std::strerror(errno);
      return false;
    }
  Message = Paths.empty()
                ? "the Verilator models of the cores that sluice-cc builds"
                : "the cores in " + string(environment("SLUICE_AXI_UIO"));
  return !Paths.empty() || busTiming(Message);
}

namespace {

class ModelBoard final : public Board {
public:
  explicit ModelBoard(std::unique_ptr<verilog::CoreModel> Model)
      : Model(std::move(Model)) {}

  std::optional<verilog::Window> acquire(uint64_t SizeInBytes,
                                         string &Why) override {
    constexpr uint64_t Address = 1 << 20;
    if (SizeInBytes > UINT32_MAX - Address) {
      Why = "the arrays do not fit the 4 GiB of the model's memory";
      return std::nullopt;
    }
    // Not zeros, which would hide a cell that was not sent.
    Words.assign(SizeInBytes / sizeof Words[0], 0xa5a5a5a5a5a5a5a5);
    return Model->Memory = {reinterpret_cast<char *>(Words.data()), Address,
                            SizeInBytes};
  }

  void release(const sluice_services &Services) override {
    Services.Count("model_trips", 1, SLUICE_COUNT_SUM);
    Services.Count("bus_bytes_read", std::exchange(Model->BytesRead, 0),
                   SLUICE_COUNT_SUM);
    Services.Count("bus_bytes_written", std::exchange(Model->BytesWritten, 0),
                   SLUICE_COUNT_SUM);
  }

  void write(uint32_t Offset, uint32_t Value) override {
    Model->write(Offset, Value);
  }
  /// Nobody else uses this core, and each write costs it some cycles.
  void set(uint32_t Offset, uint32_t Value) override {
    if (std::exchange(Kept[Offset], Value) != Value)
      write(Offset, Value);
  }
  uint32_t read(uint32_t Offset) override { return Model->read(Offset); }

  bool waitUntilDone(uint64_t Cycles, string &) override {
    // Stalls may keep a word back for long.
    Model->waitForInterrupt(Cycles + 100'000);
    return Model->Fault.empty();
  }

  bool isSound(string &Why) const override {
    if (!Model->Fault.empty())
      Why = "the core broke a rule of its buses: " + Model->Fault;
    return Model->Fault.empty();
  }

private:
  std::unique_ptr<verilog::CoreModel> Model;
  std::vector<uint64_t> Words;
  /// By offset; 0 as after a reset.
  std::map<uint32_t, uint32_t> Kept;
};

} // namespace

static std::unique_ptr<Board> openBoard(const verilog::Core &C,
                                        std::string_view Library, string &Why) {
  if (std::vector<string> Paths = uioPaths(); !Paths.empty())
    return openUio(Paths, C, Why);
  std::optional<verilog::BusTiming> Timing = busTiming(Why);
  std::unique_ptr<verilog::CoreModel> Model =
      Timing ? verilog::CoreModel::load(C, Library, *Timing, Why) : nullptr;
  if (!Model)
    return nullptr;
  auto On = std::make_unique<ModelBoard>(std::move(Model));
  // Another release may have built the model, and have had other registers.
  if (On->read64(verilog::IdOffset) == C.Id)
    return On;
  Why = "the model of " + C.name() + " is of another Sluice; compile it again";
  return nullptr;
}

bool spd::openEngine(Hardware &H, const sluice_services &Services,
                     string &Why) {
  std::optional<verilog::Core> C = verilog::planCore(H.Net, H.Host, Why);
  std::shared_ptr<Board> On = C ? openBoard(*C, H.Model, Why) : nullptr;
  if (!On)
    return false;
  H.RunTrip = [C = std::move(*C), On, &Services](Trip &T, const sluice_batch &,
                                                 string &Why) {
    bool Ran = runTrip(C, *On, T, Services, Why);
    return On->isSound(Why) && Ran;
  };
  return true;
}
