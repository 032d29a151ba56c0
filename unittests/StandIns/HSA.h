// A stand-in for libhsa-runtime64.so.1. It is written against the real headers,
// so a number or a layout that the back end has wrong shows here.

#ifndef SLUICE_UNITTESTS_STANDINS_HSA_H
#define SLUICE_UNITTESTS_STANDINS_HSA_H

#include "CodeObject.h"
#include "StandIn.h"
#include <set>

#pragma GCC visibility push(default)
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#pragma GCC visibility pop

namespace standin {

enum : uint64_t { CPUAgent = 1, GPUAgent };

struct Symbol {
  KernelMetadata Metadata;
  Kernel Code;
};

struct Runtime {
  int NumUsers = 0;
  Heap HostHeap, ArgumentHeap;
  std::set<uint64_t> Symbols;
};

Runtime &runtime();

template <typename T> uint64_t createHandle(std::set<uint64_t> &Live, T Value) {
  return *Live.insert(reinterpret_cast<uint64_t>(new T(std::move(Value))))
              .first;
}

template <typename T>
T &useHandle(const std::set<uint64_t> &Live, uint64_t Handle) {
  require(Live.count(Handle), "a handle is live, and of the right kind");
  return *reinterpret_cast<T *>(Handle);
}

template <typename T>
void destroyHandle(std::set<uint64_t> &Live, uint64_t Handle) {
  delete &useHandle<T>(Live, Handle);
  Live.erase(Handle);
}

} // namespace standin

#define STANDIN_LOCK()                                                         \
  std::lock_guard<std::recursive_mutex> Guard(standin::lock());                \
  standin::require(standin::runtime().NumUsers, "hsa_init comes first")

#define STANDIN_ENTER()                                                        \
  STANDIN_LOCK();                                                              \
  if (standin::fails(__func__))                                                \
  return HSA_STATUS_ERROR

#endif
