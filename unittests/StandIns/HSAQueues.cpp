// The HSA stand-in's signals, queues and copies. Commands run only while the
// host waits, and then the latest that may run goes first, so a missing
// dependence or barrier changes the result.

#include "HSA.h"
#include <algorithm>
#include <cstring>
#include <functional>
#include <list>
#include <vector>

using namespace standin;

namespace {
struct Queue : hsa_queue_t {
  std::vector<hsa_kernel_dispatch_packet_t> Ring;
  uint64_t ReadIndex = 0, RungIndex = 0, WriteIndex = 0;
  void (*OnError)(hsa_status_t, hsa_queue_t *, void *) = nullptr;
  void *Data = nullptr;
  bool Failed = false;
};

struct Signal {
  hsa_signal_value_t Value;
  Queue *DoorbellOf = nullptr;
};

struct Command {
  /// Null for a copy.
  Queue *From;
  /// Whether it waits for earlier packets, or later ones for it.
  bool Waits, Blocks;
  std::vector<hsa_signal_t> Dependences;
  hsa_signal_t Completion;
  /// Returns whether it succeeded.
  std::function<bool()> Run;
};

auto &Signals = *new std::set<uint64_t>;
auto &Pending = *new std::list<Command>;
} // namespace

static Signal &signalAt(hsa_signal_t Handle) {
  return useHandle<Signal>(Signals, Handle.handle);
}

static bool isReady(const Command &C) {
  for (const Command &Earlier : Pending) {
    if (&Earlier == &C)
      break;
    if (C.From && Earlier.From == C.From && (C.Waits || Earlier.Blocks))
      return false;
  }
  return !(C.From && C.From->Failed) &&
         std::all_of(C.Dependences.begin(), C.Dependences.end(),
                     [](hsa_signal_t S) { return signalAt(S).Value == 0; });
}

static bool runOne() {
  auto It = std::find_if(Pending.rbegin(), Pending.rend(), isReady);
  if (It == Pending.rend())
    return false;
  Command C = std::move(*It);
  Pending.erase(std::next(It).base());
  bool Succeeded = C.Run();
  if (C.From)
    ++C.From->ReadIndex;
  if (C.From && !Succeeded) {
    C.From->Failed = true;
    C.From->OnError(HSA_STATUS_ERROR_EXCEPTION, C.From, C.From->Data);
  } else if (C.Completion.handle) {
    hsa_signal_value_t &Value = signalAt(C.Completion).Value;
    Value = Succeeded ? Value - 1 : -1;
  }
  return true;
}

static std::function<bool()> dispatchOf(const hsa_kernel_dispatch_packet_t &P) {
  const auto &S = useHandle<Symbol>(runtime().Symbols, ~P.kernel_object);
  const KernelMetadata &K = S.Metadata;
  require(P.setup == 1 << HSA_KERNEL_DISPATCH_PACKET_SETUP_DIMENSIONS &&
              P.workgroup_size_y == 1 && P.workgroup_size_z == 1 &&
              P.grid_size_y == 1 && P.grid_size_z == 1,
          "a grid has one dimension");
  require(P.workgroup_size_x == K.MaxThreads && P.grid_size_x &&
              P.grid_size_x % K.MaxThreads == 0,
          "a grid is whole work-groups of the kernel's size");
  require(!P.reserved0 && !P.reserved2, "reserved fields are zero");
  require(P.private_segment_size >= K.PrivateInBytes &&
              P.group_segment_size >= K.GroupInBytes &&
              P.group_segment_size <= 64 << 10,
          "a packet's segments hold the kernel's, and fit the GPU");
  require(reinterpret_cast<uintptr_t>(P.kernarg_address) %
                  std::max(16U, K.KernargAlignment) ==
              0,
          "arguments are aligned");
  for (int Fence : {HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE,
                    HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE})
    require((P.header >> Fence & 3) == HSA_FENCE_SCOPE_SYSTEM,
            "a kernel's fences reach the DMA engines");
  return [P, &S, &K] {
    require(runtime().ArgumentHeap.holds(P.kernarg_address, K.KernargInBytes),
            "arguments lie in the kernarg region");
    if (fails("kernel"))
      return false;
    runKernel(S.Code,
              {P.grid_size_x / K.MaxThreads, K.MaxThreads, K.Lanes,
               P.group_segment_size - K.GroupInBytes},
              static_cast<const int64_t *>(P.kernarg_address));
    return true;
  };
}

static void ring(Queue &Q, uint64_t Last) {
  require(Last >= Q.RungIndex && Last < Q.WriteIndex,
          "a doorbell gets the rising index of a reserved packet");
  require(Last - Q.ReadIndex < Q.size, "a packet waits for a free slot");
  for (; Q.RungIndex <= Last; ++Q.RungIndex) {
    hsa_kernel_dispatch_packet_t &P = Q.Ring[Q.RungIndex % Q.size];
    unsigned Type = P.header >> HSA_PACKET_HEADER_TYPE & 0xFF;
    Command C = {&Q,
                 bool(P.header >> HSA_PACKET_HEADER_BARRIER & 1),
                 Type == HSA_PACKET_TYPE_BARRIER_AND,
                 {},
                 P.completion_signal,
                 [] { return true; }};
    if (C.Blocks) {
      hsa_barrier_and_packet_t Barrier;
      memcpy(&Barrier, &P, sizeof Barrier);
      require(!Barrier.reserved0 && !Barrier.reserved1 && !Barrier.reserved2,
              "reserved fields are zero");
      for (hsa_signal_t S : Barrier.dep_signal)
        if (S.handle)
          C.Dependences.push_back(S);
    } else {
      require(Type == HSA_PACKET_TYPE_KERNEL_DISPATCH, "a packet has a type");
      C.Run = dispatchOf(P);
    }
    Pending.push_back(std::move(C));
    P.header = HSA_PACKET_TYPE_INVALID;
  }
}

