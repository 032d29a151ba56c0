// Ways to address a grid. Each is offloaded, and cascades.
// RUN: %compare -Werror=pass-failed -O2 | FileCheck %s
// RUN: %compare -Werror=pass-failed -O0 -g | FileCheck %s
#include "harness.h"

#define SWAP(T, p, q) do { T *old = p; p = q; q = old; } while (0)

TEST(unsigned_counters) {
  unsigned rows = n, cols = m;
  // CHECK: :[[#@LINE+1]] offloaded depth 4
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (unsigned i = 1; i + 1 < rows; i++)
      for (unsigned j = 1; j < cols - 1; j++)
        b[i * cols + j] = 0.3f * (a[(i - 1) * cols + j] + a[i * cols + j + 1]);
    SWAP(float, a, b);
  }
}

TEST(row_pointers_and_walks) {
  // CHECK: :[[#@LINE+1]] offloaded depth 4
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 1; i < n - 1; i++) {
      const float *up = a + (i - 1) * m, *down = up + 2 * m;
      for (float *p = b + i * m, *end = p + m; p != end; ++p)
        *p = 0.5f * (*up++ + *down++);
    }
    SWAP(float, a, b);
  }
}

TEST(index_that_runs_on) {
  long k = -1;
  // CHECK: :[[#@LINE+1]] offloaded depth 4
#pragma spd region
  for (int t = 0; t < steps; t++) {
    k = m;
#pragma spd offload
    for (int i = 1; i < n - 1; i++) {
      for (int j = 0; j < m - 1; j++, k++)
        b[k] = 0.5f * (a[k - m] + a[k + 1]);
      k++;
    }
    SWAP(float, a, b);
  }
  printf(" %ld", k);
}

TEST(flat_bounds) {
  // CHECK: :[[#@LINE+1]] offloaded depth 4
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 1; i < n - 1; i++)
      for (int k = i * m + 1; k < (i + 1) * m - 1; k++)
        b[k] = 0.25f * (a[k - 1] + a[k + 1] + a[k - m] + a[k + m]);
    SWAP(float, a, b);
  }
}

int gi, gj;
struct {
  int rows, cols;
  double *u, *v;
} grid;
TEST(global_counters_and_bases) {
  grid.rows = n, grid.cols = m, grid.u = x, grid.v = y;
  // CHECK: :[[#@LINE+1]] offloaded depth 4
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (gi = 1; gi < grid.rows - 1; gi++)
      for (gj = 1; gj < grid.cols - 1; gj++)
        grid.v[gi * grid.cols + gj] = grid.u[(gi + 1) * grid.cols + gj] - 0.1 * grid.u[gi * grid.cols + gj - 1];
    SWAP(double, grid.u, grid.v);
  }
  printf(" %d %d", gi, gj);
}

static void strided(int n, int m, int steps, float *a, float *b, long si, long sj) {
  // CHECK: :[[#@LINE+1]] offloaded
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < m - 1; j++)
        b[i * si + j * sj] = 0.5f * (a[(i - 1) * si + j * sj] + a[i * si + (j + 1) * sj]);
    SWAP(float, a, b);
  }
}
TEST(any_strides) {
  strided(n, m, steps, a, b, m, 1);
  strided(n, m, steps, a, b, 2 * m, 2);
  strided(n, m, steps, a, b, 1, n);
}

struct cell {
  float u, v;
};
TEST(array_of_structs) {
  struct cell *p = (struct cell *)a, *q = (struct cell *)b;
  // CHECK: :[[#@LINE+1]] offloaded depth 4
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < m - 1; j++) {
        struct cell here = p[i * m + j];
        here.u += 0.1f * (p[i * m + j + 1].v - p[(i - 1) * m + j].v);
        q[i * m + j] = here;
      }
#pragma spd offload
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < m - 1; j++)
        p[i * m + j] = q[i * m + j];
  }
}

TEST(stride_two) {
  // CHECK: :[[#@LINE+1]] offloaded
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 0; i < n / 2; i++)
      for (int j = 0; j < m / 2; j++)
        b[i * m + j] = 0.5f * (a[2 * i * m + 2 * j] + a[(2 * i + 1) * m + 2 * j + 1]);
#pragma spd offload
    for (int i = 0; i < n; i++)
      for (int j = 1; j < m - 1; j += 2)
        a[i * m + j] = 0.4f * (a[i * m + j - 1] + a[i * m + j + 1]) + 0.1f * b[i / 2 * m + j / 2];
  }
}

TEST(counting_down) {
  // CHECK: :[[#@LINE+1]] offloaded
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = n - 2; i > 0; i--)
      for (int j = m - 2; j >= 1; --j)
        b[i * m + j] = 0.5f * (a[(i + 1) * m + j] + a[i * m + j - 1]);
    SWAP(float, a, b);
  }
}

TEST(three_levels_of_pointers) {
  double ***u = malloc((n + 1) * sizeof *u), ***v = malloc((n + 1) * sizeof *v);
  double **rows = malloc((12 * n + 1) * sizeof *rows);
  for (int i = 0; i < n; i++) {
    u[i] = rows + 6 * i, v[i] = rows + 6 * (n + i);
    for (int j = 0; j < 6; j++)
      u[i][j] = x + (i * 6 + j) * m, v[i][j] = y + (i * 6 + j) * m;
  }
  int depth = m > 0 ? 6 : 0;
  // CHECK: :[[#@LINE+1]] offloaded depth 4
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < depth - 1; j++)
        for (int k = 1; k < m - 1; k++)
          v[i][j][k] = 0.3 * (u[i - 1][j][k] + u[i][j + 1][k] + u[i][j][k - 1]);
    SWAP(double **, u, v);
  }
  free(u), free(v), free(rows);
}

TEST(planes_by_index) {
  int from = 0, to = 1;
  // CHECK: :[[#@LINE+1]] offloaded depth 4
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < m - 1; j++)
        a[(to * n + i) * m + j] = 0.5f * (a[(from * n + i - 1) * m + j] + a[(from * n + i) * m + j + 1]);
    from ^= 1, to = 1 - to;
  }
}

TEST(index_spills_into_next_row) {
  // CHECK: :[[#@LINE+1]] refused
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m + 2; j++)
        a[i * m + j] = 0.5f * a[i * m + j] + b[j];
  }
}

TEST(uneven_rows) {
  float **u = malloc((n + 1) * sizeof *u);
  for (int i = 0; i < n; i++)
    u[i] = a + i * m + i / 3;
  // CHECK: :[[#@LINE+1]] refused {{.*}} not evenly spaced
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++)
        u[i][j] *= 0.9f;
  }
  free(u);
}

TEST(unsigned_index_wraps) {
  unsigned char first = 250;
  // CHECK: :[[#@LINE+1]] refused {{.*}} wraps round
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int j = 0; j < m; j++)
      a[(unsigned char)(first + j)] += b[j];
  }
}
