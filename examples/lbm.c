/* Flow past a cylinder in a periodic channel, by the D2Q9 lattice Boltzmann method: an array of
   structs, short inner loops and a branch on the data.
   Arguments: height in cells, steps, length in cells. */
#include "support.h"

enum { Q = 9 };
struct cell {
  float f[Q];
};

static const int ex[Q] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
static const int ey[Q] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
static const int opposite[Q] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
static const float weight[Q] = {4.0f / 9,  1.0f / 9,  1.0f / 9,  1.0f / 9, 1.0f / 9,
                                1.0f / 36, 1.0f / 36, 1.0f / 36, 1.0f / 36};

static float equilibrium(int q, float density, float ux, float uy) {
  const float along = 3.0f * ((float)ex[q] * ux + (float)ey[q] * uy);
  return weight[q] * density * (1.0f + along + 0.5f * along * along - 1.5f * (ux * ux + uy * uy));
}

/* Pulls each population from its upstream neighbour, then bounces it back or relaxes it. */
static void advance(int nx, int ny, const struct cell *from, struct cell *to,
                    const unsigned char *solid, float omega) {
#pragma spd offload
  for (int y = 0; y < ny; y++)
    for (int x = 0; x < nx; x++) {
      float f[Q], density = 0, ux = 0, uy = 0;
      for (int q = 0; q < Q; q++) {
        f[q] = from[(y - ey[q] + ny) % ny * nx + (x - ex[q] + nx) % nx].f[q];
        density += f[q];
        ux += (float)ex[q] * f[q];
        uy += (float)ey[q] * f[q];
      }
      ux /= density;
      uy /= density;
      for (int q = 0; q < Q; q++)
        if (solid[y * nx + x])
          to[y * nx + x].f[q] = f[opposite[q]];
        else
          to[y * nx + x].f[q] = f[q] + omega * (equilibrium(q, density, ux, uy) - f[q]);
    }
}

int main(int argc, char **argv) {
  const int ny = argument(argc, argv, 1, 1024, 1), steps = argument(argc, argv, 2, 24, 0);
  const int nx = argument(argc, argv, 3, 2 * ny, 1);
  const size_t cells = (size_t)nx * ny;
  struct cell *grid = zeroed(cells, sizeof *grid), *spare = zeroed(cells, sizeof *spare);
  unsigned char *solid = zeroed(cells, 1);
  for (int y = 0; y < ny; y++)
    for (int x = 0; x < nx; x++) {
      const long dx = x - nx / 4, dy = y - ny / 2, radius = ny / 8;
      solid[y * nx + x] = dx * dx + dy * dy < radius * radius;
      const float uy = 0.001f * uniform();
      for (int q = 0; q < Q; q++)
        spare[y * nx + x].f[q] = grid[y * nx + x].f[q] = equilibrium(q, 1.0f, 0.05f, uy);
    }

  const double start = now();
#pragma spd region
  for (int t = 0; t < steps; t++) {
    advance(nx, ny, grid, spare, solid, 1.6f);
    struct cell *old = grid;
    grid = spare;
    spare = old;
  }
  const double seconds = now() - start;

  report(hash(0, grid, cells * sizeof *grid), (double)cells * steps, seconds);
  free(grid), free(spare), free(solid);
}
