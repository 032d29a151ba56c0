// Device code fuses only what the host does, and rounds and keeps everything else as IEEE 754 says.
// RUN: rm -rf %t && sluice-cc -O2 -ffp-contract=off -c -o %t.o --sluice-targets=cuda,hsa \
// RUN:   --sluice-emit-dir=%t/exact --sluice-cuda-arch=sm_80,sm_90 --sluice-hsa-arch=gfx90a \
// RUN:   --sluice-unroll=2 -Rpass=sluice %s 2>&1 | FileCheck %s --check-prefix=REMARK
// REMARK-DAG: on sm_80, 2 steps cascade in tiles of 1 by 128 cells
// REMARK-DAG: on gfx90a, 2 steps cascade in tiles of 1 by 256 cells
// RUN: cat %t/exact/*.sm_90.ptx | FileCheck %s --check-prefix=EXACT \
// RUN:   --implicit-check-not=fma --implicit-check-not=.ftz --implicit-check-not=.approx \
// RUN:   --implicit-check-not=add.f32 --implicit-check-not=mul.f32
// RUN: %if ptxas %{ for f in %t/exact/*.ptx; do ptxas -arch=sm_90 -o %t.cubin $f; done %}
// EXACT-DAG: .target sm_90
// EXACT-DAG: mul.rn.f32
// EXACT-DAG: add.rn.f32
// EXACT-DAG: div.rn.f32
// EXACT-DAG: sqrt.rn.f32
// RUN: llvm-objdump -D -j .rodata %t/exact/*.gfx90a.hsaco | FileCheck %s --check-prefix=MODE
// MODE: .amdhsa_float_denorm_mode_32 3
// MODE: .amdhsa_float_denorm_mode_16_64 3

// RUN: sluice-cc -O2 --target=x86_64-linux-gnu -mfma -c -o %t.o --sluice-targets=cuda \
// RUN:   --sluice-emit-dir=%t/fused --sluice-unroll=1 %s
// RUN: cat %t/fused/*.sm_70.ptx | FileCheck %s --check-prefix=FUSED
// FUSED: fma.rn.f32

// RUN: sluice-cc -O2 -c -o %t.o --sluice-targets=cuda,hsa --sluice-cuda-arch=sm_35 \
// RUN:   --sluice-hsa-arch=gfx9999 %s 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN-DAG: warning: {{.*}}'sm_35' is not an architecture of target cuda [UnknownArchitecture]
// UNKNOWN-DAG: warning: {{.*}}'gfx9999' is not an architecture of target hsa [UnknownArchitecture]
// RUN: not sluice-cc -O2 -c -o %t.o --sluice-cuda-arch=90 %s 2>&1 | FileCheck %s --check-prefix=BAD
// BAD: '90' is not a valid value for -sluice-cuda-arch

// RUN: sluice-cc -O2 -c -o %t.o --sluice-targets=cuda --sluice-unroll=64 -Rpass-missed=sluice %s \
// RUN:   2>&1 | FileCheck %s --check-prefix=DEEP
// DEEP: remark: {{.*}}[CascadeTooLargeForGPU]

// What a broken ptxas makes is left out.
// RUN: mkdir %t/bin && printf '#!/bin/sh\necho no machine code >"$5"\n' > %t/bin/ptxas
// RUN: chmod +x %t/bin/ptxas && env PATH="%t/bin:$PATH" sluice-cc -O2 -c -o %t.o %s \
// RUN:   --sluice-targets=cuda --sluice-cuda-arch=sm_90 --sluice-unroll=1
// RUN: not grep -q 'no machine code' %t.o

void relax(int n, int steps, float (*u)[512], float (*v)[512]) {
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 1; i < n; i++)
      for (int j = 1; j < 511; j++)
        v[i][j] = (u[i][j - 1] * u[i][j + 1] + __builtin_sqrtf(u[i - 1][j])) / 3.0f;
    float (*old)[512] = u;
    u = v, v = old;
  }
}
