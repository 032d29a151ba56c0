// The hsa back end: agents, regions and executables. Queue.cpp has the
// dispatch.

#include "Driver.h"
#include "GPU/Library.h"
#include <algorithm>
#include <array>
#include <vector>

using namespace sluice;
using namespace sluice::hsa;
using gpu::Failure;

static constexpr char NoGPU[] = "no device: the HSA runtime sees no GPU; check "
                                "rocminfo, access to /dev/kfd "
                                "and ROCR_VISIBLE_DEVICES";

void Driver::check(Status Result, const char *What) const {
  if (Result == Success)
    return;
  const char *Text = nullptr;
  StatusString(Result, &Text);
  char Number[32];
  snprintf(Number, sizeof Number, " (HSA status %#x)", Result);
  throw Failure(std::string(What) +
                " failed: " + (Text ? Text : "unknown error") + Number);
}

/// A Visitor that fills a vector. It is called from C, so it must not throw.
static Status collect(Handle Item, void *Into) {
  try {
    static_cast<std::vector<Handle> *>(Into)->push_back(Item);
    return Success;
  } catch (const std::bad_alloc &) {
    return OutOfResources;
  }
}

void Driver::findAgents() {
  std::vector<Handle> Agents;
  check(ForEachAgent(collect, &Agents), "listing the agents");
  for (Handle Agent : Agents) {
    int Kind = query<int>(AgentInfo, Agent, AgentDevice);
    if (Kind == DeviceCPU && !CPU.Value)
      CPU = Agent;
    if (Kind == DeviceGPU && !GPU.Value &&
        query<int>(AgentInfo, Agent, AgentFeatures) & FeatureDispatch)
      GPU = Agent;
  }
  if (!GPU.Value || !CPU.Value)
    throw Failure(NoGPU);
  Architecture = query<std::array<char, 64>>(AgentInfo, GPU, AgentName).data();
  Lanes = query<uint32_t>(AgentInfo, GPU, AgentLanes);
  Units = query<uint32_t>(AgentInfo, GPU, AgentUnits);
}

void Driver::findRegions() {
  std::vector<Handle> Regions;
  check(ForEachRegion(GPU, collect, &Regions), "listing the memory regions");
  for (Handle Region : Regions) {
    if (query<int>(RegionInfo, Region, RegionSegment) != SegmentGlobal ||
        !query<bool>(RegionInfo, Region, RegionAllocates))
      continue;
    auto Flags = query<uint32_t>(RegionInfo, Region, RegionFlags);
    if (Flags & FlagKernarg && !ArgumentMemory.Value)
      ArgumentMemory = Region;
    // The GPU lists its own memory first.
    if (Flags & FlagCoarseGrained && !DeviceMemory.Value)
      DeviceMemory = Region;
  }
  Regions.clear();
  check(ForEachRegion(CPU, collect, &Regions), "listing the memory regions");
  for (Handle Region : Regions)
    if (!HostMemory.Value &&
        query<int>(RegionInfo, Region, RegionSegment) == SegmentGlobal &&
        query<bool>(RegionInfo, Region, RegionAllocates) &&
        query<uint32_t>(RegionInfo, Region, RegionFlags) & FlagFineGrained)
      HostMemory = Region;
  if (!ArgumentMemory.Value || !HostMemory.Value)
    throw Failure("the GPU has no access to the host's memory");
  if (!DeviceMemory.Value)
    DeviceMemory = HostMemory;
  MemoryInBytes = query<size_t>(RegionInfo, DeviceMemory, RegionSize);
}

Driver::Driver() {
  gpu::Library Vendor("libhsa-runtime64.so.1", "ROCm's runtime");
#define SLUICE_BIND(Result, Member, Symbol, Parameters)                        \
  Vendor.bind(Member, #Symbol);
  SLUICE_HSA_FUNCTIONS(SLUICE_BIND)
#undef SLUICE_BIND
  Status Result = Init();
  if (Result == OutOfResources)
    throw Failure(NoGPU);
  check(Result, "starting the HSA runtime");
  try {
    uint16_t Major = 0, Minor = 0;
    check(SystemInfo(SystemVersionMajor, &Major), "asking the HSA runtime");
    check(SystemInfo(SystemVersionMinor, &Minor), "asking the HSA runtime");
    Description = "HSA " + std::to_string(Major) + "." + std::to_string(Minor);
    if (std::pair<int, int>(Major, Minor) < std::pair(1, 1))
      throw Failure("the driver is too old: it has " + Description +
                    "; update ROCm's runtime");
    findAgents();
    findRegions();
  } catch (...) {
    ShutDown();
    throw;
  }
}

namespace {
class Executable final : public gpu::Code {
public:
  explicit Executable(const Driver &D) : D(D) {}

  ~Executable() override {
    // A reader must outlive what was loaded from it.
    if (Loaded.Value)
      D.DestroyExecutable(Loaded);
    if (Reader.Value)
      D.DestroyReader(Reader);
  }

  void load(const char *Bytes, size_t Size) {
    const char *What = "loading a code object";
    D.check(D.CreateReader(Bytes, Size, &Reader), What);
    D.check(D.CreateExecutable(D.query<int>(D.AgentInfo, D.GPU, AgentProfile),
                               RoundToNearest, nullptr, &Loaded),
            What);
    D.check(D.LoadCode(Loaded, D.GPU, Reader, nullptr, nullptr), What);
    D.check(D.Freeze(Loaded, nullptr), What);
  }

  std::unique_ptr<gpu::Function> find(const gpu::Entry &E) override {
    Handle Symbol = {};
    std::string Descriptor = std::string(E.Name) + ".kd";
    D.check(D.FindSymbol(Loaded, Descriptor.c_str(), &D.GPU, &Symbol),
            "finding a kernel");
    auto F = std::make_unique<Function>();
    F->KernelObject =
        D.query<uint64_t>(D.SymbolInfo, Symbol, SymbolKernelObject);
    F->KernargInBytes =
        D.query<uint32_t>(D.SymbolInfo, Symbol, SymbolKernargSize);
    F->GroupInBytes = D.query<uint32_t>(D.SymbolInfo, Symbol, SymbolGroupSize);
    F->PrivateInBytes =
        D.query<uint32_t>(D.SymbolInfo, Symbol, SymbolPrivateSize);
    if (F->KernargInBytes > KernargSlotInBytes)
      throw Failure("a kernel has too many arguments");
    // HSA cannot be asked, and a cascade's registers allow about this many.
    constexpr uint32_t ThreadsPerUnit = 512;
    F->ResidentBlocks =
        D.Units * std::max(1U, ThreadsPerUnit / E.ThreadsPerBlock);
    return F;
  }

private:
  const Driver &D;
  Handle Reader = {}, Loaded = {};
};
} // namespace

std::unique_ptr<gpu::Code> Driver::load(const char *Bytes, size_t Size) {
  auto Code = std::make_unique<Executable>(*this);
  Code->load(Bytes, Size);
  return Code;
}

const sluice_backend *sluice_backend_open(const sluice_services *Services) {
  static const gpu::Platform HSA = {"hsa",
                                    []() -> std::unique_ptr<gpu::Driver> {
                                      return std::make_unique<Driver>();
                                    }};
  return gpu::openBackend(Services, HSA);
}
