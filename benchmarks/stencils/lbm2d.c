/* D2Q9 lattice Boltzmann in a box with obstacles, with one plane for each population. */
#include "stencil.h"

enum { Q = 9 };
static const int ex[Q] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, ey[Q] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
static const int opposite[Q] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
static const real weight[Q] = {4.0 / 9,  1.0 / 9,  1.0 / 9,  1.0 / 9, 1.0 / 9,
                               1.0 / 36, 1.0 / 36, 1.0 / 36, 1.0 / 36};

static void solve(int n, int steps, real *from, real *to, const unsigned char *solid) {
  const real omega = 1.2, half = 0.5;
  const long plane = (long)n * n;
#pragma spd region
  for (int t = 0; t < steps; t++) {
    NEST
    for (int y = 1; y < n - 1; y++)
      for (int x = 1; x < n - 1; x++) {
        const int c = y * n + x;
        real f[Q], density = 0;
        for (int q = 0; q < Q; q++) {
          f[q] = from[q * plane + c - ey[q] * n - ex[q]];
          density += f[q];
        }
        const real ux = (f[1] + f[5] + f[8] - f[3] - f[6] - f[7]) / density;
        const real uy = (f[2] + f[5] + f[6] - f[4] - f[7] - f[8]) / density;
        const real rest = 1 - 3 * half * (ux * ux + uy * uy);
        for (int q = 0; q < Q; q++) {
          const real along = 3 * (ex[q] * ux + ey[q] * uy);
          const real target = weight[q] * density * (rest + along + half * along * along);
          const real relaxed = f[q] + omega * (target - f[q]), bounced = f[opposite[q]];
          to[q * plane + c] = solid[c] ? bounced : relaxed;
        }
      }
    SWAP(from, to);
  }
}

int main(int argc, char **argv) {
  const int n = argument(argc, argv, 1), steps = argument(argc, argv, 2);
  const size_t cells = (size_t)n * n;
  real *a = allocate(Q * cells, sizeof *a), *b = allocate(Q * cells, sizeof *b);
  unsigned char *solid = allocate(cells, 1);
  for (size_t c = 0; c < cells; c++)
    solid[c] = uniform() > 1.95;
  for (int q = 0; q < Q; q++)
    for (size_t c = 0; c < cells; c++)
      a[q * cells + c] = b[q * cells + c] = weight[q] * (1 + uniform() / 64);
  start();
  solve(n, steps, a, b, solid);
  stop();
  finish(a, Q * cells);
  finish(b, Q * cells);
  free(solid);
  report(cells, steps);
}
