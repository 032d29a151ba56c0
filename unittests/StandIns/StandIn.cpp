// Contracts, injected failures and memory.

#include "StandIn.h"
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sys/mman.h>

using namespace standin;

void standin::require(bool Holds, const char *Contract) {
  if (Holds)
    return;
  fprintf(stderr, "stand-in: broken contract: %s\n", Contract);
  _Exit(99);
}

std::string standin::setting(const char *Name, const char *Default) {
  const char *Value = getenv(Name);
  return Value ? Value : Default;
}

bool standin::fails(const char *Name) {
  static const std::string &Wanted = *new auto(setting("STANDIN_FAIL", ":0"));
  static const size_t Colon = Wanted.find(':');
  static int Left = atoi(Wanted.c_str() + Colon + 1);
  if (Wanted.compare(0, Colon, Name) != 0 || --Left != 0)
    return false;
  fprintf(stderr, "stand-in: failing %s\n", Name);
  return true;
}

void standin::log(const std::string &Line) {
  static FILE *Log = fopen(setting("STANDIN_LOG", "").c_str(), "w");
  if (Log)
    fprintf(Log, "%s\n", Line.c_str());
}

std::recursive_mutex &standin::lock() {
  static auto *Lock = new std::recursive_mutex;
  return *Lock;
}

void *Heap::allocate(size_t Size) {
  require(Size, "an allocation is not empty");
  void *Memory = nullptr;
  if (Size > CapacityInBytes - UsedInBytes)
    return nullptr;
  if (IsPinned) {
    Memory = mmap(nullptr, Size, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (Memory == MAP_FAILED)
      return nullptr;
    madvise(Memory, Size, MADV_DONTFORK);
  } else if (posix_memalign(&Memory, 256, Size)) {
    return nullptr;
  }
  // Enough to show, and cheap for the large pinned buffers.
  memset(Memory, 0xCD, IsPinned ? std::min<size_t>(Size, 4096) : Size);
  Sizes[reinterpret_cast<uintptr_t>(Memory)] = Size;
  UsedInBytes += Size;
  return Memory;
}

void Heap::release(const void *Memory) {
  auto It = Sizes.find(reinterpret_cast<uintptr_t>(Memory));
  require(It != Sizes.end(), "only an allocation is freed, and once");
  UsedInBytes -= It->second;
  if (IsPinned)
    munmap(const_cast<void *>(Memory), It->second);
  else
    free(const_cast<void *>(Memory));
  Sizes.erase(It);
}

bool Heap::holds(const void *Memory, size_t Size) const {
  auto Address = reinterpret_cast<uintptr_t>(Memory);
  auto It = Sizes.upper_bound(Address);
  if (It == Sizes.begin())
    return false;
  --It;
  return Size <= It->second && Address - It->first <= It->second - Size;
}

Heap &standin::deviceHeap() {
  static Heap *Device = [] {
    auto *New = new Heap;
    New->CapacityInBytes = std::stoull(setting("STANDIN_MEMORY", "4000000000"));
    New->IsPinned = false;
    return New;
  }();
  return *Device;
}
