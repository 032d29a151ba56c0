/* A nine-tap filter, applied again and again. */
#include "stencil.h"

static void solve(int n, int steps, real *a, real *b) {
  const real c0 = 0.25, c1 = 0.1875, c2 = 0.109375, c3 = 0.0625, c4 = 0.015625;
#pragma spd region
  for (int t = 0; t < steps; t++) {
    NEST
    for (int i = 4; i < n - 4; i++)
      b[i] = c4 * a[i - 4] + c3 * a[i - 3] + c2 * a[i - 2] + c1 * a[i - 1] + c0 * a[i] +
             c1 * a[i + 1] + c2 * a[i + 2] + c3 * a[i + 3] + c4 * a[i + 4];
    SWAP(a, b);
  }
}

int main(int argc, char **argv) {
  const int n = argument(argc, argv, 1), steps = argument(argc, argv, 2);
  const size_t cells = n;
  real *a = filled(cells, 1), *b = filled(cells, 1);
  start();
  solve(n, steps, a, b);
  stop();
  finish(a, cells);
  finish(b, cells);
  report(cells, steps);
}
