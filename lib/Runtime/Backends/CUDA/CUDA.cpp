// The cuda back end. It works on one device, in a context of its own that
// is current only for the length of each call. The program's own CUDA code has
// the primary context, which cudaDeviceReset empties at any time.

#include "API.h"
#include "GPU/Library.h"
#include "Ranks.h"
#include <algorithm>
#include <vector>

using namespace sluice;
using namespace sluice::cuda;
using gpu::DeviceAddress;
using gpu::Failure;

/// CUDA 10.0, the first whose PTX has all that we use.
static constexpr int OldestDriver = 10000;
static constexpr int OldestSM = 70;
/// Half of the shortest limit that a system sets for a GPU with a display.
static constexpr double DisplayLimitInSeconds = 1;

namespace {
class Driver final : public gpu::Driver, public API {
public:
  Driver();

  unsigned suitability(const char *Name) const override {
    int Wanted = atoi(Name + strlen("sm_"));
    return Wanted <= SM ? Wanted : 0;
  }
  std::unique_ptr<gpu::Code> load(const char *Bytes, size_t Size) override;
  std::unique_ptr<gpu::Device> open() override;
  void checkIntact() const override {
    if (wasReset())
      throw Failure("the program has reset the GPU, whose exclusive compute "
                    "mode allows only one context; set its default mode");
  }

  /// What says what we were doing.
  void check(Result Status, const std::string &What) const {
    if (Status == Success)
      return;
    const char *Text = nullptr;
    ErrorString(Status, &Text);
    throw Failure(What + " failed: " + (Text ? Text : "unknown error") +
                  " (CUDA error " + std::to_string(Status) + ")");
  }

  /// Calls a function of the API with our context current.
  template <typename... Ts, typename... Us>
  Result inContext(Result (*Function)(Ts...), Us... Arguments) const {
    // A stale handle may now be one of the program's.
    if (wasReset())
      return ContextIsDestroyed;
    if (Result Status = PushContext(Context))
      return Status;
    Result Status = Function(Arguments...);
    Handle Ours;
    PopContext(&Ours);
    return Status;
  }

  template <typename... Ts>
  void call(const char *What, Ts... FunctionAndArguments) const {
    if (Result Status = inContext(FunctionAndArguments...))
      check(Status, What);
  }

  int Units = 0;

private:
  void openContext(int Device, int Mode);
  /// An allocation's id is never used again. It is 0 if there is none.
  unsigned long long idOf(Pointer Memory) const {
    unsigned long long Id = 0;
    return PointerAttribute(&Id, BufferId, Memory) == Success ? Id : 0;
  }
  bool wasReset() const { return Witness && idOf(Witness) != WitnessId; }

  Handle Context = nullptr;
  /// If Context is the primary one: an allocation that goes when it is reset.
  Pointer Witness = 0;
  unsigned long long WitnessId = 0;
  int SM = 0;
};

struct Function : gpu::Function {
  Handle Loaded = nullptr;
};

class Code final : public gpu::Code {
public:
  Code(const Driver &D, Handle Module) : D(D), Module(Module) {}

  std::unique_ptr<gpu::Function> find(const gpu::Entry &E) override {
    auto F = std::make_unique<Function>();
    D.call("finding a kernel", D.GetFunction, &F->Loaded, Module, E.Name);
    if (E.SharedInBytes)
      D.call("reserving shared memory", D.SetFunctionAttribute, F->Loaded,
             MaxDynamicShared, E.SharedInBytes);
    int Blocks = 0;
    D.call("sizing a kernel", D.Occupancy, &Blocks, F->Loaded,
           E.ThreadsPerBlock, E.SharedInBytes);
    if (!Blocks)
      throw Failure("a kernel is too large for this GPU");
    F->ResidentBlocks = Blocks * D.Units;
    return F;
  }

private:
  const Driver &D;
  Handle Module;
};

/// It lasts until Parameters change.
KernelNode nodeOf(const gpu::Command &Launch, std::vector<void *> &Parameters) {
  Parameters.resize(Launch.NumWords);
  for (size_t I = 0; I < Launch.NumWords; ++I)
    Parameters[I] = const_cast<int64_t *>(Launch.Words + I);
  return {static_cast<const Function *>(Launch.F)->Loaded,
          {Launch.Blocks, 1, 1},
          {Launch.E->ThreadsPerBlock, 1, 1},
          Launch.E->SharedInBytes,
          Parameters.data()};
}

class Graph final : public gpu::Graph {
public:
  Graph(const Driver &D, Handle Queue) : D(D), Queue(Queue) {}

