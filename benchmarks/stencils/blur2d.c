/* A 2-D blur, with nine points. */
#include "stencil.h"

static void solve(int n, int steps, real *a, real *b) {
  const real centre = 0.25, side = 0.125, corner = 0.0625;
#pragma spd region
  for (int t = 0; t < steps; t++) {
    NEST
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++) {
        const int c = i * n + j;
        b[c] = centre * a[c] + side * (a[c - 1] + a[c + 1] + a[c - n] + a[c + n]) +
               corner * (a[c - n - 1] + a[c - n + 1] + a[c + n - 1] + a[c + n + 1]);
      }
    SWAP(a, b);
  }
}

int main(int argc, char **argv) {
  const int n = argument(argc, argv, 1), steps = argument(argc, argv, 2);
  const size_t cells = (size_t)n * n;
  real *a = filled(cells, 1), *b = filled(cells, 1);
  start();
  solve(n, steps, a, b);
  stop();
  finish(a, cells);
  finish(b, cells);
  report(cells, steps);
}
