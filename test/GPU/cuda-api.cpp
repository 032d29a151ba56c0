// Our declarations of the driver API agree with NVIDIA's header.
// REQUIRES: cuda-headers
// RUN: clang++ -std=c++17 -fsyntax-only -I%root/lib/Runtime/Backends \
// RUN:   -I/usr/local/cuda/include %s

#include "CUDA/API.h"
#include <cuda.h>
#include <type_traits>

using namespace sluice::cuda;

#if CUDA_VERSION >= 13000
// The driver keeps it, but the header has only its successor.
extern "C" CUresult cuCtxCreate_v2(CUcontext *, unsigned, CUdevice);
#endif

template <typename A, typename B> constexpr bool passedAlike() {
  return sizeof(A) == sizeof(B) && std::is_pointer_v<A> == std::is_pointer_v<B>;
}

template <typename... Ours, typename... Theirs> constexpr bool agree(Result (*)(Ours...), CUresult (*)(Theirs...)) {
  return (passedAlike<Ours, Theirs>() && ...);
}

#define AGREE(Member, Symbol, Parameters)                                      \
  static_assert(agree(decltype(API::Member)(), decltype(&Symbol)()));
SLUICE_CUDA_FUNCTIONS(AGREE)
#if CUDA_VERSION >= 12000
SLUICE_CUDA_GRAPH_FUNCTIONS(AGREE)
static_assert(sizeof(KernelNode) == sizeof(CUDA_KERNEL_NODE_PARAMS) &&
              offsetof(KernelNode, Parameters) == offsetof(CUDA_KERNEL_NODE_PARAMS, kernelParams));
#endif

#define SAME(Ours, Theirs) static_assert(int(Ours) == int(Theirs))
SAME(OutOfMemory, CUDA_ERROR_OUT_OF_MEMORY);
SAME(NotReady, CUDA_ERROR_NOT_READY);
SAME(NoDevice, CUDA_ERROR_NO_DEVICE);
SAME(ContextIsDestroyed, CUDA_ERROR_CONTEXT_IS_DESTROYED);
SAME(LimitsKernelTime, CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT);
SAME(ComputeMode, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE);
SAME(DefaultMode, CU_COMPUTEMODE_DEFAULT);
SAME(BufferId, CU_POINTER_ATTRIBUTE_BUFFER_ID);
SAME(NumUnits, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
SAME(MajorVersion, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
SAME(MinorVersion, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
SAME(StreamNonBlocking, CU_STREAM_NON_BLOCKING);
SAME(EventDisableTiming, CU_EVENT_DISABLE_TIMING);
SAME(JitErrorLog, CU_JIT_ERROR_LOG_BUFFER);
SAME(JitErrorLogSize, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
SAME(MaxDynamicShared, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
