// A large grid goes through the cascade without being told to, and no step is
// left over.
//
// RUN: clang -O2 -march=native -w %s -o %t.plain && %t.plain > %t.expected
// RUN: sluice-cc -O2 -march=native %s -o %t
// RUN: %offloaded %t.expected %t | FileCheck %s
// RUN: sluice-cc -O2 -march=native --sluice-unroll=64 %s -o %t
// RUN: %offloaded %t.expected %t | FileCheck %s --check-prefix=DEEP
//
// CHECK: "fused_steps": 71
// CHECK: "unroll": 1,
// DEEP: "unroll": 64,{{.*}}"fused_steps": 71

#include "Inputs/grids.h"

int main(void) {
  const int n = 301, m = 4999, steps = 71;
  float *a = ARRAY(float, n * m, 1), *b = ARRAY(float, n * m, 2);
  STEPS {
    NEST(1, n - 1, 1, m - 1)
      b AT(0, 0) = (a AT(0, -1) + a AT(0, 1) + a AT(-1, 0) + a AT(1, 0)) / 4;
    NEST(0, n, 0, m)
      a AT(0, 0) = b AT(0, 0);
  }
  finish("laplace", n, m);

  // A plan for pitches that never come again would cost more than the steps.
  a = ARRAY(float, 500 * 500, 1), b = ARRAY(float, 500 * 500, 2);
  STEPS {
    const int m = 500 - t;
    NEST(1, m - 1, 1, m - 1)
      b AT(0, 0) = (a AT(0, -1) + a AT(1, 0)) / 2;
    SWAP(a, b);
  }
  finish("shrinking", 500, 500);

  // With AVX, these are large enough to race with a window and without.
  a = ARRAY(float, n * m, 1), b = ARRAY(float, n * m, 2);
  float *c = ARRAY(float, n * m, 1);
  STEPS {
    NEST(1, n, 1, m)
      b AT(0, 0) -= 0.3f * (a AT(0, 0) - a AT(0, -1));
    NEST(1, n, 1, m)
      c AT(0, 0) -= 0.3f * (a AT(0, 0) - a AT(-1, 0));
    b[n / 2 * m + 1] += t;
    NEST(0, n - 1, 0, m - 1)
      a AT(0, 0) -= 0.3f * (b AT(0, 1) - b AT(0, 0) + c AT(1, 0) - c AT(0, 0));
  }
  STEPS {
#pragma spd offload
    for (int i = 3; i < n * m - 3; i++)
      b[i] = 0.2f * (a[i - 3] + a[i - 1] + a[i] + a[i + 2] + a[i + 3]);
    b[m] += t;
    SWAP(a, b);
  }
  finish("raced", n, m);
}
