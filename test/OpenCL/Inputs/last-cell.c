/* The last cell of x is the last of the device's memory, and goes through a line buffer.
   Argument: cells in the chain before it. */
#include "../../GPU/Inputs/grids.h"

enum { GRANULE = 16384, N = 7 * GRANULE };

int main(int argc, char **argv) {
  float *pool = aligned_alloc(GRANULE * sizeof *pool, (GRANULE + 2 * N) * sizeof *pool);
  for (int i = 0; i < GRANULE + 2 * N; i++)
    pool[i] = i;

  /* What the device keeps for this chain ends two granules into its first megabyte. */
  float *u = pool, *v = pool + GRANULE / 2;
  int n = atoi(argv[1]);
#pragma spd region
  for (int t = 0; t < 4; t++) {
#pragma spd offload
    for (int i = 1; i < n - 1; i++)
      v[i] = u[i - 1] + u[i + 1];
    float *old = u;
    u = v, v = old;
  }

  float *y = pool + GRANULE, *x = y + N;
#pragma spd offload
  for (int i = 0; i < N - 1; i++)
    y[i] = x[i] + x[i + 1];
  SHOW(y, N);
}
