#include "CPU/Isa.h"
#include "sluice/Runtime/Backend.h"

/// The greatest SLUICE_ISA_* that the processor and the system support.
static uint32_t supportedIsa() {
#ifdef __x86_64__
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq"))
    return SLUICE_ISA_AVX512;
  if (__builtin_cpu_supports("avx2"))
    return SLUICE_ISA_AVX2;
#endif
  return SLUICE_ISA_BASELINE;
}

uint32_t sluice_cpu_isa = supportedIsa();

uint32_t sluice::rt::lanesOf(const sluice_kernel &K) {
  const sluice_image *Image = sluice_find_image(K.Images, K.NumImages, "cpu");
  if (!Image || Image->SizeInBytes / sizeof(uint32_t) <= sluice_cpu_isa)
    return K.VectorLength;
  return static_cast<const uint32_t *>(Image->Data)[sluice_cpu_isa];
}
