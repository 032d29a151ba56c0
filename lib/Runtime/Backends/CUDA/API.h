// The part of CUDA's driver API that we use, so that building needs no toolkit.

#ifndef SLUICE_LIB_RUNTIME_BACKENDS_CUDA_API_H
#define SLUICE_LIB_RUNTIME_BACKENDS_CUDA_API_H

#include <cstddef>

namespace sluice::cuda {

using Result = int;
/// A context, stream, event, module, function, graph or node.
using Handle = void *;
using Pointer = unsigned long long;

enum : Result {
  Success = 0,
  OutOfMemory = 2,
  NoDevice = 100,
  NotReady = 600,
  ContextIsDestroyed = 709
};
enum Attribute {
  NumUnits = 16,
  LimitsKernelTime = 17,
  ComputeMode = 20,
  MajorVersion = 75,
  MinorVersion = 76
};
enum { StreamNonBlocking = 1, EventDisableTiming = 2 };
enum { JitErrorLog = 5, JitErrorLogSize = 6 };
enum { MaxDynamicShared = 8 };
enum { DefaultMode = 0 };
enum { BufferId = 7 };

struct KernelNode {
  Handle Function;
  unsigned Blocks[3], Threads[3], SharedInBytes;
  void **Parameters, **Extra;
  Handle Kernel, Context;
};

// X(member, symbol, parameters)
#define SLUICE_CUDA_FUNCTIONS(X)                                               \
  X(Init, cuInit, (unsigned))                                                  \
  X(DriverVersion, cuDriverGetVersion, (int *))                                \
  X(ErrorString, cuGetErrorString, (Result, const char **))                    \
  X(DeviceCount, cuDeviceGetCount, (int *))                                    \
  X(DeviceGet, cuDeviceGet, (int *, int))                                      \
  X(DeviceName, cuDeviceGetName, (char *, int, int))                           \
  X(DeviceAttribute, cuDeviceGetAttribute, (int *, int, int))                  \
  X(DeviceMemory, cuDeviceTotalMem_v2, (size_t *, int))                        \
  X(CreateContext, cuCtxCreate_v2, (Handle *, unsigned, int))                  \
  X(RetainContext, cuDevicePrimaryCtxRetain, (Handle *, int))                  \
  X(PushContext, cuCtxPushCurrent_v2, (Handle))                                \
  X(PopContext, cuCtxPopCurrent_v2, (Handle *))                                \
  X(CreateStream, cuStreamCreate, (Handle *, unsigned))                        \
  X(DestroyStream, cuStreamDestroy_v2, (Handle))                               \
  X(WaitForStream, cuStreamSynchronize, (Handle))                              \
  X(QueryStream, cuStreamQuery, (Handle))                                      \
  X(CreateEvent, cuEventCreate, (Handle *, unsigned))                          \
  X(DestroyEvent, cuEventDestroy_v2, (Handle))                                 \
  X(RecordEvent, cuEventRecord, (Handle, Handle))                              \
  X(WaitForEvent, cuEventSynchronize, (Handle))                                \
  X(Allocate, cuMemAlloc_v2, (Pointer *, size_t))                              \
  X(Free, cuMemFree_v2, (Pointer))                                             \
  X(PointerAttribute, cuPointerGetAttribute, (void *, int, Pointer))           \
  X(AllocatePinned, cuMemHostAlloc, (void **, size_t, unsigned))               \
  X(FreePinned, cuMemFreeHost, (void *))                                       \
  X(Upload, cuMemcpyHtoDAsync_v2, (Pointer, const void *, size_t, Handle))     \
  X(Download, cuMemcpyDtoHAsync_v2, (void *, Pointer, size_t, Handle))         \
  X(Copy, cuMemcpyDtoDAsync_v2, (Pointer, Pointer, size_t, Handle))            \
  X(Fill, cuMemsetD32Async, (Pointer, unsigned, size_t, Handle))               \
  X(LoadModule, cuModuleLoadDataEx,                                            \
    (Handle *, const void *, unsigned, int *, void **))                        \
  X(GetFunction, cuModuleGetFunction, (Handle *, Handle, const char *))        \
  X(SetFunctionAttribute, cuFuncSetAttribute, (Handle, int, int))              \
  X(Occupancy, cuOccupancyMaxActiveBlocksPerMultiprocessor,                    \
    (int *, Handle, int, size_t))                                              \
  X(Launch, cuLaunchKernel,                                                    \
    (Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,       \
     unsigned, Handle, void **, void **))

// These came with CUDA 12.
#define SLUICE_CUDA_GRAPH_FUNCTIONS(X)                                         \
  X(CreateGraph, cuGraphCreate, (Handle *, unsigned))                          \
  X(DestroyGraph, cuGraphDestroy, (Handle))                                    \
  X(AddKernel, cuGraphAddKernelNode_v2,                                        \
    (Handle *, Handle, const Handle *, size_t, const KernelNode *))            \
  X(Instantiate, cuGraphInstantiateWithFlags,                                  \
    (Handle *, Handle, unsigned long long))                                    \
  X(DestroyInstance, cuGraphExecDestroy, (Handle))                             \
  X(UpdateKernel, cuGraphExecKernelNodeSetParams_v2,                           \
    (Handle, Handle, const KernelNode *))                                      \
  X(LaunchGraph, cuGraphLaunch, (Handle, Handle))

struct API {
#define SLUICE_MEMBER(Member, Symbol, Parameters) Result(*Member) Parameters;
  SLUICE_CUDA_FUNCTIONS(SLUICE_MEMBER)
  SLUICE_CUDA_GRAPH_FUNCTIONS(SLUICE_MEMBER)
#undef SLUICE_MEMBER
};

} // namespace sluice::cuda

#endif
