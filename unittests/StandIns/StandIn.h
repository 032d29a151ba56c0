// What the stand-ins for the GPU drivers share. They enforce each call's
// contract, fail on request, and run kernels as late as the contract allows.
//
//   STANDIN_CODE     the program's -sluice-emit-dir, whose LLVM IR they run
//   STANDIN_ARCH     the GPU's architecture; "none" for no GPU
//   STANDIN_MEMORY   its memory, in bytes
//   STANDIN_OLD      if set, the driver is too old
//   STANDIN_OBJECTS  the newest version of code object that HSA loads
//   STANDIN_GPUS     how many GPUs CUDA has; it prints which is taken
//   STANDIN_DISPLAY  if set, CUDA ends a kernel that runs for long
//   STANDIN_EXCLUSIVE  if set, CUDA allows only one context
//   STANDIN_SLOW     a file that is empty while CUDA starts, which takes long.
//                    Then it says which thread has started it
//   STANDIN_LOG      a file that gets a line for each kernel that has run,
//                    and for each of CUDA's transfers of 8 MiB
//   STANDIN_FAIL     NAME:N, to fail call N of that function; the name "kernel"
//                    fails a kernel, and "copy" a copy, as it runs. Machine
//                    code is always refused; "binary" makes that show

#ifndef SLUICE_UNITTESTS_STANDINS_STANDIN_H
#define SLUICE_UNITTESTS_STANDINS_STANDIN_H

#include <cstdint>
#include <map>
#include <mutex>
#include <string>

namespace standin {

/// Ends the process with status 99 if the caller has broken a contract.
void require(bool Holds, const char *Contract);

std::string setting(const char *Name, const char *Default);
/// Counts a call, and returns whether it is the one to fail.
bool fails(const char *Name);

void log(const std::string &Line);

/// Held during every call.
std::recursive_mutex &lock();

/// Allocations of one kind. New memory holds garbage.
class Heap {
public:
  /// Null if there is no room.
  void *allocate(size_t Size);
  void release(const void *Memory);
  /// Whether one allocation holds all these bytes.
  bool holds(const void *Memory, size_t Size) const;

  size_t CapacityInBytes = SIZE_MAX;
  /// As a driver's pinned memory, it is unmapped once it is freed, and a forked
  /// child does not have it.
  bool IsPinned = true;

private:
  std::map<uintptr_t, size_t> Sizes;
  size_t UsedInBytes = 0;
};

Heap &deviceHeap();

/// A device function, compiled for the host from the IR that the GPU's code was
/// made of. Every access is checked against deviceHeap and the shared memory.
struct Kernel {
  void (*Entry)(const int64_t *Words) = nullptr;
  std::string Name;
  unsigned NumWords = 0;
  bool Synchronizes = false;
};

/// Looks under STANDIN_CODE.
Kernel compileKernel(const std::string &Name, const std::string &Architecture);

/// Of a function of CUDA's.
unsigned numWordsOf(void *Handle);

struct Grid {
  unsigned Blocks, ThreadsPerBlock, Lanes, SharedInBytes;
};

/// Returns the most accesses to memory that one thread has made.
uint64_t runKernel(const Kernel &K, const Grid &Size, const int64_t *Words);

/// What compiled kernels call, on behalf of the thread that is running.
namespace device {
uint32_t threadId();
uint32_t blockId();
uint32_t lane();
void barrier();
/// The Value of lane Source, or the caller's own if there is no such lane.
uint32_t shuffle(uint32_t Value, uint32_t Source);
void checkGlobal(uint64_t Address, uint64_t Size, uint64_t Alignment);
void checkShared(uint64_t Address, uint64_t Size, uint64_t Alignment);
char *sharedMemory();
} // namespace device

} // namespace standin

#endif
