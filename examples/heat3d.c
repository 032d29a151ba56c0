/* Heat conduction in a cube with fixed wall temperatures: a 7-point stencil and a pointer swap.
   Arguments: cells along an edge, steps. */
#include "support.h"

int main(int argc, char **argv) {
  const int n = argument(argc, argv, 1, 320, 1), steps = argument(argc, argv, 2, 40, 0);
  const size_t cells = (size_t)n * n * n;
  double (*u)[n][n] = zeroed(cells, sizeof(double));
  double (*next)[n][n] = zeroed(cells, sizeof(double));
  for (int z = 0; z < n; z++)
    for (int y = 0; y < n; y++)
      for (int x = 0; x < n; x++)
        next[z][y][x] = u[z][y][x] = 280.0 + 40.0 * uniform();

  const double rate = 0.125, start = now();
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int z = 1; z < n - 1; z++)
      for (int y = 1; y < n - 1; y++)
        for (int x = 1; x < n - 1; x++)
          next[z][y][x] = u[z][y][x] + rate * (u[z - 1][y][x] + u[z + 1][y][x] + u[z][y - 1][x] +
                                               u[z][y + 1][x] + u[z][y][x - 1] + u[z][y][x + 1] -
                                               6.0 * u[z][y][x]);
    double (*old)[n][n] = u;
    u = next;
    next = old;
  }
  const double seconds = now() - start;

  report(hash(hash(0, u, cells * sizeof(double)), next, cells * sizeof(double)),
         (double)cells * steps, seconds);
  free(u);
  free(next);
}
