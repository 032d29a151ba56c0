// The part of the HSA runtime API that we use, with two of AMD's extensions, so
// that building needs no ROCm.

#ifndef SLUICE_LIB_RUNTIME_BACKENDS_HSA_API_H
#define SLUICE_LIB_RUNTIME_BACKENDS_HSA_API_H

#include <cstddef>
#include <cstdint>

namespace sluice::hsa {

using Status = int;
/// An agent, region, signal, reader, executable or symbol.
struct Handle {
  uint64_t Value;
};

enum : Status { Success = 0, OutOfResources = 0x1008 };
enum { SystemVersionMajor = 0, SystemVersionMinor = 1 };
enum {
  AgentName = 0,
  AgentFeatures = 2,
  AgentProfile = 4,
  AgentLanes = 6,
  AgentQueueMinSize = 13,
  AgentQueueMaxSize = 14,
  AgentDevice = 17,
  AgentUnits = 0xA002,
};
enum { FeatureDispatch = 1 };
enum { DeviceCPU = 0, DeviceGPU = 1 };
enum {
  RegionSegment = 0,
  RegionFlags = 1,
  RegionSize = 2,
  RegionAllocates = 5
};
enum { SegmentGlobal = 0 };
enum { FlagKernarg = 1, FlagFineGrained = 2, FlagCoarseGrained = 4 };
enum {
  SymbolKernargSize = 11,
  SymbolGroupSize = 13,
  SymbolPrivateSize = 14,
  SymbolKernelObject = 22,
};
enum { RoundToNearest = 2 };
enum { ConditionLess = 2 };
enum { WaitBlocked = 0, WaitActive = 1 };
enum { QueueSingle = 1 };
enum { PacketDispatch = 2, PacketBarrierAnd = 3 };
enum { HeaderBarrier = 8, HeaderAcquire = 9, HeaderRelease = 11 };
enum { ScopeSystem = 2 };

struct QueueInfo {
  uint32_t Type, Features;
  void *Packets;
  Handle Doorbell;
  uint32_t NumPackets, Reserved;
  uint64_t Id;
};

struct DispatchPacket {
  uint16_t Header, Setup, BlockSize[3], Reserved0;
  /// In threads.
  uint32_t GridSize[3];
  uint32_t PrivateInBytes, GroupInBytes;
  uint64_t KernelObject;
  void *Arguments;
  uint64_t Reserved1;
  Handle Completion;
};

struct BarrierPacket {
  uint16_t Header, Reserved0[3];
  Handle Dependences[5];
  uint64_t Reserved1;
  Handle Completion;
};

constexpr size_t PacketInBytes = 64;
static_assert(sizeof(DispatchPacket) == PacketInBytes &&
              sizeof(BarrierPacket) == PacketInBytes);

using Visitor = Status (*)(Handle, void *);
using QueueCallback = void (*)(Status, QueueInfo *, void *);

// X(result, member, symbol, parameters)
#define SLUICE_HSA_FUNCTIONS(X)                                                \
  X(Status, Init, hsa_init, ())                                                \
  X(Status, ShutDown, hsa_shut_down, ())                                       \
  X(Status, StatusString, hsa_status_string, (Status, const char **))          \
  X(Status, SystemInfo, hsa_system_get_info, (int, void *))                    \
  X(Status, ForEachAgent, hsa_iterate_agents, (Visitor, void *))               \
  X(Status, AgentInfo, hsa_agent_get_info, (Handle, int, void *))              \
  X(Status, ForEachRegion, hsa_agent_iterate_regions,                          \
    (Handle, Visitor, void *))                                                 \
  X(Status, RegionInfo, hsa_region_get_info, (Handle, int, void *))            \
  X(Status, Allocate, hsa_memory_allocate, (Handle, size_t, void **))          \
  X(Status, Free, hsa_memory_free, (void *))                                   \
  X(Status, Copy, hsa_amd_memory_async_copy,                                   \
    (void *, Handle, const void *, Handle, size_t, uint32_t, const Handle *,   \
     Handle))                                                                  \
  X(Status, Fill, hsa_amd_memory_fill, (void *, uint32_t, size_t))             \
  X(Status, CreateSignal, hsa_signal_create,                                   \
    (int64_t, uint32_t, const Handle *, Handle *))                             \
  X(Status, DestroySignal, hsa_signal_destroy, (Handle))                       \
  X(void, StoreSignal, hsa_signal_store_screlease, (Handle, int64_t))          \
  X(int64_t, WaitForSignal, hsa_signal_wait_scacquire,                         \
    (Handle, int, int64_t, uint64_t, int))                                     \
  X(Status, CreateQueue, hsa_queue_create,                                     \
    (Handle, uint32_t, uint32_t, QueueCallback, void *, uint32_t, uint32_t,    \
     QueueInfo **))                                                            \
  X(Status, DestroyQueue, hsa_queue_destroy, (QueueInfo *))                    \
  X(uint64_t, ReadIndex, hsa_queue_load_read_index_scacquire,                  \
    (const QueueInfo *))                                                       \
  X(uint64_t, AddWriteIndex, hsa_queue_add_write_index_relaxed,                \
    (const QueueInfo *, uint64_t))                                             \
  X(Status, CreateReader, hsa_code_object_reader_create_from_memory,           \
    (const void *, size_t, Handle *))                                          \
  X(Status, DestroyReader, hsa_code_object_reader_destroy, (Handle))           \
  X(Status, CreateExecutable, hsa_executable_create_alt,                       \
    (int, int, const char *, Handle *))                                        \
  X(Status, DestroyExecutable, hsa_executable_destroy, (Handle))               \
  X(Status, LoadCode, hsa_executable_load_agent_code_object,                   \
    (Handle, Handle, Handle, const char *, Handle *))                          \
  X(Status, Freeze, hsa_executable_freeze, (Handle, const char *))             \
  X(Status, FindSymbol, hsa_executable_get_symbol_by_name,                     \
    (Handle, const char *, const Handle *, Handle *))                          \
  X(Status, SymbolInfo, hsa_executable_symbol_get_info, (Handle, int, void *))

struct API {
#define SLUICE_MEMBER(Result, Member, Symbol, Parameters)                      \
  Result(*Member) Parameters;
  SLUICE_HSA_FUNCTIONS(SLUICE_MEMBER)
#undef SLUICE_MEMBER
};

} // namespace sluice::hsa

#endif
