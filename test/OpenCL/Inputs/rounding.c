/* The operations that a device's library may round in its own way. */
#include "../../GPU/Inputs/grids.h"
#include <math.h>

enum { N = 999 };

int main(void) {
  float *x = floats(N + 1, 1), *f = floats(4 * N, 2);
  double *d = doubles(N, 3);
#pragma spd offload
  for (int i = 0; i < N; i++) {
    const float half = 0.25f * (float)(i - N / 2);
    f[4 * i] = floorf(half) + 3 * ceilf(half) + 9 * truncf(half) + 27 * rintf(half) + 81 * roundf(half);
    f[4 * i + 1] = x[i] / x[i + 1];
    f[4 * i + 2] = sqrtf(x[i]);
    f[4 * i + 3] = fmaf(x[i], x[i + 1], -2.25f) * 1e-38f;
    d[i] = floor(half) + 3 * ceil(half) + 9 * trunc(half) + 27 * rint(half) + 81 * round(half) +
           fma(d[i], sqrt(d[i]), x[i] / d[i]);
  }
  SHOW(f, 4 * N), SHOW(d, N);
}
