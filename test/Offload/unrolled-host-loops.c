// The optimiser rounds a product of two constants by itself, also where unrolling
// has made them constant. A host loop must therefore unroll as in a plain build.
// RUN: %compare -O2 -march=native | FileCheck %s
// RUN: %compare -O3 -march=native | FileCheck %s
#include "harness.h"

TEST(ramp) {
  // CHECK: :[[#@LINE+1]] offloaded
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int k = 0; k < n * m; k++)
      y[k] = 0.5 * x[k] + y[k];
    for (int e = 0; e < 100; e++)
      x[e] += e * 0.013;
  }
}
