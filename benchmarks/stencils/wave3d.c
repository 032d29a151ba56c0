/* The acoustic wave equation, of eighth order in space, with a velocity field. */
#include "stencil.h"

#define RING(r)                                                                                    \
  (u[c - r] + u[c + r] + u[c - r * n] + u[c + r * n] + u[c - r * plane] + u[c + r * plane])

static void solve(int n, int steps, real *u, real *old, const real *speed) {
  const real c0 = -3 * 205.0 / 72, c1 = 8.0 / 5, c2 = -1.0 / 5, c3 = 8.0 / 315, c4 = -1.0 / 560;
  const int plane = n * n;
#pragma spd region
  for (int t = 0; t < steps; t++) {
    NEST
    for (int i = 4; i < n - 4; i++)
      for (int j = 4; j < n - 4; j++)
        for (int k = 4; k < n - 4; k++) {
          const int c = i * plane + j * n + k;
          const real laplacian =
              c0 * u[c] + c1 * RING(1) + c2 * RING(2) + c3 * RING(3) + c4 * RING(4);
          old[c] = 2 * u[c] - old[c] + speed[c] * laplacian;
        }
    SWAP(u, old);
  }
}

int main(int argc, char **argv) {
  const int n = argument(argc, argv, 1), steps = argument(argc, argv, 2);
  const size_t cells = (size_t)n * n * n;
  real *u = filled(cells, 1), *old = filled(cells, 1), *speed = filled(cells, 0.05);
  start();
  solve(n, steps, u, old, speed);
  stop();
  finish(u, cells);
  finish(old, cells);
  finish(speed, cells);
  report(cells, steps);
}