static void requireUnused(hsa_signal_t Handle) {
  for (const Command &C : Pending) {
    bool Uses = C.Completion.handle == Handle.handle;
    for (hsa_signal_t S : C.Dependences)
      Uses |= S.handle == Handle.handle;
    require(!Uses, "a signal is left alone while a command uses it");
  }
}

hsa_status_t hsa_signal_create(hsa_signal_value_t Value, uint32_t,
                               const hsa_agent_t *, hsa_signal_t *New) {
  STANDIN_ENTER();
  New->handle = createHandle(Signals, Signal{Value});
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_signal_destroy(hsa_signal_t Handle) {
  STANDIN_ENTER();
  requireUnused(Handle);
  destroyHandle<Signal>(Signals, Handle.handle);
  return HSA_STATUS_SUCCESS;
}

void hsa_signal_store_screlease(hsa_signal_t Handle, hsa_signal_value_t Value) {
  STANDIN_LOCK();
  requireUnused(Handle);
  signalAt(Handle).Value = Value;
  if (Queue *Q = signalAt(Handle).DoorbellOf)
    ring(*Q, Value);
}

hsa_signal_value_t hsa_signal_wait_scacquire(hsa_signal_t Handle,
                                             hsa_signal_condition_t Condition,
                                             hsa_signal_value_t Limit,
                                             uint64_t Timeout,
                                             hsa_wait_state_t) {
  STANDIN_LOCK();
  require(Condition == HSA_SIGNAL_CONDITION_LT, "a wait sees a failed copy");
  // It returns after one command, as a wait may at any time.
  if (signalAt(Handle).Value >= Limit)
    require(runOne(), "a wait can end");
  return signalAt(Handle).Value;
}

hsa_status_t
hsa_queue_create(hsa_agent_t Agent, uint32_t Size, hsa_queue_type32_t Type,
                 void (*OnError)(hsa_status_t, hsa_queue_t *, void *),
                 void *Data, uint32_t, uint32_t, hsa_queue_t **New) {
  STANDIN_ENTER();
  require(Agent.handle == GPUAgent && Size >= 16 && Size <= 64 &&
              !(Size & (Size - 1)),
          "a queue's size is a power of two that the agent allows");
  require(Type == HSA_QUEUE_TYPE_SINGLE && OnError,
          "a queue has one writer, who hears of errors");
  auto *Q = new Queue();
  Q->Ring.assign(Size, {HSA_PACKET_TYPE_INVALID});
  Q->type = Type;
  Q->base_address = Q->Ring.data();
  Q->size = Size;
  Q->doorbell_signal.handle = createHandle(Signals, Signal{0, Q});
  Q->OnError = OnError;
  Q->Data = Data;
  *New = Q;
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_queue_destroy(hsa_queue_t *Q) {
  STANDIN_ENTER();
  Pending.remove_if([&](const Command &C) { return C.From == Q; });
  destroyHandle<Signal>(Signals, Q->doorbell_signal.handle);
  delete static_cast<Queue *>(Q);
  return HSA_STATUS_SUCCESS;
}

uint64_t hsa_queue_load_read_index_scacquire(const hsa_queue_t *Given) {
  STANDIN_LOCK();
  const auto &Q = *static_cast<const Queue *>(Given);
  if (Q.WriteIndex - Q.ReadIndex == Q.size)
    require(runOne(), "a full queue can drain");
  return Q.ReadIndex;
}

uint64_t hsa_queue_add_write_index_relaxed(const hsa_queue_t *Given,
                                           uint64_t Count) {
  STANDIN_LOCK();
  auto &Q = const_cast<Queue &>(*static_cast<const Queue *>(Given));
  return (Q.WriteIndex += Count) - Count;
}

hsa_status_t hsa_amd_memory_async_copy(void *To, hsa_agent_t ToAgent,
                                       const void *From, hsa_agent_t FromAgent,
                                       size_t Size, uint32_t NumDependences,
                                       const hsa_signal_t *Dependences,
                                       hsa_signal_t Completion) {
  STANDIN_ENTER();
  require(!NumDependences == !Dependences && signalAt(Completion).Value == 1,
          "a copy has its signals");
  auto Owns = [Size](hsa_agent_t Agent, const void *Memory) {
    return (Agent.handle == GPUAgent ? deviceHeap() : runtime().HostHeap)
        .holds(Memory, Size);
  };
  auto Run = [=] {
    require(Owns(ToAgent, To) && Owns(FromAgent, From),
            "a copy lies in its agents' memory until it is done");
    return !fails("copy") && memcpy(To, From, Size);
  };
  Pending.push_back({nullptr,
                     false,
                     false,
                     {Dependences, Dependences + NumDependences},
                     Completion,
                     Run});
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_memory_fill(void *To, uint32_t Value, size_t Count) {
  STANDIN_ENTER();
  device::checkGlobal(reinterpret_cast<uint64_t>(To), 4 * Count, 4);
  std::fill_n(static_cast<uint32_t *>(To), Count, Value);
  return HSA_STATUS_SUCCESS;
}
