// A stand-in for libcuda.so.1. A stream's commands run only when someone waits
// for them, and a failure among them spoils the context for good.

#include "StandIn.h"
#include <algorithm>
#include <atomic>
#include <cstring>
#include <deque>
#include <fstream>
#include <functional>
#include <set>
#include <thread>
#include <unistd.h>
#include <utility>
#include <vector>

using namespace standin;

namespace {
enum Result {
  Success = 0,
  InvalidValue = 1,
  OutOfMemory = 2,
  NoDevice = 100,
  NoBinaryForGPU = 209,
  InvalidPTX = 218,
  NotFound = 500,
  NotReady = 600,
  IllegalAddress = 700,
  LaunchTimeout = 702,
  Unknown = 999
};

struct Stream {
  std::deque<std::function<void()>> Commands;
  uint64_t NumGiven = 0, NumDone = 0;
};

struct Event {
  Stream *Recorded = nullptr;
  uint64_t Position = 0;
};

struct Function {
  Kernel Code;
  unsigned Threads = 0, MaxSharedInBytes = 48 << 10;
};

struct Driver {
  bool Started = false;
  Result Sticky = Success;
  Heap Pinned;
  std::set<void *> Streams, Events, Modules, Functions;
  /// Allocations by their ids.
  std::map<void *, uint64_t> OnDevice, OnHost;
  uint64_t NumAllocations = 0;
  /// Whether all of these are in the primary context, which a reset empties.
  bool IsPrimary = true;
};

/// Each takes some hundred nanoseconds, and a display allows two seconds.
constexpr uint64_t MaxAccessesWithDisplay = 3000000;

Driver &State = *new Driver;
thread_local unsigned ContextDepth;
} // namespace

static std::string architecture() { return setting("STANDIN_ARCH", "sm_90"); }
static int numberOfSM(const std::string &Name) { return atoi(&Name[3]); }

template <typename T> static T *create(std::set<void *> &Live) {
  return static_cast<T *>(*Live.insert(new T).first);
}

template <typename T> static T &use(const std::set<void *> &Live, T *Handle) {
  require(Live.count(Handle), "a handle is live, and of the right kind");
  return *Handle;
}

unsigned standin::numWordsOf(void *Handle) {
  return use(State.Functions, static_cast<Function *>(Handle)).Code.NumWords;
}

static Result runUntil(Stream &S, uint64_t Position) {
  for (; S.NumDone < Position; ++S.NumDone, S.Commands.pop_front())
    if (!State.Sticky)
      S.Commands.front()();
  return State.Sticky;
}

static Result give(Stream *To, std::function<void()> Command) {
  use(State.Streams, To).Commands.push_back(std::move(Command));
  ++To->NumGiven;
  return Success;
}

static Result copy(void *To, const Heap &ToHeap, const void *From,
                   const Heap &FromHeap, size_t Size, Stream *S) {
  auto Check = [=, &ToHeap, &FromHeap] {
    require(ToHeap.holds(To, Size) && FromHeap.holds(From, Size),
            "a copy lies in device or pinned memory until it is done");
  };
  Check();
  return give(S, [=] {
    Check();
    if (&ToHeap != &FromHeap && Size >= 8 << 20)
      log((ToHeap.IsPinned ? "download of " : "upload of ") +
          std::to_string(Size));
    if (fails("copy"))
      State.Sticky = IllegalAddress;
    else
      memcpy(To, From, Size);
  });
}

#define ENTER()                                                                \
  std::lock_guard<std::recursive_mutex> Guard(lock());                         \
  if (fails(__func__))                                                         \
  return Unknown

#define ENTER_STARTED()                                                        \
  ENTER();                                                                     \
  require(State.Started, "cuInit comes first")

#define ENTER_CONTEXT()                                                        \
  ENTER_STARTED();                                                             \
  require(ContextDepth == 1, "the context is current, and pushed once");       \
  if (State.Sticky)                                                            \
  return State.Sticky

static std::atomic<bool> IsStarting;

static void startSlowly(const char *Path) {
  IsStarting = true;
  std::ofstream File(Path);
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  File << (gettid() == getpid() ? "main" : "other") << " thread\n";
  IsStarting = false;
}

[[gnu::destructor]] static void unload() {
  require(!IsStarting, "no destructor runs during cuInit");
}

