// One thread stands in for a team where nothing can tell.
// DEFINE: %{compare} = %compare --sluice-directives -Werror -fopenmp -Rpass=sluice-offload -Rpass-missed=sluice-offload
// RUN: %{compare} -O2 | FileCheck %s
// RUN: %{compare} -O0 -g | FileCheck %s
#include "harness.h"
#include <omp.h>

#define MEAN(from) (0.5f * ((from)[(i - 1) * m + j] + (from)[(i + 1) * m + j]))

TEST(round_the_time_loop) {
  int i, j, above = 0, last = 0;
  float mean;
#pragma omp parallel default(none) shared(a, b, n, m, steps, above, last) private(j) proc_bind(close)
  {
    double start = omp_get_wtime();
    // CHECK-DAG: :[[#@LINE+1]] offloaded depth 4
    for (int t = 0; t < steps; t++) {
#pragma omp for private(mean) nowait
      for (i = 1; i < n - 1; i++)
        for (j = 0; j < m; j++) {
          mean = MEAN(a);
          b[i * m + j] = mean + (float)t;
        }
#pragma omp barrier
#pragma omp single
      {
        float *old = a;
        a = b, b = old;
      }
#pragma omp master
      printf(" %d", t + (omp_get_wtime() < start));
    }
    // CHECK-DAG: :[[#@LINE+1]] offloaded
#pragma omp for reduction(+ : above) lastprivate(last) schedule(guided)
    for (i = 0; i < m; i++)
      above += last = a[i] > 0.75f;
  }
  printf(" %d %d", above, last);
}

// Each thread swaps its own pointers, and the loops' bounds are shared.
TEST(until_converged) {
  float change = 1;
  int taken = 0;
#pragma omp parallel
  {
    float *from = a, *to = b;
    while (change > 1e-3f && taken < steps) {
#pragma omp barrier
#pragma omp single
      change = 0, taken++;
      // CHECK-DAG: :[[#@LINE+1]]:{{.*}} stream kernel {{.*}} 'change' is reduced in parallel
#pragma omp for reduction(max : change)
      for (int i = 1; i < n - 1; i++)
        for (int j = 1; j < m - 1; j++) {
          to[i * m + j] = 0.5f * (from[i * m + j - 1] + from[i * m + j + 1]);
          change = fmaxf(change, fabsf(to[i * m + j] - from[i * m + j]));
        }
      float *old = from;
      from = to, to = old;
    }
  }
  printf(" %a %d", change, taken);
}

static void smooth(int n, int m, float *to, const float *from) {
  float row[m];
  int j;
#pragma omp for
  for (int i = 1; i < n - 1; i++) {
    for (j = 0; j < m; j++)
      row[j] = MEAN(from);
    for (j = 1; j < m; j++)
      to[i * m + j] = row[j] + row[j - 1];
  }
}

static void cycle(int n, int m, float *a, float *b, int depth) {
  smooth(n, m, b, a);
  if (depth)
    cycle(n, m, b, a, depth - 1);
}

TEST(orphans) {
  // CHECK-DAG: :[[#@LINE+1]] offloaded
  for (int t = 0; t < steps; t++) {
#pragma omp parallel if (n > 3)
    cycle(n, m, a, b, 1);
  }
}

TEST(sizes_in_the_loop) {
#pragma omp parallel
  {
    // CHECK-DAG: :[[#@LINE+1]] offloaded
#pragma omp for
    for (int i = 0; i < n; i++) {
      float row[m + 1];
      for (int j = 0; j < m; j++)
        row[j] = 2 * ((float (*)[m])a)[i][j];
      for (int j = 1; j < m; j++)
        b[i * m + j] = row[j] + row[j - 1];
    }
  }
}

