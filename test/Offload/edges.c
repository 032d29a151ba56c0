// Boundaries, in the ways that solvers write them.
// RUN: %compare -Werror=pass-failed -O2 -march=native | FileCheck %s
#include "harness.h"

#define SWAP(p, q) do { float *old = p; p = q; q = old; } while (0)
#define MIN(p, q) ((p) < (q) ? (p) : (q))
#define MAX(p, q) ((p) > (q) ? (p) : (q))
static inline int clamp(int i, int size) { return i < 0 ? 0 : i >= size ? size - 1 : i; }

TEST(clamped) {
  // CHECK: :[[#@LINE+1]] offloaded depth 4
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++)
        b[i * m + j] = 0.25f * (a[MAX(i - 1, 0) * m + j] + a[MIN(i + 1, n - 1) * m + j] + a[i * m + clamp(j - 2, m)] +
                                a[i * m + clamp(j + 2, m)]);
    SWAP(a, b);
  }
}

TEST(clamped_window) {
  // CHECK: :[[#@LINE+1]] offloaded depth 4
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++) {
        float sum = 0;
        for (int di = -1; di <= 1; di++)
          for (int dj = -1; dj <= 1; dj++)
            sum += a[clamp(i + di, n) * m + clamp(j + dj, m)];
        b[i * m + j] = sum / 9;
      }
    SWAP(a, b);
  }
}

TEST(periodic) {
  // CHECK: :[[#@LINE+1]] offloaded depth 4
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 0; i < n; i++) {
      int up = i == 0 ? n - 1 : i - 1, down = (i + 1) % n;
      for (int j = 0; j < m; j++) {
        int left = j - 1, right = j + 1;
        if (left < 0)
          left += m;
        if (right == m)
          right = 0;
        b[i * m + j] =
            0.25f * (a[up * m + j] + a[down * m + right] + a[i * m + left] + a[((i - 1) % n + n) % n * m + j]);
      }
    }
    SWAP(a, b);
  }
}

TEST(periodic_by_mask) {
  // CHECK: :[[#@LINE+1]] offloaded depth 4
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 0; i < n; i++)
      for (int j = 0; j < 32; j++)
        b[i * 32 + j] = 0.5f * (a[i * 32 + ((j - 1) & 31)] + a[i * 32 + ((j + 1) & 31)]);
    SWAP(a, b);
  }
}

TEST(mirrored) {
  // CHECK: :[[#@LINE+1]] offloaded depth 4
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++)
        b[i * m + j] = 0.5f * (a[i * m + abs(j - 2)] + a[i * m + (j + 1 < m ? j + 1 : 2 * m - j - 3)]);
    SWAP(a, b);
  }
}

TEST(if_ladder) {
  // CHECK: :[[#@LINE+1]] offloaded depth 4
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++) {
        int k = i * m + j;
        if (i == 0 && j == 0)
          b[k] = a[k + 1];
        else if (i == 0 || i == n - 1)
          b[k] = a[k];
        else if (j == 0)
          b[k] = a[k + 1] - 0.1f * a[k + m];
        else if (j != m - 1)
          b[k] = 0.25f * (a[k - 1] + a[k + 1] + a[k - m] + a[k + m]);
      }
    SWAP(a, b);
  }
}

TEST(ghost_copies) {
  int w = m + 2;
  // CHECK: :[[#@LINE+1]] offloaded depth 4
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int j = 1; j <= m; j++) {
      a[j] = a[n * w + j];
      a[(n + 1) * w + j] = a[w + j];
    }
#pragma spd offload
    for (int i = 0; i <= n + 1; i++) {
      a[i * w] = a[i * w + m];
      a[i * w + m + 1] = a[i * w + 1];
    }
#pragma spd offload
    for (int i = 1; i <= n; i++)
      for (int j = 1; j <= m; j++)
        b[i * w + j] = 0.25f * (a[i * w + j - 1] + a[i * w + j + 1] + a[(i - 1) * w + j] + a[(i + 1) * w + j]);
    SWAP(a, b);
  }
}

TEST(row_ends_in_the_nest) {
  // CHECK: :[[#@LINE+1]] offloaded depth 4
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 0; i < n; i++) {
      float scale = c[i];
      b[i * m] = a[i * m + 1];
      for (int j = 1; j < m - 1; j++)
        b[i * m + j] = scale * 0.4f * (a[i * m + j - 1] + a[i * m + j + 1]);
      b[i * m + m - 1] = 0;
    }
    SWAP(a, b);
  }
}

TEST(row_ends_copy_the_row) {
  // CHECK: :[[#@LINE+1]] refused {{.*}} overlaps
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 0; i < n; i++) {
      for (int j = 1; j < m - 1; j++)
        b[i * m + j] = 0.5f * (a[i * m + j - 1] + a[i * m + j + 1]);
      b[i * m] = b[i * m + 1];
    }
    SWAP(a, b);
  }
}

TEST(row_pointers_at_the_edges) {
  float **u = malloc(n * sizeof *u + 1), **v = malloc(n * sizeof *v + 1);
  for (int i = 0; i < n; i++)
    u[i] = a + i * m, v[i] = b + i * m;
  // CHECK: :[[#@LINE+1]] offloaded depth 4
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++)
        if (i == 0)
          v[i][j] = u[i][j];
        else
          v[i][j] = 0.5f * (u[i - 1][j] + u[(i + 1) % n][MAX(j - 1, 0)]);
    float **old = u;
    u = v, v = old;
  }
  free(u), free(v);
}

TEST(skipped_rows) {
  // CHECK: :[[#@LINE+1]] offloaded depth 4
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 0; i < n; i++) {
      if (i == 0 || id[i] == 3)
        continue;
      for (int j = 0; j < m; j++)
        b[i * m + j] = 0.5f * (a[(i - 1) * m + j] + a[i * m + j]);
    }
    SWAP(a, b);
  }
}