  void create(const std::vector<gpu::Command> &Launches,
              const std::vector<gpu::Predecessors> &Order) {
    const char *What = "making a graph";
    D.call(What, D.CreateGraph, &Source, 0);
    Nodes.resize(Launches.size());
    for (size_t I = 0; I < Launches.size(); ++I) {
      std::vector<Handle> After;
      for (size_t Earlier : Order[I])
        After.push_back(Nodes[Earlier]);
      const KernelNode Node = nodeOf(Launches[I], Parameters);
      D.call(What, D.AddKernel, &Nodes[I], Source, After.data(), After.size(),
             &Node);
    }
    D.call(What, D.Instantiate, &Instance, Source, 0);
  }

  ~Graph() override {
    if (Instance)
      D.inContext(D.DestroyInstance, Instance);
    if (Source)
      D.inContext(D.DestroyGraph, Source);
  }

  void update(size_t Number, const gpu::Command &Launch) override {
    const KernelNode Node = nodeOf(Launch, Parameters);
    D.call("changing a graph", D.UpdateKernel, Instance, Nodes[Number], &Node);
  }
  void start() override {
    D.call("launching a graph", D.LaunchGraph, Instance, Queue);
  }

private:
  const Driver &D;
  Handle Queue, Source = nullptr, Instance = nullptr;
  std::vector<Handle> Nodes;
  std::vector<void *> Parameters;
};

class Stream final : public gpu::Device {
public:
  explicit Stream(const Driver &D) : D(D) {}

  void create() {
    for (Handle *Each : {&Queue, &Clearing})
      D.call("creating a stream", D.CreateStream, Each, StreamNonBlocking);
    for (Handle &Event : Marks)
      D.call("creating an event", D.CreateEvent, &Event, EventDisableTiming);
  }

  ~Stream() override {
    if (Queue)
      D.inContext(D.WaitForStream, Queue);
    if (Pinned)
      D.inContext(D.FreePinned, Pinned);
    for (Handle Event : Marks)
      if (Event)
        D.inContext(D.DestroyEvent, Event);
    for (Handle Each : {Queue, Clearing})
      if (Each)
        D.inContext(D.DestroyStream, Each);
  }

  DeviceAddress allocate(size_t Size) override {
    Pointer Memory = 0;
    const size_t NumUInt32 = (Size + 3) / 4;
    Result Status = D.inContext(D.Allocate, &Memory, 4 * NumUInt32);
    if (Status == OutOfMemory)
      return 0;
    const char *What = "allocating device memory";
    D.check(Status, What);
    // Fused code loads cells that no result needs. A program's run under
    // compute-sanitizer's initcheck would report each of them.
    D.call(What, D.Fill, Memory, 0, NumUInt32, Clearing);
    D.call(What, D.WaitForStream, Clearing);
    return Memory;
  }
  void release(DeviceAddress Memory) noexcept override {
    D.inContext(D.Free, Memory);
  }
  char *allocateStaging(size_t Size) override {
    D.call("allocating pinned memory", D.AllocatePinned, &Pinned, Size, 0);
    return static_cast<char *>(Pinned);
  }

  void upload(DeviceAddress To, const char *Staged, size_t Size) override {
    D.call("copying to the device", D.Upload, To, Staged, Size, Queue);
  }
  void download(char *Staged, DeviceAddress From, size_t Size) override {
    D.call("copying from the device", D.Download, Staged, From, Size, Queue);
  }
  void copy(DeviceAddress To, DeviceAddress From, size_t Size) override {
    D.call("copying on the device", D.Copy, To, From, Size, Queue);
  }
  void clear(DeviceAddress To, size_t NumUInt32) override {
    D.call("clearing device memory", D.Fill, To, 0, NumUInt32, Queue);
  }

  void launch(const gpu::Function &F, const gpu::Entry &E, uint32_t Blocks,
              const int64_t *Words, size_t NumWords) override {
    const KernelNode Node =
        nodeOf({&F, &E, Blocks, Words, NumWords}, Parameters);
    D.call("launching a kernel", D.Launch, Node.Function, Blocks, 1, 1,
           E.ThreadsPerBlock, 1, 1, E.SharedInBytes, Queue, Node.Parameters,
           nullptr);
  }
  std::unique_ptr<gpu::Graph>
  makeGraph(const std::vector<gpu::Command> &Launches,
            const std::vector<gpu::Predecessors> &Order) override {
    auto Made = std::make_unique<Graph>(D, Queue);
    Made->create(Launches, Order);
    return Made;
  }

  void mark(unsigned Mark) override {
    D.call("recording an event", D.RecordEvent, Marks[Mark], Queue);
  }
  void waitFor(unsigned Mark) override {
    D.call("running on the device", D.WaitForEvent, Marks[Mark]);
  }
  void finish() override {
    D.call("running on the device", D.WaitForStream, Queue);
  }
  bool isIdle() override {
    return D.inContext(D.QueryStream, Queue) != NotReady;
  }

private:
  const Driver &D;
  Handle Queue = nullptr, Clearing = nullptr,
         Marks[NumMarks + NumMoreMarks] = {};
  void *Pinned = nullptr;
  std::vector<void *> Parameters;
};
} // namespace