// NOLINTBEGIN(readability-identifier-naming): the names are the driver's.
#pragma GCC visibility push(default)
extern "C" {

Result cuInit(unsigned Flags) {
  ENTER();
  require(!Flags, "cuInit has no flags");
  if (const char *Path = getenv("STANDIN_SLOW"))
    startSlowly(Path);
  State.Started = architecture() != "none";
  return State.Started ? Success : NoDevice;
}

Result cuDriverGetVersion(int *Version) {
  ENTER();
  *Version = getenv("STANDIN_OLD") ? 9020 : 13000;
  return Success;
}

Result cuGetErrorString(Result Error, const char **Text) {
  *Text = Error == IllegalAddress ? "an illegal memory access was encountered"
                                  : nullptr;
  return *Text ? Success : Unknown;
}

Result cuDeviceGetCount(int *Count) {
  ENTER_STARTED();
  const char *Given = getenv("STANDIN_GPUS");
  *Count = Given ? atoi(Given) : 1;
  return Success;
}

Result cuDeviceGet(int *Device, int Ordinal) {
  ENTER_STARTED();
  if (getenv("STANDIN_GPUS"))
    fprintf(stderr, "stand-in: GPU %d\n", Ordinal);
  else
    require(Ordinal == 0, "a device exists");
  *Device = 0;
  return Success;
}

Result cuDeviceGetName(char *Name, int Size, int) {
  ENTER_STARTED();
  snprintf(Name, Size, "Stand-in");
  return Success;
}

Result cuDeviceGetAttribute(int *Value, int Attribute, int) {
  ENTER_STARTED();
  int SM = numberOfSM(architecture());
  const std::map<int, int> Known = {{16, 2},
                                    {17, bool(getenv("STANDIN_DISPLAY"))},
                                    {20, getenv("STANDIN_EXCLUSIVE") ? 3 : 0},
                                    {75, SM / 10},
                                    {76, SM % 10}};
  require(Known.count(Attribute), "an attribute is known");
  *Value = Known.at(Attribute);
  return Success;
}

Result cuDeviceTotalMem_v2(size_t *Size, int) {
  ENTER_STARTED();
  *Size = deviceHeap().CapacityInBytes;
  return Success;
}

Result cuCtxCreate_v2(void **Context, unsigned, int) {
  ENTER_STARTED();
  require(!getenv("STANDIN_EXCLUSIVE"),
          "the only context is left to the program");
  State.IsPrimary = false;
  *Context = &State;
  ++ContextDepth;
  return Success;
}

Result cuDevicePrimaryCtxRetain(void **Context, int) {
  ENTER_STARTED();
  *Context = &State;
  return Success;
}

/// What cudaDeviceReset does.
Result cuDevicePrimaryCtxReset_v2(int) {
  ENTER();
  if (!State.IsPrimary)
    return Success;
  for (auto [Memory, Id] : std::exchange(State.OnDevice, {}))
    deviceHeap().release(Memory);
  for (auto [Memory, Id] : std::exchange(State.OnHost, {}))
    State.Pinned.release(Memory);
  State.Streams = State.Events = State.Modules = State.Functions = {};
  return Success;
}

Result cuPointerGetAttribute(uint64_t *Id, int Attribute, void *Memory) {
  ENTER_STARTED();
  require(Attribute == 7, "an attribute is known");
  if (!State.OnDevice.count(Memory))
    return InvalidValue;
  *Id = State.OnDevice[Memory];
  return Success;
}

Result cuCtxPushCurrent_v2(void *Context) {
  ENTER_STARTED();
  require(Context == &State, "a context is retained");
  ++ContextDepth;
  return Success;
}

Result cuCtxPopCurrent_v2(void **Context) {
  require(ContextDepth--, "a pop follows a push");
  *Context = &State;
  return Success;
}

Result cuStreamCreate(Stream **New, unsigned Flags) {
  ENTER_CONTEXT();
  require(Flags == 1, "a stream does not wait for the program's own");
  *New = create<Stream>(State.Streams);
  return Success;
}

Result cuStreamSynchronize(Stream *S) {
  ENTER_CONTEXT();
  return runUntil(*S, use(State.Streams, S).NumGiven);
}

Result cuStreamQuery(Stream *S) {
  ENTER_CONTEXT();
  return use(State.Streams, S).Commands.empty() ? Success : NotReady;
}

Result cuStreamDestroy_v2(Stream *S) {
  ENTER_CONTEXT();
  runUntil(*S, use(State.Streams, S).NumGiven);
  State.Streams.erase(S);
  delete S;
  return Success;
}

Result cuEventCreate(Event **New, unsigned) {
  ENTER_CONTEXT();
  *New = create<Event>(State.Events);
  return Success;
}

Result cuEventRecord(Event *E, Stream *S) {
  ENTER_CONTEXT();
  use(State.Events, E) = {S, use(State.Streams, S).NumGiven};
  return Success;
}

Result cuEventSynchronize(Event *E) {
  ENTER_CONTEXT();
  return use(State.Events, E).Recorded ? runUntil(*E->Recorded, E->Position)
                                       : Success;
}

Result cuEventDestroy_v2(Event *E) {
  ENTER_CONTEXT();
  require(State.Events.erase(E), "an event is destroyed once");
  delete E;
  return Success;
}

Result cuMemAlloc_v2(void **Memory, size_t Size) {
  ENTER_CONTEXT();
  *Memory = deviceHeap().allocate(Size);
  if (!*Memory)
    return OutOfMemory;
  State.OnDevice[*Memory] = ++State.NumAllocations;
  return Success;
}

Result cuMemFree_v2(void *Memory) {
  ENTER_CONTEXT();
  deviceHeap().release(Memory);
  State.OnDevice.erase(Memory);
  return Success;
}

Result cuMemHostAlloc(void **Memory, size_t Size, unsigned) {
  ENTER_CONTEXT();
  *Memory = State.Pinned.allocate(Size);
  State.OnHost[*Memory] = ++State.NumAllocations;
  return Success;
}

Result cuMemFreeHost(void *Memory) {
  ENTER_CONTEXT();
  State.Pinned.release(Memory);
  State.OnHost.erase(Memory);
  return Success;
}

Result cuMemcpyHtoDAsync_v2(void *To, const void *From, size_t Size,
                            Stream *S) {
  ENTER_CONTEXT();
  return copy(To, deviceHeap(), From, State.Pinned, Size, S);
}

Result cuMemcpyDtoHAsync_v2(void *To, const void *From, size_t Size,
                            Stream *S) {
  ENTER_CONTEXT();
  return copy(To, State.Pinned, From, deviceHeap(), Size, S);
}

Result cuMemcpyDtoDAsync_v2(void *To, const void *From, size_t Size,
                            Stream *S) {
  ENTER_CONTEXT();
  return copy(To, deviceHeap(), From, deviceHeap(), Size, S);
}

Result cuMemsetD32Async(uint32_t *To, unsigned Value, size_t Count, Stream *S) {
  ENTER_CONTEXT();
  return give(S, [=] {
    device::checkGlobal(reinterpret_cast<uint64_t>(To), 4 * Count, 4);
    std::fill_n(To, Count, Value);
  });
}

Result cuModuleLoadDataEx(std::string **New, const char *PTX, unsigned, int *,
                          void **) {
  ENTER_CONTEXT();
  if (!strncmp(PTX, "\177ELF", 4)) {
    fails("binary");
    return NoBinaryForGPU;
  }
  const char *Target = strstr(PTX, "\n.target ");
  require(Target && strstr(PTX, "\n.version "), "a module is PTX");
  if (numberOfSM(Target + strlen("\n.target ")) > numberOfSM(architecture()))
    return InvalidPTX;
  *(*New = create<std::string>(State.Modules)) = PTX;
  return Success;
}

Result cuModuleGetFunction(Function **New, std::string *Module,
                           const char *Name) {
  ENTER_CONTEXT();
  const std::string &PTX = use(State.Modules, Module);
  size_t Start = PTX.find(std::string(".entry ") + Name + "(");
  if (Start == std::string::npos)
    return NotFound;
  std::string Header = PTX.substr(Start, PTX.find('{', Start) - Start);
  size_t Target = PTX.find("\n.target ") + strlen("\n.target ");
  Function &F = *(*New = create<Function>(State.Functions));
  F.Code = compileKernel(
      Name, PTX.substr(Target, PTX.find_first_of(",\n", Target) - Target));
  unsigned Words = 0;
  for (size_t At = 0;
       (At = Header.find(".param .u64", At + 1)) < Header.size();)
    ++Words;
  require(Words == F.Code.NumWords && 8 * Words <= 4096,
          "parameters are 64-bit words, and fit 4 KiB");
  F.Threads = atoi(&Header.at(Header.find(".reqntid") + strlen(".reqntid")));
  return Success;
}

Result cuFuncSetAttribute(Function *F, int Attribute, int Value) {
  ENTER_CONTEXT();
  require(Attribute == 8, "an attribute is known");
  if (Value > (architecture() == "sm_75" ? 64 : 227) << 10)
    return InvalidValue;
  use(State.Functions, F).MaxSharedInBytes = Value;
  return Success;
}

Result cuOccupancyMaxActiveBlocksPerMultiprocessor(int *Blocks, Function *F,
                                                   int Threads, size_t Shared) {
  ENTER_CONTEXT();
  *Blocks = Shared <= use(State.Functions, F).MaxSharedInBytes;
  return Success;
}

Result cuLaunchKernel(Function *F, unsigned Blocks, unsigned BlocksY,
                      unsigned BlocksZ, unsigned Threads, unsigned ThreadsY,
                      unsigned ThreadsZ, unsigned Shared, Stream *S,
                      int64_t **Parameters, void **Extra) {
  ENTER_CONTEXT();
  require(Blocks && Blocks <= INT32_MAX && BlocksY == 1 && BlocksZ == 1,
          "a grid has one dimension, and is not empty");
  require(Threads == use(State.Functions, F).Threads && ThreadsY == 1 &&
              ThreadsZ == 1,
          "a block has the size that its kernel requires");
  require(Shared <= F->MaxSharedInBytes, "shared memory has been reserved");
  require(Parameters && !Extra, "parameters come one way only");
  std::vector<int64_t> Words;
  for (unsigned I = 0; I < F->Code.NumWords; ++I)
    Words.push_back(*Parameters[I]);
  return give(S, [=] {
    if (fails("kernel"))
      State.Sticky = IllegalAddress;
    else if (runKernel(F->Code, {Blocks, Threads, 32, Shared}, Words.data()) >
                 MaxAccessesWithDisplay &&
             getenv("STANDIN_DISPLAY"))
      State.Sticky = LaunchTimeout;
  });
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)
