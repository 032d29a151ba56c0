// Combined directives become nests, and the loops round them regions, with and without -fopenmp.
// DEFINE: %{compare} = %compare --sluice-directives -Rpass-missed=sluice-offload
// RUN: %{compare} -O2 -fopenmp > %t.out && FileCheck %s < %t.out && FileCheck %s --check-prefix=KEPT < %t.out
// RUN: not grep 'warning.*offloaded' %t.out
// RUN: %{compare} -O0 -g | FileCheck %s
// RUN: %{compare} -O1 -fopenmp-simd | FileCheck %s
#include "harness.h"

#define SMOOTH(to, from)                                                                                               \
  for (int i = 1; i < n - 1; i++)                                                                                      \
    for (int j = 0; j < m; j++)                                                                                        \
      (to)[i * m + j] = 0.5f * ((from)[(i - 1) * m + j] + (from)[(i + 1) * m + j])
#define PARALLEL _Pragma("omp parallel for collapse(2) schedule(dynamic, 2)")

TEST(clauses) {
  int i, j, last = -1, above = 0;
  float mean, weight = 0.5f;
  // CHECK-DAG: :[[#@LINE+1]] offloaded depth 4
  for (int t = 0; t < steps; t++) {
#pragma omp parallel for default(none) shared(a, b, n, m) private(j, mean) firstprivate(weight) if (n > 4)
    for (i = 1; i < n - 1; i++)
#pragma omp simd
      for (j = 0; j < m; j++) {
        mean = a[(i - 1) * m + j] + a[(i + 1) * m + j];
        b[i * m + j] = weight * mean;
      }
    PARALLEL SMOOTH(a, b);
  }
  // The loop before ends in an `if`, which might have an `else`.
  // CHECK-DAG: :[[#@LINE+1]] offloaded
#pragma omp parallel for simd reduction(+ : above)
  for (i = 0; i < n; i++)
    if (a[i] > 0.75f)
      above++;
  // CHECK-DAG: :[[#@LINE+1]] offloaded
#pragma omp parallel for lastprivate(last)
  for (i = 0; i < m; i++)
    c[i] = (float)(last = 2 * i);
  printf(" %d %d", above, last);
}

static void smooth(int n, int m, float *to, const float *from) {
  for (int part = 0; part < 1; part++) {
#pragma omp parallel for num_threads(2)
    SMOOTH(to, from);
  }
}

// The callee's own loop is no region.
TEST(calls) {
  // CHECK-DAG: :[[#@LINE+1]] offloaded depth 4
  for (int t = 0; t < steps; t++) {
    smooth(n, m, b, a);
    smooth(n, m, a, b);
  }
}

static void solve(int n, int m, int steps, float *a, float *b) {
  for (int t = 0; t < steps; t++) {
    PARALLEL SMOOTH(b, a);
    PARALLEL SMOOTH(a, b);
  }
}

TEST(repeated_runs) {
  // CHECK-DAG: :[[#@LINE+1]] offloaded depth 4
  for (int run = 0; run < 2; run++) {
    PARALLEL SMOOTH(a, c);
    solve(n, m, steps, a, b);
  }
}

TEST(target) {
  int i = -1, j = -1, above = 0;
  // CHECK-DAG: :[[#@LINE+1]] offloaded depth 4
#pragma omp target data map(tofrom : a[0 : n * m]) map(alloc : b[0 : n * m])
  {
    for (int t = 0; t < steps; t++) {
#pragma omp target teams distribute parallel for collapse(2) map(to : a[0 : n * m]) if (target : n > 4)
      for (i = 1; i < n - 1; i++)
        for (j = 0; j < m; j++)
          b[i * m + j] = 0.5f * (a[(i - 1) * m + j] + a[(i + 1) * m + j]);
#pragma omp target
#pragma omp teams num_teams(1)
      {
#pragma omp distribute parallel for
        SMOOTH(a, b);
      }
    }
#pragma omp target teams distribute parallel for simd
    for (i = 0; i < n; i++)
      c[i] = 2 * a[i];
#pragma omp target update from(a[0 : n * m])
#pragma omp target teams loop reduction(+ : above)
    for (int k = 0; k < n; k++)
      above += a[k] > 0.75f;
  }
  printf(" %d", above);
#if _OPENMP
  printf(" %d %d", i, j);
#endif
}

static int own;
#pragma omp threadprivate(own)

