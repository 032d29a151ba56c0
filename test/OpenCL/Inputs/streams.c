/* Nests of rank 1. Argument: iterations. */
#include "../../GPU/Inputs/grids.h"

int main(int argc, char **argv) {
  const int n = atoi(argv[1]);
  float *x = floats(n + 4, 1), *y = floats(n, 2), *pairs = floats(2 * n, 3);
  int16_t *level = calloc(n, sizeof *level);
  double *sum = doubles(n, 4);
  const float gain = x[0];

  /* In place, with a scalar and a counter. */
#pragma spd offload
  for (int i = 0; i < n; i++)
    y[i] += gain * (x[i] - x[i + 4]) + (float)i;

  /* Strides, and cells of three sizes in one packet. */
#pragma spd offload
  for (int i = 0; i < n; i++) {
    level[i] = (int16_t)(100 * pairs[2 * i + 1]);
    sum[i] = (double)x[i + 1] / x[i + 3];
  }

  /* A store that may not happen needs the device's memory. */
#pragma spd offload
  for (int i = 0; i < n; i++)
    if (x[i] > x[i + 1])
      pairs[i] = x[i + 2];
  SHOW(y, n), SHOW(level, n), SHOW(sum, n), SHOW(pairs, 2 * n);
}
