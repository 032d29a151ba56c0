// The hsa back end: agents, regions and executables. Queue.cpp has the
// dispatch.

#include "Driver.h"
#include "GPU/Library.h"
#include "Ranks.h"
#include <algorithm>
#include <array>
#include <vector>

using namespace sluice;
using namespace sluice::hsa;
using gpu::Failure;

static constexpr char NoGPU[] = "no device: the HSA runtime sees no GPU; check "
                                "rocminfo, access to /dev/kfd "
                                "and ROCR_VISIBLE_DEVICES";

void Driver::check(hsa_status_t Result, const char *What) const {
  if (Result == HSA_STATUS_SUCCESS)
    return;
  const char *Text = nullptr;
  StatusString(Result, &Text);
  char Number[32];
  snprintf(Number, sizeof Number, " (HSA status %#x)", Result);
  throw Failure(std::string(What) +
                " failed: " + (Text ? Text : "unknown error") + Number);
}

/// A callback that fills a vector. It is called from C, so it must not throw.
template <typename Handle>
static hsa_status_t collect(Handle Item, void *Into) {
  try {
    static_cast<std::vector<Handle> *>(Into)->push_back(Item);
    return HSA_STATUS_SUCCESS;
  } catch (const std::bad_alloc &) {
    return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
  }
}

void Driver::findAgents() {
  std::vector<hsa_agent_t> Agents, GPUs;
  check(ForEachAgent(collect, &Agents), "listing the agents");
  for (hsa_agent_t Agent : Agents) {
    auto Kind =
        query<hsa_device_type_t>(AgentInfo, Agent, HSA_AGENT_INFO_DEVICE);
    if (Kind == HSA_DEVICE_TYPE_CPU && !CPU.handle)
      CPU = Agent;
    if (Kind == HSA_DEVICE_TYPE_GPU &&
        query<hsa_agent_feature_t>(AgentInfo, Agent, HSA_AGENT_INFO_FEATURE) &
            HSA_AGENT_FEATURE_KERNEL_DISPATCH)
      GPUs.push_back(Agent);
  }
  if (GPUs.empty() || !CPU.handle)
    throw Failure(NoGPU);
  GPU = GPUs[rt::gpuOfRank(int(GPUs.size()))];
  Architecture =
      query<std::array<char, 64>>(AgentInfo, GPU, HSA_AGENT_INFO_NAME).data();
  Lanes = query<uint32_t>(AgentInfo, GPU, HSA_AGENT_INFO_WAVEFRONT_SIZE);
  Units = query<uint32_t>(
      AgentInfo, GPU, hsa_agent_info_t(HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT));
}

void Driver::findRegions() {
  std::vector<hsa_region_t> Regions;
  check(ForEachRegion(GPU, collect, &Regions), "listing the memory regions");
  for (hsa_region_t Region : Regions) {
    if (query<hsa_region_segment_t>(RegionInfo, Region,
                                    HSA_REGION_INFO_SEGMENT) !=
            HSA_REGION_SEGMENT_GLOBAL ||
        !query<bool>(RegionInfo, Region, HSA_REGION_INFO_RUNTIME_ALLOC_ALLOWED))
      continue;
    auto Flags =
        query<uint32_t>(RegionInfo, Region, HSA_REGION_INFO_GLOBAL_FLAGS);
    if (Flags & HSA_REGION_GLOBAL_FLAG_KERNARG && !ArgumentMemory.handle)
      ArgumentMemory = Region;
    // The GPU lists its own memory first.
    if (Flags & HSA_REGION_GLOBAL_FLAG_COARSE_GRAINED && !DeviceMemory.handle)
      DeviceMemory = Region;
  }
  Regions.clear();
  check(ForEachRegion(CPU, collect, &Regions), "listing the memory regions");
  for (hsa_region_t Region : Regions)
    if (!HostMemory.handle &&
        query<hsa_region_segment_t>(RegionInfo, Region,
                                    HSA_REGION_INFO_SEGMENT) ==
            HSA_REGION_SEGMENT_GLOBAL &&
        query<bool>(RegionInfo, Region,
                    HSA_REGION_INFO_RUNTIME_ALLOC_ALLOWED) &&
        query<uint32_t>(RegionInfo, Region, HSA_REGION_INFO_GLOBAL_FLAGS) &
            HSA_REGION_GLOBAL_FLAG_FINE_GRAINED)
      HostMemory = Region;
  if (!ArgumentMemory.handle || !HostMemory.handle)
    throw Failure("the GPU has no access to the host's memory");
  if (!DeviceMemory.handle)
    DeviceMemory = HostMemory;
  MemoryInBytes = query<size_t>(RegionInfo, DeviceMemory, HSA_REGION_INFO_SIZE);
}

Driver::Driver() {
  gpu::Library Vendor("libhsa-runtime64.so.1", "ROCm's runtime");
#define SLUICE_BIND(Member, Symbol) Vendor.bind(Member, #Symbol);
  SLUICE_HSA_FUNCTIONS(SLUICE_BIND)
#undef SLUICE_BIND
  hsa_status_t Result = Init();
  if (Result == HSA_STATUS_ERROR_OUT_OF_RESOURCES)
    throw Failure(NoGPU);
  check(Result, "starting the HSA runtime");
  try {
    uint16_t Major = 0, Minor = 0;
    check(SystemInfo(HSA_SYSTEM_INFO_VERSION_MAJOR, &Major),
          "asking the HSA runtime");
    check(SystemInfo(HSA_SYSTEM_INFO_VERSION_MINOR, &Minor),
          "asking the HSA runtime");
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
    if (Loaded.handle)
      D.DestroyExecutable(Loaded);
    if (Reader.handle)
      D.DestroyReader(Reader);
  }

  void load(const char *Bytes, size_t Size) {
    const char *What = "loading a code object";
    D.check(D.CreateReader(Bytes, Size, &Reader), What);
    D.check(D.CreateExecutable(D.query<hsa_profile_t>(D.AgentInfo, D.GPU,
                                                      HSA_AGENT_INFO_PROFILE),
                               HSA_DEFAULT_FLOAT_ROUNDING_MODE_NEAR, nullptr,
                               &Loaded),
            What);
    hsa_status_t Result = D.LoadCode(Loaded, D.GPU, Reader, nullptr, nullptr);
    // HSA's own version says nothing of the code objects that it loads.
    if (Result == HSA_STATUS_ERROR_INVALID_CODE_OBJECT)
      throw Failure("the driver is too old for the program's code object; "
                    "update ROCm's runtime");
    D.check(Result, What);
    D.check(D.Freeze(Loaded, nullptr), What);
  }

  std::unique_ptr<gpu::Function> find(const gpu::Entry &E) override {
    hsa_executable_symbol_t Symbol = {};
    std::string Descriptor = std::string(E.Name) + ".kd";
    D.check(D.FindSymbol(Loaded, Descriptor.c_str(), &D.GPU, &Symbol),
            "finding a kernel");
    auto F = std::make_unique<Function>();
    F->KernelObject = D.query<uint64_t>(
        D.SymbolInfo, Symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT);
    F->KernargInBytes = D.query<uint32_t>(
        D.SymbolInfo, Symbol,
        HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_SIZE);
    F->GroupInBytes =
        D.query<uint32_t>(D.SymbolInfo, Symbol,
                          HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_GROUP_SEGMENT_SIZE);
    F->PrivateInBytes = D.query<uint32_t>(
        D.SymbolInfo, Symbol,
        HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE);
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
  hsa_code_object_reader_t Reader = {};
  hsa_executable_t Loaded = {};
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
