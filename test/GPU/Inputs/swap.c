/* A small time loop with a cascade. Arguments: rows, steps. */
#include "grids.h"

int main(int argc, char **argv) {
  const int n = atoi(argv[1]), m = 100, steps = atoi(argv[2]);
  float *a = floats(n * m, 1), *b = floats(n * m, 2), *u = a, *v = b;
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 1; i < n - 1; i++)
      for (int j = 0; j < m; j++)
        v[i * m + j] = 0.3f * u[(i - 1) * m + j] + 0.6f * u[(i + 1) * m + j] + 0.1f * v[i * m + j];
    float *old = u;
    u = v, v = old;
  }
  SHOW(a, n * m), SHOW(b, n * m);
}
