/* Small time loops whose chains have paths of unequal length. Argument: steps. */
#include "../../GPU/Inputs/grids.h"
#include <errno.h>
#include <math.h>

/* The speed waits for every step, and the older wave for the step after. */
static void wave(int steps, int n, int m) {
  float *a = floats(n * m, 1), *b = floats(n * m, 2), *speed = floats(n * m, 3), *u = a, *v = b;
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 2; i < n - 2; i++)
      for (int j = 1; j < m - 3; j++)
        v[i * m + j] =
            speed[i * m + j] * (u[(i + 2) * m + j] - u[(i - 2) * m + j + 3]) + u[i * m + j - 1] - v[i * m + j];
    float *old = u;
    u = v, v = old;
  }
  SHOW(a, n * m), SHOW(b, n * m);
}

/* Stores at an offset, a counter, a table and a condition. Only garbage has no root. */
static void push(int steps, int l, int n, int m) {
  double *p = doubles(l * n * m, 4), *q = doubles(l * n * m, 5), *gain = doubles(4, 6);
  unsigned char *kind = (unsigned char *)floats(l * n * m, 7);
  errno = 0;
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int z = 1; z < l; z++)
      for (int y = 0; y < n - 1; y++)
        for (int x = 1; x < m; x++) {
          const int c = (z * n + y) * m + x;
          q[c + m - 1] = sqrt(p[c] + p[c - n * m] - 0.5) + gain[kind[c] & 3] + x + t;
        }
#pragma spd offload
    for (int z = 0; z < l - 1; z++)
      for (int y = 0; y < n; y++)
        for (int x = 0; x < m - 1; x++) {
          const int c = (z * n + y) * m + x;
          if (kind[c] & 12)
            p[c] = q[c + 1] + q[c + n * m];
        }
  }
  printf("errno %d\n", errno);
  SHOW(p, l * n * m), SHOW(q, l * n * m);
}

/* A root that fails. */
static void line(int steps, int n) {
  float *e = floats(n, 8), *h = floats(n, 9);
  errno = 0;
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 0; i < n - 9; i++)
      h[i] += e[i + 9] - e[i];
#pragma spd offload
    for (int i = 1; i < n; i++)
      e[i] = fmaxf(sqrtf(h[i] - h[i - 1]), 0.25f);
  }
  printf("errno %d\n", errno);
  SHOW(e, n), SHOW(h, n);
}

int main(int argc, char **argv) {
  const int steps = atoi(argv[1]);
  wave(steps, 19, 53);
  push(steps, 5, 11, 23);
  line(steps, 301);
}
