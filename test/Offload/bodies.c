// What a nest's body may hold.
// RUN: %compare -Werror=pass-failed -O2 | FileCheck %s
// RUN: %compare -Werror=pass-failed -O1 -march=native -fwrapv | FileCheck %s
#include "harness.h"

#include <errno.h>

static const float taps[24] = {.1f, -.2f, .3f, .05f, .02f, [23] = .07f};
TEST(filter) {
  // CHECK: :[[#@LINE+1]] offloaded
#pragma spd region
  {
#pragma spd offload
    for (int i = 0; i < n * m; i++) {
      float sum = 0;
      for (int k = 0; k < 24; k++)
        sum += taps[k] * a[i + k] + c[k] * a[i];
      b[i] = sum;
    }
  }
}

TEST(window_from_a_quotient) {
  // CHECK: :[[#@LINE+1]] offloaded
#pragma spd region
  {
#pragma spd offload
    for (int cell = 0; cell < n * m; cell++) {
      const int i = cell % n, j = cell / n;
      float sum = 0;
      for (int row = i; row <= i + 1; row++)
        for (int column = j; column <= j + 1; column++)
          sum += a[row * m + column];
      b[cell] = sum;
    }
  }
}

TEST(filter_of_any_length) {
  // CHECK: :[[#@LINE+1]] offloaded
#pragma spd region
  {
#pragma spd offload
    for (int i = 0; i < n * m; i++) {
      float sum = 0;
      for (int k = 0; k < steps + 1; k++)
        sum += c[k] * a[i + k];
      b[i] = sum;
    }
  }
}

TEST(mixed_widths) {
  short *level = (short *)c;
  long long *total = (long long *)y;
  // CHECK: :[[#@LINE+1]] offloaded depth 4
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++) {
        int k = i * m + j;
        level[k] = (short)((level[k] >> 1) + id[k] * t - (i ^ j));
        total[k] = total[k] / 3 + level[k] % 7;
        x[k] += (double)a[k] * level[k];
        id[k] = (unsigned char)(id[k] * 5 + 1);
      }
  }
}

TEST(branches_and_tables) {
  float gain[4] = {0.5f, 0.25f, 1, 0.75f};
  // CHECK: :[[#@LINE+1]] offloaded depth 4
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++) {
        int k = i * m + j;
        switch (id[k]) {
        case 0:
          continue;
        case 1:
          a[k] = -a[k];
          break;
        default:
          a[k] = gain[id[k]] * a[k] + (float)(100 / (id[k] - 1));
        }
        if (isnan(a[k]) || isinf(b[k]) || signbit(a[k]))
          b[k] = c[j] * c[i];
      }
  }
}

TEST(local_arrays) {
  // CHECK: :[[#@LINE+1]] offloaded depth 4
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++) {
        float near[4];
        for (int d = 0; d < 4; d++)
          near[d] = a[i * m + j + d];
        near[id[i * m + j]] = b[i * m + j];
        b[i * m + j] = 0.5f * near[(j + t) & 3] + 0.25f * near[0];
      }
  }
}

TEST(upwind) {
  // CHECK: :[[#@LINE+1]] offloaded
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int k = 1; k < n * m; k++)
      b[k] = a[k + (c[k] > 0.75f ? -1 : 1)] + *(id[k] ? &a[k] : &c[k]);
  }
}

TEST(libm) {
  errno = 0;
  // CHECK: :[[#@LINE+1]] offloaded
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int k = 0; k < n * m; k++) {
      x[k] = sin(x[k] + t) + pow(y[k], 1.5) + fmod(y[k], 0.1) + floor(4 * y[k]) * exp(-0.1 * t);
      if (a[k] > 0.5f)
        b[k] = logf(a[k] - 0.5f) + sqrtf(a[k] - 0.5f) + fminf(a[k], c[k]);
    }
  }
  printf(" %d", errno);
}

static void power(int cells, double *v, double exponent) {
  // CHECK: :[[#@LINE+1]] partly {{.*}} this pow
#pragma spd offload
  for (int k = 0; k < cells; k++)
    v[k] = pow(v[k], exponent);
}

TEST(powers_that_the_optimiser_folds) {
  power(n * m, x, steps < 0 ? y[0] : 2);
  power(n * m, y, 1.5);
  // CHECK: :[[#@LINE+1]] offloaded
#pragma spd offload
  for (int k = 0; k < 8 * n * m; k++) {
    x[k] = pow(x[k], 2) + pow(2, y[k]) + pow(y[k], -1);
    id[k] = (unsigned char)(lrintf(10 * a[k]) + lround(x[k]));
  }
}

