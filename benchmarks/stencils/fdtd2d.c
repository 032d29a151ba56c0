/* Maxwell's equations on a 2-D Yee grid: three fields, updated in place. */
#include "stencil.h"

static void solve(int n, int steps, real *ex, real *ey, real *hz) {
  const real ce = 0.5, ch = 0.7;
#pragma spd region
  for (int t = 0; t < steps; t++) {
    NEST
    for (int i = 1; i < n; i++)
      for (int j = 0; j < n; j++)
        ey[i * n + j] -= ce * (hz[i * n + j] - hz[(i - 1) * n + j]);
    NEST
    for (int i = 0; i < n; i++)
      for (int j = 1; j < n; j++)
        ex[i * n + j] -= ce * (hz[i * n + j] - hz[i * n + j - 1]);
    NEST
    for (int i = 0; i < n - 1; i++)
      for (int j = 0; j < n - 1; j++) {
        const int c = i * n + j;
        hz[c] -= ch * (ex[c + 1] - ex[c] + ey[c + n] - ey[c]);
      }
  }
}

int main(int argc, char **argv) {
  const int n = argument(argc, argv, 1), steps = argument(argc, argv, 2);
  const size_t cells = (size_t)n * n;
  real *ex = filled(cells, 1), *ey = filled(cells, 1), *hz = filled(cells, 1);
  start();
  solve(n, steps, ex, ey, hz);
  stop();
  finish(ex, cells);
  finish(ey, cells);
  finish(hz, cells);
  report(cells, steps);
}
