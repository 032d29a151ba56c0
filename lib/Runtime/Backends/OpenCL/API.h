// The part of OpenCL 1.2 that we use, so that building needs no SDK.

#ifndef SLUICE_LIB_RUNTIME_BACKENDS_OPENCL_API_H
#define SLUICE_LIB_RUNTIME_BACKENDS_OPENCL_API_H

#include <cstddef>
#include <cstdint>

namespace sluice::opencl {

using Result = int32_t;
/// A platform, device, context, queue, buffer, program, kernel or event.
using Handle = void *;
using Bits = uint64_t;

// Each constant is named as in cl.h, without CL_.
enum : Result {
  Success = 0,
  MemObjectAllocationFailure = -4,
  OutOfResources = -5,
  OutOfHostMemory = -6,
  InvalidBufferSize = -61,
};
enum : uint32_t {
  PlatformName = 0x902,
  DeviceType = 0x1000,
  DeviceMaxComputeUnits = 0x1002,
  DeviceMaxMemAllocSize = 0x1010,
  DeviceSingleFpConfig = 0x101B,
  DeviceCompilerAvailable = 0x1028,
  DeviceName = 0x102B,
  DeviceExtensions = 0x1030,
  ProgramKernelNames = 0x1168,
  ProgramBuildLog = 0x1183,
  KernelWorkGroupSize = 0x11B0,
  EventCommandExecutionStatus = 0x11D3,
};
enum : Bits {
  DeviceTypeCpu = 2,
  DeviceTypeGpu = 4,
  DeviceTypeAccelerator = 8,
  DeviceTypeAll = 0xFFFFFFFF,
  FpDenorm = 1,
  FpCorrectlyRoundedDivideSqrt = 1 << 7,
  MemReadWrite = 1,
  MemReadOnly = 4,
  MemCopyHostPtr = 1 << 5,
  MemHostWriteOnly = 1 << 7,
  MemHostReadOnly = 1 << 8,
};

/// The events that a command waits for, and its own.
#define SLUICE_EVENTS uint32_t, const Handle *, Handle *
/// The question, and room for the answer.
#define SLUICE_QUERY uint32_t, size_t, void *, size_t *

// X(result, name without cl, parameters)
#define SLUICE_OPENCL_FUNCTIONS(X)                                             \
  X(Result, GetPlatformIDs, (uint32_t, Handle *, uint32_t *))                  \
  X(Result, GetPlatformInfo, (Handle, SLUICE_QUERY))                           \
  X(void *, GetExtensionFunctionAddressForPlatform, (Handle, const char *))    \
  X(Result, GetDeviceIDs, (Handle, Bits, uint32_t, Handle *, uint32_t *))      \
  X(Result, GetDeviceInfo, (Handle, SLUICE_QUERY))                             \
  X(Handle, CreateContext,                                                     \
    (const intptr_t *, uint32_t, const Handle *, void *, void *, Result *))    \
  X(Handle, CreateCommandQueue, (Handle, Handle, Bits, Result *))              \
  X(Result, ReleaseCommandQueue, (Handle))                                     \
  X(Handle, CreateBuffer, (Handle, Bits, size_t, void *, Result *))            \
  X(Result, ReleaseMemObject, (Handle))                                        \
  X(Handle, CreateProgramWithSource,                                           \
    (Handle, uint32_t, const char **, const size_t *, Result *))               \
  X(Handle, CreateProgramWithBinary,                                           \
    (Handle, uint32_t, const Handle *, const size_t *, const char **,          \
     Result *, Result *))                                                      \
  X(Result, BuildProgram,                                                      \
    (Handle, uint32_t, const Handle *, const char *, void *, void *))          \
  X(Result, GetProgramInfo, (Handle, SLUICE_QUERY))                            \
  X(Result, GetProgramBuildInfo, (Handle, Handle, SLUICE_QUERY))               \
  X(Handle, CreateKernel, (Handle, const char *, Result *))                    \
  X(Result, SetKernelArg, (Handle, uint32_t, size_t, const void *))            \
  X(Result, GetKernelWorkGroupInfo, (Handle, Handle, SLUICE_QUERY))            \
  X(Result, EnqueueNDRangeKernel,                                              \
    (Handle, Handle, uint32_t, const size_t *, const size_t *, const size_t *, \
     SLUICE_EVENTS))                                                           \
  X(Result, EnqueueWriteBuffer,                                                \
    (Handle, Handle, uint32_t, size_t, size_t, const void *, SLUICE_EVENTS))   \
  X(Result, EnqueueReadBuffer,                                                 \
    (Handle, Handle, uint32_t, size_t, size_t, void *, SLUICE_EVENTS))         \
  X(Result, EnqueueCopyBuffer,                                                 \
    (Handle, Handle, Handle, size_t, size_t, size_t, SLUICE_EVENTS))           \
  X(Result, EnqueueFillBuffer,                                                 \
    (Handle, Handle, const void *, size_t, size_t, size_t, SLUICE_EVENTS))     \
  X(Result, EnqueueMarkerWithWaitList, (Handle, SLUICE_EVENTS))                \
  X(Result, GetEventInfo, (Handle, SLUICE_QUERY))                              \
  X(Result, WaitForEvents, (uint32_t, const Handle *))                         \
  X(Result, ReleaseEvent, (Handle))                                            \
  X(Result, Flush, (Handle))                                                   \
  X(Result, Finish, (Handle))

struct API {
#define SLUICE_MEMBER(Type, Name, Parameters) Type(*Name) Parameters;
  SLUICE_OPENCL_FUNCTIONS(SLUICE_MEMBER)
#undef SLUICE_MEMBER

  /// All null unless the device has cl_intel_fpga_host_pipe.
  Handle (*CreatePipe)(Handle, Bits, uint32_t, uint32_t, const intptr_t *,
                       Result *) = nullptr;
  void *(*MapHostPipe)(Handle, Bits, size_t, size_t *, Result *) = nullptr;
  Result (*UnmapHostPipe)(Handle, void *, size_t, size_t *) = nullptr;
};

} // namespace sluice::opencl

#endif
