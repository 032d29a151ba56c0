/* Maxwell's equations on a 3-D Yee grid, with a byte of material in each cell. */
#include "stencil.h"

enum { MATERIALS = 6 };

struct fields {
  real *x, *y, *z;
};

static void solve(int n, int steps, struct fields e, struct fields h, const unsigned char *material,
                  const real *keep, const real *gain) {
  const real ch = 0.5;
  const int plane = n * n;
#pragma spd region
  for (int t = 0; t < steps; t++) {
    NEST
    for (int i = 0; i < n - 1; i++)
      for (int j = 0; j < n - 1; j++)
        for (int k = 0; k < n - 1; k++) {
          const int c = i * plane + j * n + k;
          h.x[c] -= ch * (e.z[c + n] - e.z[c] - e.y[c + 1] + e.y[c]);
          h.y[c] -= ch * (e.x[c + 1] - e.x[c] - e.z[c + plane] + e.z[c]);
          h.z[c] -= ch * (e.y[c + plane] - e.y[c] - e.x[c + n] + e.x[c]);
        }
    NEST
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        for (int k = 1; k < n - 1; k++) {
          const int c = i * plane + j * n + k, m = material[c];
          e.x[c] = keep[m] * e.x[c] + gain[m] * (h.z[c] - h.z[c - n] - h.y[c] + h.y[c - 1]);
          e.y[c] = keep[m] * e.y[c] + gain[m] * (h.x[c] - h.x[c - 1] - h.z[c] + h.z[c - plane]);
          e.z[c] = keep[m] * e.z[c] + gain[m] * (h.y[c] - h.y[c - plane] - h.x[c] + h.x[c - n]);
        }
  }
}

int main(int argc, char **argv) {
  const int n = argument(argc, argv, 1), steps = argument(argc, argv, 2);
  const size_t cells = (size_t)n * n * n;
  struct fields e = {filled(cells, 1), filled(cells, 1), filled(cells, 1)};
  struct fields h = {filled(cells, 1), filled(cells, 1), filled(cells, 1)};
  real *keep = filled(MATERIALS, 0), *gain = filled(MATERIALS, 0.25);
  for (int m = 0; m < MATERIALS; m++)
    keep[m] = 1 - (real)m / 1048576;
  unsigned char *material = allocate(cells, 1);
  for (size_t c = 0; c < cells; c++)
    material[c] = (unsigned char)((uniform() - 1) * (MATERIALS - 0.5));
  start();
  solve(n, steps, e, h, material, keep, gain);
  stop();
  finish(e.x, cells);
  finish(e.y, cells);
  finish(e.z, cells);
  finish(h.x, cells);
  finish(h.y, cells);
  finish(h.z, cells);
  free(material), free(keep), free(gain);
  report(cells, steps);
}