// What does not launch gets the team, of the size that was asked for.
TEST(team_when_needed) {
  int size = 0;
#pragma omp parallel num_threads(3)
  {
    const float weights[2] = {0.25f, (float)n};
    float *shifted = a + 1;
    int me = omp_get_thread_num();
    // CHECK-DAG: :[[#@LINE+1]] partly
    for (int t = 0; t < steps; t++) {
#pragma omp for
      for (int i = 0; i < n; i++)
        b[i] += weights[1];
      // These overlap as far as the guard can tell.
#pragma omp for
      for (int i = 0; i < n; i++)
        shifted[2 * i] = id[i] > 200 ? a[2 * i + 3] : weights[t % 2];
      // CHECK-DAG: :[[#@LINE+3]]:{{.*}} remark: loop not offloaded: {{.*}}omp_get_thread_num
#pragma omp for schedule(static, 2)
      for (int i = 0; i < n; i++)
        x[i] += weights[0] * (float)omp_get_thread_num();
#pragma omp for reduction(+ : size) schedule(static)
      for (int i = 0; i < n; i++)
        // CHECK-DAG: :[[#@LINE+1]]:{{.*}} remark: loop not offloaded: {{.*}} its own 'size'
        size = i;
#pragma omp single
      size += omp_get_num_threads();
      if (t > 0 && me == 0)
        printf(" %d of %d", me, omp_get_num_threads());
    }
  }
  printf(" %d", size);
}

#define FILL _Pragma("omp for schedule(static)") for (int i = 0; i < n; i++)

static int own;
#pragma omp threadprivate(own)

static void add(int n, int *to) { FILL *to += i; }

// Each of these can tell how many threads there are.
TEST(kept) {
  int total = 0;
  omp_lock_t lock;
  omp_init_lock(&lock);
#pragma omp parallel
  {
    int thread = omp_get_thread_num();
    // CHECK-DAG: :[[#@LINE+1]]:{{.*}} each thread calls 'omp_get_thread_num' ({{.*}}teams.c:[[#@LINE-1]])
    FILL a[i] = (float)thread;
  }
#pragma omp parallel num_threads(2)
  {
    // CHECK-DAG: :[[#@LINE+1]]:{{.*}} each thread calls 'omp_get_thread_num'
    FILL b[i] = 0;
    if (omp_get_thread_num() == 0)
      c[0] = 1;
    else
      c[1] = 1;
  }
#pragma omp parallel
  {
    // CHECK-DAG: :[[#@LINE+1]]:{{.*}} atomic or volatile
    FILL b[i] = 0;
#pragma omp atomic
    total++;
  }
#pragma omp parallel
  {
    // CHECK-DAG: :[[#@LINE+1]]:{{.*}} each thread calls 'omp_set_lock'
    FILL b[i] += 1;
    omp_set_lock(&lock);
    total++;
    omp_unset_lock(&lock);
  }
#pragma omp parallel reduction(+ : total)
  {
    total++;
    // CHECK-DAG: :[[#@LINE+1]]:{{.*}} reduction over its threads
    FILL b[i] += 1;
  }
#pragma omp parallel
  {
    own++;
    // CHECK-DAG: :[[#@LINE+1]]:{{.*}} its own 'own'
    FILL b[i] += 1;
  }
#pragma omp parallel
  {
    // CHECK-DAG: :[[#@LINE+1]]:{{.*}} it has tasks
    FILL b[i] += 1;
#pragma omp single
#pragma omp task
    total += omp_get_num_threads();
  }
#pragma omp parallel
  {
    int done = 0;
    // CHECK-DAG: :[[#@LINE+1]]:{{.*}} 'done' may come to differ
    FILL done++;
#pragma omp master
    total += done;
  }
#pragma omp parallel
  {
    int part = 0;
    // CHECK-DAG: :{{.*}} 'part' may come to differ
    add(n, &part);
#pragma omp master
    total += part;
  }
#pragma omp parallel
  {
    float scale = 1;
#pragma omp master
    scale = 2;
    // CHECK-DAG: :[[#@LINE+1]]:{{.*}} 'scale' may come to differ
    FILL c[i] *= scale;
  }
#pragma omp parallel
  {
    int leads = omp_get_thread_num() == 0 && n > 1;
    // CHECK-DAG: :[[#@LINE+1]]:{{.*}} each thread calls 'omp_get_thread_num'
    FILL x[i] = leads;
  }
  int ready = 0;
#pragma omp parallel num_threads(2)
  {
    // CHECK-DAG: :[[#@LINE+1]]:{{.*}} may wait for another
    FILL y[i] = 0;
#pragma omp master
    while (!__atomic_load_n(&ready, __ATOMIC_ACQUIRE))
      ;
#pragma omp single
    __atomic_store_n(&ready, 1, __ATOMIC_RELEASE);
  }
  omp_destroy_lock(&lock);
  printf(" %d", total);
}
