// Runs a grid on one host thread. Blocks run last to first. A block's threads
// are fibres, and each warp runs as far ahead of the others as barriers let it,
// so that a missing barrier shows.

// A fortified longjmp refuses to change stacks.
#undef _FORTIFY_SOURCE

#include "StandIn.h"
#include <algorithm>
#include <csetjmp>
#include <cstdio>
#include <cstring>
#include <sys/mman.h>
#include <ucontext.h>

using namespace standin;

namespace {
constexpr unsigned MaxThreads = 1024;
constexpr size_t StackInBytes = 1 << 20, MaxSharedInBytes = 256 << 10;

enum class State { Done, AtBarrier, AtShuffle };

struct Fibre {
  jmp_buf Resume;
  bool Started;
  State Waits;
  /// Two in turn: a lane offers its next value before others have read the
  /// last.
  uint32_t Offered[2];
  unsigned NumShuffles;
};

Fibre Fibres[MaxThreads];
jmp_buf Scheduler;
alignas(16) char Shared[MaxSharedInBytes];
const Kernel *Running;
const int64_t *Arguments;
Grid Size;
unsigned Block, Thread;
uint64_t Accesses[MaxThreads], MostAccesses;
} // namespace

static void suspend(State Why) {
  Fibres[Thread].Waits = Why;
  if (!_setjmp(Fibres[Thread].Resume))
    _longjmp(Scheduler, 1);
}

static void runFibre() {
  for (;;) {
    Fibres[Thread].NumShuffles = 0;
    Running->Entry(Arguments);
    suspend(State::Done);
  }
}

static void startFibre() {
  ucontext_t Start;
  getcontext(&Start);
  Start.uc_stack.ss_size = StackInBytes;
  Start.uc_stack.ss_sp =
      mmap(nullptr, StackInBytes, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  makecontext(&Start, runFibre, 0);
  Fibres[Thread].Started = true;
  setcontext(&Start);
}

static State resume(unsigned Next) {
  Thread = Next;
  if (_setjmp(Scheduler))
    return Fibres[Thread].Waits;
  if (!Fibres[Thread].Started)
    startFibre();
  _longjmp(Fibres[Thread].Resume, 1);
}

static State runWarp(unsigned First) {
  State Stop;
  do {
    Stop = resume(First);
    for (unsigned Lane = 1; Lane < Size.Lanes; ++Lane)
      require(resume(First + Lane) == Stop,
              "all lanes reach a shuffle or a barrier together");
  } while (Stop == State::AtShuffle);
  return Stop;
}

static void runBlock(bool Upwards) {
  unsigned Warps = Size.ThreadsPerBlock / Size.Lanes;
  for (State Stop = State::AtBarrier; Stop != State::Done;)
    for (unsigned I = 0; I < Warps; ++I) {
      State Own = runWarp((Upwards ? I : Warps - 1 - I) * Size.Lanes);
      require(!I || Own == Stop, "all warps reach a barrier");
      Stop = Own;
    }
}

uint64_t standin::runKernel(const Kernel &K, const Grid &Given,
                            const int64_t *Words) {
  Running = &K;
  Size = Given;
  Arguments = Words;
  MostAccesses = 0;
  require(Size.ThreadsPerBlock <= MaxThreads &&
              Size.SharedInBytes <= MaxSharedInBytes,
          "a block fits the GPU");
  for (Block = Size.Blocks; Block-- > 0;) {
    memset(Shared, 0xCD, Size.SharedInBytes);
    std::fill_n(Accesses, Size.ThreadsPerBlock, 0);
    if (K.Synchronizes)
      runBlock(Block % 2);
    else
      for (Thread = Size.ThreadsPerBlock; Thread-- > 0;)
        K.Entry(Words);
  }
  Thread = 0;
  log(K.Name + ": " + std::to_string(Size.Blocks) + " blocks, " +
      std::to_string(MostAccesses) + " accesses by one thread");
  return MostAccesses;
}

uint32_t device::threadId() { return Thread; }
uint32_t device::blockId() { return Block; }
uint32_t device::lane() { return Thread % Size.Lanes; }
void device::barrier() { suspend(State::AtBarrier); }
char *device::sharedMemory() { return Shared; }

uint32_t device::shuffle(uint32_t Value, uint32_t Source) {
  unsigned Turn = Fibres[Thread].NumShuffles++ % 2;
  Fibres[Thread].Offered[Turn] = Value;
  suspend(State::AtShuffle);
  return Source < Size.Lanes ? Fibres[Thread - lane() + Source].Offered[Turn]
                             : Value;
}

void device::checkGlobal(uint64_t Address, uint64_t Bytes, uint64_t Alignment) {
  MostAccesses = std::max(MostAccesses, ++Accesses[Thread]);
  require(deviceHeap().holds(reinterpret_cast<void *>(Address), Bytes),
          "a kernel stays inside the device's allocations");
  require(!(Address & (Alignment - 1)), "a kernel's accesses are aligned");
}

void device::checkShared(uint64_t Address, uint64_t Bytes, uint64_t Alignment) {
  MostAccesses = std::max(MostAccesses, ++Accesses[Thread]);
  uint64_t Offset = Address - reinterpret_cast<uint64_t>(Shared);
  require(Offset < Size.SharedInBytes && Offset + Bytes <= Size.SharedInBytes,
          "a kernel stays inside its shared memory");
  require(!(Address & (Alignment - 1)), "a kernel's accesses are aligned");
}
