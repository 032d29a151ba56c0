// The driver compiles for GPUs: by triple, as CUDA and as HIP.
// RUN: sluice-cc -Werror -O2 -S -o - --target=nvptx64-nvidia-cuda -march=sm_90 \
// RUN:   --sluice-split=on %s | FileCheck %s --check-prefix=PTX
// RUN: sluice-cc -Werror -O2 -S -o - --target=amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib \
// RUN:   %s | FileCheck %s --check-prefix=GCN
// RUN: sluice-c++ -Werror -O2 -S -o - -x cuda --cuda-device-only --cuda-gpu-arch=sm_70 \
// RUN:   --cuda-feature=+ptx70 --cuda-path=%t.none -nogpuinc -nogpulib %s | FileCheck %s --check-prefix=PTX
// RUN: sluice-c++ -Werror -O2 -S -o - -x hip --offload-device-only --offload-arch=gfx90a \
// RUN:   -nogpuinc -nogpulib %s | FileCheck %s --check-prefix=GCN
// PTX: st.{{.*}}32
// GCN: {{flat|global}}_store_dword

#ifdef __cplusplus
__attribute__((global))
#endif
void clear(int *p) {
  *p = 0;
}
