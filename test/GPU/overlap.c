// A large transfer waits only for the kernels that use its bytes. The stand-in runs nothing before it must.
// RUN: %gpu-build %t --sluice-targets=cuda %s
// RUN: env STANDIN_MEMORY=100000000 STANDIN_LOG=%t.log %gpu-run cuda %t && FileCheck %s < %t.log

// Without a second queue, transfers take their turn.
// RUN: env STANDIN_FAIL=cuStreamCreate:3 %gpu-run cuda %t | grep -v cpu_launches

#include "Inputs/grids.h"

enum { N = 1 << 20, GAP = 16 };

static void scale(double *cells, double by) {
#pragma spd offload
  for (int i = 0; i <= N; i += GAP)
    cells[i] *= by;
}

int main(void) {
  double *a = doubles(N + 1, 1), *b = doubles(N + 1, 2);
  // The second array goes there before the first nest has run, and the first comes back before the second nest has.
  // CHECK: upload of 8388608
  // CHECK-NOT: blocks
  // CHECK: upload of 8388608
  // CHECK: blocks
  // CHECK-NOT: blocks
  // CHECK: download of 8388608
  // CHECK: blocks
  // CHECK: download of 8388608
#pragma spd region
  {
    scale(a, 2);
    scale(b, 3);
  }
  SHOW(a, N), SHOW(b, N);

  // The host rewrites an array that a kernel is yet to read.
#pragma spd region
  for (int t = 0; t < 3; t++) {
#pragma spd offload
    for (int i = 0; i <= N; i += GAP)
      a[i] += b[i];
    __builtin_memset(b, 0x3f + t, (N + 1) * sizeof *b);
  }
  SHOW(a, N);
}