static std::string versionText(int Version) {
  return std::to_string(Version / 1000) + "." +
         std::to_string(Version % 1000 / 10);
}

Driver::Driver() {
  gpu::Library Vendor("libcuda.so.1", "NVIDIA's driver");
#define SLUICE_BIND(Member, Symbol, Parameters) Vendor.bind(Member, #Symbol);
  SLUICE_CUDA_FUNCTIONS(SLUICE_BIND)
#undef SLUICE_BIND
  HasSecondQueue = HasGraphs = true;
#define SLUICE_BIND(Member, Symbol, Parameters)                                \
  HasGraphs &= Vendor.tryBind(Member, #Symbol);
  SLUICE_CUDA_GRAPH_FUNCTIONS(SLUICE_BIND)
#undef SLUICE_BIND
  int Version = 0, Count = 0, Device = 0;
  check(DriverVersion(&Version), "asking for the driver's version");
  if (Version < OldestDriver)
    throw Failure("the driver is too old: it has CUDA " + versionText(Version) +
                  "; update it to " + versionText(OldestDriver) + " or later");
  if (Result Status = Init(0); Status != NoDevice) {
    check(Status, "starting the driver");
    check(DeviceCount(&Count), "counting the GPUs");
  }
  if (!Count)
    throw Failure("no device: the driver sees no GPU; check nvidia-smi and "
                  "CUDA_VISIBLE_DEVICES");

  const char *What = "asking about the GPU";
  char Name[128] = "";
  int Major = 0, Minor = 0, IsLimited = 0, Mode = 0;
  size_t Memory = 0;
  check(DeviceGet(&Device, sluice::rt::gpuOfRank(Count)), What);
  check(DeviceName(Name, sizeof Name, Device), What);
  check(DeviceAttribute(&Major, MajorVersion, Device), What);
  check(DeviceAttribute(&Minor, MinorVersion, Device), What);
  check(DeviceAttribute(&Units, NumUnits, Device), What);
  check(DeviceAttribute(&IsLimited, LimitsKernelTime, Device), What);
  check(DeviceAttribute(&Mode, ComputeMode, Device), What);
  check(DeviceMemory(&Memory, Device), What);
  SM = 10 * Major + Minor;
  Description = Name + (" with CUDA " + versionText(Version));
  Architecture = "sm_" + std::to_string(SM);
  MemoryInBytes = Memory;
  if (IsLimited)
    MaxKernelSeconds = DisplayLimitInSeconds;
  // That limit may apply to a graph as a whole.
  HasGraphs &= !IsLimited;
  if (SM < OldestSM)
    throw Failure(Name + (" is " + Architecture) +
                  ", and sm_70 or later is needed");
  openContext(Device, Mode);
}

void Driver::openContext(int Device, int Mode) {
  const char *What = "opening the GPU";
  if (Mode == DefaultMode) {
    check(CreateContext(&Context, 0, Device), What);
    check(PopContext(&Context), What);
    return;
  }
  // The GPU allows one context, so ours would keep the program's code out.
  check(RetainContext(&Context, Device), What);
  Pointer Memory = 0;
  call(What, Allocate, &Memory, 1);
  WitnessId = idOf(Memory);
  Witness = Memory;
  IsResettable = true;
}

std::unique_ptr<gpu::Code> Driver::load(const char *Bytes, size_t Size) {
  Handle Module = nullptr;
  // Machine code may follow the PTX, after some zeros. The driver refuses it if
  // it is for another GPU, or from a later toolkit.
  const char *End = Bytes + Size;
  const char *Binary =
      std::find_if(Bytes + strlen(Bytes), End, [](char C) { return C; });
  if (Binary != End &&
      inContext(LoadModule, &Module, Binary, 0, nullptr, nullptr) == Success)
    return std::make_unique<Code>(*this, Module);
  char Log[160] = "";
  int Options[] = {JitErrorLog, JitErrorLogSize};
  void *Values[] = {Log, reinterpret_cast<void *>(sizeof Log)};
  Result Status = inContext(LoadModule, &Module, Bytes, 2, Options, Values);
  Log[strcspn(Log, "\n")] = 0;
  check(Status, std::string("compiling PTX") + (*Log ? " (" : "") + Log +
                    (*Log ? ")" : ""));
  return std::make_unique<Code>(*this, Module);
}

std::unique_ptr<gpu::Device> Driver::open() {
  checkIntact();
  auto Opened = std::make_unique<Stream>(*this);
  Opened->create();
  return Opened;
}

const sluice_backend *sluice_backend_open(const sluice_services *Services) {
  static const gpu::Platform CUDA = {"cuda",
                                     []() -> std::unique_ptr<gpu::Driver> {
                                       return std::make_unique<Driver>();
                                     }};
  return gpu::openBackend(Services, CUDA);
}
