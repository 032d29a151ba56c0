/* Time loops that cascade. The grids are wide enough to have tiles in the interior.
   Arguments: steps, and cells to add to each row. */
#include "grids.h"
#include <errno.h>
#include <math.h>

static void copy_back(int steps, int n, int m) {
  float *in = floats(n * m, 1), *out = floats(n * m, 2);
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < m - 1; j++)
        out[i * m + j] = (in[i * m + j - 1] + in[i * m + j + 1] + in[(i - 1) * m + j] + in[(i + 1) * m + j]) / 4;
#pragma spd offload
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++)
        in[i * m + j] = out[i * m + j];
  }
  SHOW(in, n * m), SHOW(out, n * m);
}

static void planes(int steps, int l, int n, int m) {
  float *a = floats(l * n * m, 3), *b = floats(l * n * m, 4), *u = a, *v = b;
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int z = 1; z < l - 1; z++)
      for (int y = 1; y < n - 1; y++)
        for (int x = 1; x < m - 1; x++) {
          const int c = (z * n + y) * m + x;
          v[c] = 0.4f * u[c] + 0.1f * (u[c - 1] + u[c + 1] + u[c - m] + u[c + m] + u[c - n * m] + u[c + n * m + m - 1]);
        }
    float *old = u;
    u = v, v = old;
  }
  SHOW(a, l * n * m), SHOW(b, l * n * m);
}

/* Each variable-length type has its own copy of the sizes, so the strides only look different. */
static void variable_lengths(int steps, int l, int n, int m) {
  double *a = doubles(l * n * m, 3), *b = doubles(l * n * m, 4);
  double (*u)[n][m] = (void *)a, (*v)[n][m] = (void *)b;
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int z = 1; z < l - 1; z++)
      for (int y = 1; y < n - 1; y++)
        for (int x = 1; x < m - 1; x++)
          v[z][y][x] = 0.25 * (u[z][y][x - 1] + u[z][y + 1][x] + u[z - 1][y][x] + u[z + 1][y][x]);
    double (*old)[n][m] = u;
    u = v, v = old;
  }
  SHOW(a, l * n * m), SHOW(b, l * n * m);
}

/* A table, a coefficient for each column, a scalar for each step, and a root that fails. */
static void coefficients(int steps, int n, int m) {
  double *p = doubles(n * m, 5), *q = doubles(n * m, 6), *width = doubles(m, 7);
  double *gain = doubles(4, 8);
  unsigned char *kind = (unsigned char *)floats(n * m, 9);
  q[n / 2 * m + m / 2] = -1e9;
  errno = 0;
#pragma spd region
  for (int t = 0; t < steps; t++) {
    const double drive = 0.01 * t;
#pragma spd offload
    for (int i = 1; i < n; i++)
      for (int j = 1; j < m; j++)
        p[i * m + j] = gain[kind[i * m + j] & 3] * q[(i - 1) * m + j] + width[j] * q[i * m + j - 1];
#pragma spd offload
    for (int i = 0; i < n - 1; i++)
      for (int j = 0; j < m - 1; j++)
        if (kind[i * m + j] & 12)
          q[i * m + j] = fmax(sqrt(p[(i + 1) * m + j] + p[i * m + j + 1]), 0.5) + drive;
  }
  printf("errno %d\n", errno);
  SHOW(p, n * m), SHOW(q, n * m);
}

int main(int argc, char **argv) {
  const int steps = atoi(argv[1]), more = atoi(argv[2]);
  copy_back(steps, 210, 320 + more);
  planes(steps < 7 ? steps : 7, 14, 124, 128 + more);
  variable_lengths(steps < 7 ? steps : 7, 40, 100, 60 + more);
  coefficients(steps < 7 ? steps : 7, 220, 300 + more);
}
