// Our declarations of the API agree with Khronos's header.
// REQUIRES: opencl-headers
// RUN: clang++ -std=c++17 -fsyntax-only -w -I%root/lib/Runtime/Backends %s

#include "OpenCL/API.h"
#include <CL/cl.h>
#include <type_traits>

using namespace sluice::opencl;

template <typename A, typename B> constexpr bool passedAlike() {
  return sizeof(A) == sizeof(B) && std::is_pointer_v<A> == std::is_pointer_v<B>;
}

template <typename R, typename S, typename... Ours, typename... Theirs>
constexpr bool agree(R (*)(Ours...), S (*)(Theirs...)) {
  return passedAlike<R, S>() && (passedAlike<Ours, Theirs>() && ...);
}

#define AGREE(Type, Name, Parameters)                                          \
  static_assert(agree(decltype(API::Name)(), decltype(&cl##Name)()));
SLUICE_OPENCL_FUNCTIONS(AGREE)
AGREE(, CreatePipe, )

#define SAME(Ours, Theirs) static_assert(int64_t(Ours) == int64_t(Theirs))
SAME(Success, CL_SUCCESS);
SAME(MemObjectAllocationFailure, CL_MEM_OBJECT_ALLOCATION_FAILURE);
SAME(OutOfResources, CL_OUT_OF_RESOURCES);
SAME(OutOfHostMemory, CL_OUT_OF_HOST_MEMORY);
SAME(InvalidBufferSize, CL_INVALID_BUFFER_SIZE);
SAME(PlatformName, CL_PLATFORM_NAME);
SAME(DeviceType, CL_DEVICE_TYPE);
SAME(DeviceMaxComputeUnits, CL_DEVICE_MAX_COMPUTE_UNITS);
SAME(DeviceMaxMemAllocSize, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
SAME(DeviceSingleFpConfig, CL_DEVICE_SINGLE_FP_CONFIG);
SAME(DeviceCompilerAvailable, CL_DEVICE_COMPILER_AVAILABLE);
SAME(DeviceName, CL_DEVICE_NAME);
SAME(DeviceExtensions, CL_DEVICE_EXTENSIONS);
SAME(ProgramKernelNames, CL_PROGRAM_KERNEL_NAMES);
SAME(ProgramBuildLog, CL_PROGRAM_BUILD_LOG);
SAME(KernelWorkGroupSize, CL_KERNEL_WORK_GROUP_SIZE);
SAME(EventCommandExecutionStatus, CL_EVENT_COMMAND_EXECUTION_STATUS);
SAME(DeviceTypeCpu, CL_DEVICE_TYPE_CPU);
SAME(DeviceTypeGpu, CL_DEVICE_TYPE_GPU);
SAME(DeviceTypeAccelerator, CL_DEVICE_TYPE_ACCELERATOR);
SAME(DeviceTypeAll, CL_DEVICE_TYPE_ALL);
SAME(FpDenorm, CL_FP_DENORM);
SAME(FpCorrectlyRoundedDivideSqrt, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT);
SAME(MemReadWrite, CL_MEM_READ_WRITE);
SAME(MemReadOnly, CL_MEM_READ_ONLY);
SAME(MemCopyHostPtr, CL_MEM_COPY_HOST_PTR);
SAME(MemHostWriteOnly, CL_MEM_HOST_WRITE_ONLY);
SAME(MemHostReadOnly, CL_MEM_HOST_READ_ONLY);
