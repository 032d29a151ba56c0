// A lone `omp for` under Sluice's own pragmas, with no option.
// RUN: %compare -Werror -fopenmp -O2 -Rpass-missed=sluice-offload > %t.out
// RUN: FileCheck %s < %t.out && FileCheck %s --check-prefix=WHY < %t.out
#include "harness.h"

#define SMOOTH(to, from)                                                                                               \
  for (int i = 1; i < n - 1; i++)                                                                                      \
    for (int j = 0; j < m; j++)                                                                                        \
      (to)[i * m + j] = 0.5f * ((from)[(i - 1) * m + j] + (from)[(i + 1) * m + j])

static void step(int n, int m, float *a, float *b) {
#pragma spd offload
#pragma omp for
  SMOOTH(b, a);
#pragma omp for
#pragma spd offload
  SMOOTH(a, b);
}

TEST(region_in_the_team) {
#pragma omp parallel
  // CHECK: :[[#@LINE+1]] offloaded depth 4
#pragma spd region
  for (int t = 0; t < steps; t++)
    step(n, m, a, b);
}

TEST(region_round_the_team) {
  // CHECK: :[[#@LINE+1]] offloaded depth 4
#pragma spd region
  {
#pragma omp parallel
    for (int t = 0; t < steps; t++)
      step(n, m, a, b);
  }
}

static void orphan(int n, int m, float *a, float *b) {
  // WHY: :[[#@LINE+2]]:{{.*}} remark: loop not offloaded in a team: {{.*}} no team in this file
  // CHECK: :[[#@LINE+1]] partly {{.*}} shared by a team that its file does not start
#pragma spd offload
#pragma omp for
  SMOOTH(b, a);
}
static void (*volatile unseen)(int, int, float *, float *) = orphan;

TEST(unknown_team) {
  unseen(n, m, a, b);
#pragma omp parallel
  unseen(n, m, b, a);
}