static float weight[3];
TEST(element_written_then_read_by_a_short_loop) {
  // CHECK: :[[#@LINE+1]] offloaded
#pragma spd offload
  for (int k = 0; k < n * m; k++) {
    weight[0] = a[k];
    float sum = 0;
    for (int d = 0; d < 3; d++)
      sum += weight[d] * c[k + d];
    b[k] = sum;
  }
}

TEST(row_value_enters_after_the_first_column) {
  float sum = 0;
  // CHECK: :[[#@LINE+1]] offloaded
#pragma spd offload
  for (int i = 0; i < n; i++) {
    float later = c[i], factor = 0.5f;
    for (int j = 0; j < m; j++) {
      sum += factor * a[i * m + j];
      factor = later;
    }
  }
  printf(" %a", sum);
}

TEST(errno_of_sqrt) {
  errno = 0;
  // CHECK: :[[#@LINE+1]] offloaded
#pragma spd region
  {
#pragma spd offload
    for (int k = 0; k < n * m; k++)
      id[k] = sqrtf(a[k] - 0.5f) > 0.25f;
  }
  printf(" %d", errno);
}

TEST(reductions) {
  float sum = 0, most = 0, least = 2, signedMost = -1;
  int above = 0, changed = 0, where = -1;
  unsigned mix = 0;
  // CHECK: :[[#@LINE+1]] offloaded
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++) {
        float change = fabsf(a[i * m + j] - b[i * m + j]);
        if (change > most)
          most = change;
        least = fminf(least, change);
        if (change > 0.25f)
          above++;
        mix ^= id[i * m + j] * (unsigned)(j + t);
      }
#pragma spd offload
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++) {
        sum += a[i * m + j] *= 0.75f;
        if (a[i * m + j] - c[i] > signedMost)
          signedMost = a[i * m + j] - c[i], where = i * m + j;
        if (a[i * m + j] < 0.01f)
          changed = 1;
      }
  }
  printf(" %a %a %a %a %d %d %d %u", sum, most, least, signedMost, above, changed, where, mix);
}

TEST(sums_through_pointers_and_rows) {
  double *total = y, last = 0;
  // CHECK: :[[#@LINE+1]] offloaded
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 0; i < n; i++) {
      double row = 0;
      for (int j = 0; j < m; j++)
        row += last = x[i * m + j];
      *total += row;
    }
  }
  printf(" %a", last);
}

TEST(sum_aliases_the_grid) {
  double *total = x + 3;
  // CHECK: :[[#@LINE+1]] refused
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int j = 0; j < m; j++)
      *total += 0.1 * x[j];
  }
}

TEST(general_kernels) {
  int kept = 0;
  // CHECK: :[[#@LINE+1]] offloaded
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int k = 0; k < n * m; k++)
      c[id[k]] += 0.001f * a[k];
#pragma spd offload
    for (int k = 4; k < n * m; k++)
      a[k] = 0.5f * (a[k] + a[k - 4]);
#pragma spd offload
    for (int k = 0; k < n * m; k++)
      b[k] = b[k + 1] * 0.99f;
    kept = 0;
#pragma spd offload
    for (int k = 0; k < n * m; k++)
      if (a[k] > 0.75f)
        y[kept++] = a[k];
  }
  printf(" %d", kept);
}

TEST(guarded_by_null) {
  float *none = steps < 0 ? c : NULL;
  int zero = steps < 0;
  // CHECK: :[[#@LINE+1]] offloaded
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int k = 0; k < n * m; k++) {
      if (none)
        a[k] += none[k] + *none;
      if (zero)
        id[k] = (unsigned char)(m / zero);
      a[k] *= 0.5f;
    }
  }
}

// Only a store just before the nest shows that a sum may be read at all.
static void add_large(double *sum, int count, const float *a) {
  *sum = 0;
#pragma spd offload
  for (int k = 0; k < count; k++)
    if (a[k] > 0.75f)
      *sum += a[k];
}

static void add_huge(double *sum, double *other, int count, const float *a) {
  *sum = 1;
  sum = other;
#pragma spd offload
  for (int k = 0; k < count; k++)
    if (a[k] > 9)
      *sum += a[k];
}

TEST(sum_behind_pointer) {
#pragma spd region
  for (int t = 0; t < steps; t++) {
    add_large(x + t, n * m, a + t);
    add_huge(y + t, steps < 0 ? y : NULL, n * m, a);
  }
}