// With -fopenmp, the results of these depend on the team or on the target.
TEST(kept) {
  int next = 0, found = 0, total = 0;
#pragma omp parallel for firstprivate(next) schedule(static)
  for (int i = 0; i < n; i++)
    // KEPT-DAG: :[[#@LINE+1]]:{{.*}} remark: {{.*}} its own 'next'
    a[i] = (float)next++;
  // KEPT-DAG: :[[#@LINE+1]]:{{.*}} remark: {{.*}} its own 'own'
#pragma omp parallel for schedule(static)
  for (int i = 0; i < n; i++)
    b[i] = (float)own++;
#pragma omp target teams distribute
  for (int i = 0; i < n; i++)
    if (i == 2)
      // KEPT-DAG: :[[#@LINE+1]]:{{.*}} remark: {{.*}} assigns to 'found'
      found = 1;
#pragma omp parallel for
  for (int i = 0; i < n; i++)
  // KEPT-DAG: :[[#@LINE+1]]:{{.*}} remark: {{.*}}'atomic' cannot
#pragma omp atomic
    total += i;
  printf(" %d %d", found, total);
}

static unsigned draw(unsigned *seed) { return *seed = *seed * 69069 + 1; }
static void raise_flag(int *flag) { *flag = 1; }

// The same, where no plain assignment shows it.
TEST(kept_unseen) {
  unsigned seed = 1;
  int counts[2] = {0}, threads = 0, found = 0;
  _Complex double z = 0;
  // KEPT-DAG: remark: {{.*}} its own 'seed'
#pragma omp parallel for firstprivate(seed) schedule(static)
  for (int i = 0; i < n; i++)
    a[i] = (float)(draw(&seed) >> 20);
#pragma omp parallel for firstprivate(counts) schedule(static)
  for (int i = 0; i < n; i++)
    // KEPT-DAG: :[[#@LINE+1]]:{{.*}} remark: {{.*}} its own 'counts'
    b[i] = (float)counts[1]++;
#pragma omp parallel for reduction(+ : threads) schedule(static)
  for (int i = 0; i < n; i++)
    // KEPT-DAG: :[[#@LINE+1]]:{{.*}} remark: {{.*}} its own 'threads'
    threads = 1;
#pragma omp target teams distribute
  for (int i = 0; i < n; i++)
    if (i == 2)
      raise_flag(&found);
#pragma omp target teams distribute
  for (int i = 0; i < n; i++)
    if (i == 2)
      z = 1;
  printf(" %d %d %g", threads, found, __real__ z);
}

#define EACH(i, n) for ((i) = 0; (i) < (n); (i)++)

TEST(spellings) {
  register float weight = 0.5f;
  int i = -1, above = 0;
  // CHECK-DAG: :[[#@LINE+1]] offloaded
#pragma omp parallel for firstprivate(weight)
  EACH(i, n) a[i] *= weight;
#pragma omp parallel reduction(+ : above)
  {
    // CHECK-DAG: :[[#@LINE+1]] offloaded
#pragma omp for nowait
    for (int k = 0; k < n; k++)
      above = above + (a[k] > 0.3f);
  }
  if (n > 2)
#pragma omp parallel reduction(+ : above)
  {
#pragma omp for
    for (int k = 0; k < n; k++)
      if (id[k])
        above++;
  } else
    above = -1;
#pragma omp simd collapse(2)
  for (int k = 0; k < n; k++)
#pragma acc loop
    for (int j = 0; j < m; j++)
      b[k * m + j] = 0;
  printf(" %d %d", i, above);
}

// Only the reduction's own operator may be applied to its variable.
TEST(updates) {
  unsigned sum = 0, product = 1;
#pragma omp parallel for reduction(+ : sum) schedule(static)
  for (int i = 0; i < n; i++)
    // KEPT-DAG: :[[#@LINE+1]]:{{.*}} remark: {{.*}} its own 'sum'
    sum = 2 * sum + i;
#pragma omp parallel for reduction(+ : sum) schedule(static)
  for (int i = 0; i < n; i++)
    // KEPT-DAG: :[[#@LINE+1]]:{{.*}} remark: {{.*}} its own 'sum'
    sum = i - sum;
#pragma omp parallel for reduction(+ : sum) schedule(static)
  for (int i = 0; i < n; i++)
    // KEPT-DAG: :[[#@LINE+1]]:{{.*}} remark: {{.*}} its own 'sum'
    sum = (sum + i) >> 1;
#pragma omp parallel for reduction(* : product) schedule(static)
  for (int i = 0; i < n; i++)
    // KEPT-DAG: :[[#@LINE+1]]:{{.*}} remark: {{.*}} its own 'product'
    product = product * 3 + 2;
#pragma omp parallel for reduction(+ : sum) schedule(static)
  for (int i = 0; i < n; i++)
    // KEPT-DAG: :[[#@LINE+1]]:{{.*}} remark: {{.*}} its own 'sum'
    sum += 0.5 + a[i];
  // CHECK-DAG: :[[#@LINE+1]] offloaded
#pragma omp parallel for reduction(+ : sum) reduction(* : product)
  for (int i = 0; i < n; i++) {
    sum = (2 * i + (sum)) - id[i];
    product = -(2 * i + 1) * product;
  }
  printf(" %u %u", sum, product);
}
