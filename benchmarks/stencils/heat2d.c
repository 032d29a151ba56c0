/* The 2-D heat equation, with five points. */
#include "stencil.h"

static void solve(int n, int steps, real *a, real *b) {
  const real k = 0.2;
#pragma spd region
  for (int t = 0; t < steps; t++) {
    NEST
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++) {
        const int c = i * n + j;
        b[c] = k * (a[c] + a[c - 1] + a[c + 1] + a[c - n] + a[c + n]);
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
