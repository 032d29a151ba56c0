// A reduction on an inner loop gives what its private copy would give.
// RUN: %compare -O2 -fopenmp | FileCheck %s
#include "harness.h"

TEST(each_step_converts) {
  int sum = -500;
#pragma spd offload
  for (int i = 0; i < n; i++)
#pragma omp simd reduction(+ : sum)
    for (int j = 0; j < m; j++)
      sum += x[i * m + j];
  _Bool odd = 1;
#pragma spd offload
  for (int i = 0; i < n; i++)
#pragma omp simd reduction(^ : odd)
    for (int j = 0; j < m; j++)
      odd ^= id[i * m + j] & 2;
  printf(" %d %d", sum, odd);
}

// CHECK: :[[#@LINE+4]]:{{.*}} warning: {{.*}} 'reduction'{{.*}} [OpenMPConstruct]
TEST(real_array) {
  double bins[4] = {0};
#pragma spd offload
#pragma omp parallel for reduction(+ : bins[0 : 4])
  for (int k = 0; k < n * m; k++)
    bins[id[k]] += 0.25;
  printf(" %a", bins[1]);
}

TEST(no_step_converts) {
  short wraps = 3;
  long hits = 0;
  double exact = 0.5;
  // CHECK: :[[#@LINE+1]] offloaded
#pragma spd offload
  for (int i = 0; i < n; i++)
#pragma omp simd reduction(+ : wraps, hits, exact)
    for (int j = 0; j < m; j++) {
      wraps += (short)(fmax(x[i * m + j], 0.1) * 999);
      exact += id[i * m + j] * 0.25;
      if (a[i * m + j] > 0.5f)
        hits++;
    }
  printf(" %d %ld %a", wraps, hits, exact);
}

int omp_get_max_threads(void);
int counts[4];

TEST(integer_arrays) {
  long weights[2][4] = {{5, 6}};
  // CHECK: :[[#@LINE+1]] offloaded
#pragma spd offload
#pragma omp parallel for reduction(+ : counts[0 : 4], weights) schedule(static, 1 + n / omp_get_max_threads())
  for (int k = 0; k < n * m; k++) {
    counts[id[k]]++;
    if (a[k] > 0.5f)
      --counts[id[k + 1]];
    weights[k & 1][id[k]] -= k;
  }
  printf(" %d %ld %ld", counts[1], weights[0][1], weights[1][3]);
}

// The value of an update is that of the private copy.
TEST(value_is_used) {
  int seen = 7;
#pragma spd offload
  for (int i = 0; i < n; i++)
#pragma omp simd reduction(+ : seen) simdlen(1)
    for (int j = 0; j < m; j++)
      a[i * m + j] = (float)seen++;
  printf(" %d", seen);
}

TEST(sum_outside_the_clause) {
  float named = 0, unnamed = 0;
  // CHECK: :[[#@LINE+1]] offloaded
#pragma spd offload
#pragma omp parallel for reduction(+ : named) num_threads(1)
  for (int k = 0; k < n * m; k++) {
    named += id[k];
    unnamed += a[k];
  }
  printf(" %a %a", named, unnamed);
}
