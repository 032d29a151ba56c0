// An OpenMP pragma before or after ours, with and without -fopenmp.
// RUN: %compare -Werror=pass-failed -O2 | FileCheck %s
// RUN: %compare -Werror=pass-failed -O2 -fopenmp | FileCheck %s
#include "harness.h"

TEST(both_orders) {
  int i, count = 0;
  // CHECK: :[[#@LINE+1]] offloaded
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
#pragma omp parallel for
    for (i = 1; i < n - 1; i++)
      for (int j = 0; j < m; j++)
        b[i * m + j] = 0.5f * (a[(i - 1) * m + j] + a[(i + 1) * m + j]);
#pragma omp parallel for reduction(+ : count)
#pragma spd offload
    for (i = 1; i < n - 1; i++)
      for (int j = 0; j < m; j++)
        count += (a[i * m + j] = b[i * m + j]) > 0.75f;
  }
  printf(" %d", count);
}

// The loop runs as the user's own where a guard fails.
TEST(guard_fails) {
  float *same = steps < 0 ? b : a;
  // CHECK: :[[#@LINE+1]] refused {{.*}} overlaps
#pragma spd offload
#pragma omp parallel for
  for (int k = 0; k < n * m; k++)
    a[k] = 2 * same[k];
}
