// A long recurrence is left to the CPU, unless the user insists.
// RUN: %gpu-build %t --sluice-targets=cuda --sluice-cuda-arch=sm_90 %s
// RUN: %gpu-run cuda %t | FileCheck %s
// CHECK: "device": "cpu", {{.*}} "cuda: the nest would run on few threads of the GPU
// RUN: env SLUICE_OFFLOAD=mandatory %gpu-run cuda %t | FileCheck %s --check-prefix=MANDATORY
// MANDATORY: "device": "cuda", "launches": 1, "fallbacks": 0, "reason": "",

// With ptxas, the driver is first offered machine code. The stand-in refuses that.
// RUN: %if ptxas %{ env SLUICE_OFFLOAD=mandatory STANDIN_FAIL=binary:1 %gpu-run cuda %t 2>&1 \
// RUN:   | grep "failing binary" %}

#include "Inputs/grids.h"

int main(void) {
  enum { N = 100000 };
  float *a = floats(N, 1);
#pragma spd offload
  for (int i = 1; i < N; i++)
    a[i] += 0.5f * a[i - 1];
  SHOW(a, N);
}
