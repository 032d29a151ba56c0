/* Gauss-Seidel: each cell reads the new values above it and to its left, so OpenMP cannot help. */
#include "stencil.h"

static void solve(int n, int steps, real *u) {
  const real quarter = 0.25;
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++) {
        const int c = i * n + j;
        u[c] = quarter * (u[c - n] + u[c - 1] + u[c + 1] + u[c + n]);
      }
  }
}

int main(int argc, char **argv) {
  const int n = argument(argc, argv, 1), steps = argument(argc, argv, 2);
  const size_t cells = (size_t)n * n;
  real *u = filled(cells, 1);
  start();
  solve(n, steps, u);
  stop();
  finish(u, cells);
  report(cells, steps);
}
