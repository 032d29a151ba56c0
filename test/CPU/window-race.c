// These grids are large enough for a window to race against the tiles. Each way runs a few laps,
// and the bits are those of plain clang whoever wins.
//
// RUN: clang -O2 -march=native -w %s -o %t.plain && %t.plain > %t.expected
// RUN: sluice-cc -O2 -march=native -Werror=pass-failed %s -o %t
// RUN: env SLUICE_DEVICE=cpu OMP_NUM_THREADS=1 %t | diff %t.expected -
// RUN: env SLUICE_DEVICE=cpu OMP_NUM_THREADS=2 %t | diff %t.expected -

#include "Inputs/grids.h"

static void wave(int n, int m, int steps) {
  float *past = ARRAY(float, n * m, 1), *now = ARRAY(float, n * m, 1), *next = ARRAY(float, n * m, 1);
  STEPS {
    NEST(2, n - 2, 2, m - 2)
      next AT(0, 0) = now AT(0, 0) - past AT(0, 0) / 2 +
                      (now AT(0, -2) + now AT(0, 1) + now AT(-2, 0) + now AT(1, 2) + now AT(2, -1)) / 10;
    // The sources lie in the first laps.
    next[(50 + 3 * t) * m + m / 3] += 1;
    SWAP(past, now);
    SWAP(now, next);
  }
  finish("wave", n, m);
}

static void line(int m, int steps) {
  float *a = ARRAY(float, m, 1), *b = ARRAY(float, m, 1);
  STEPS {
#pragma spd offload
    for (int j = 3; j < m - 3; j++)
      b[j] = (a[j - 3] + a[j - 2] + a[j - 1] + a[j + 1] + a[j + 2] + a[j + 3]) * 0.1666f;
    b[10000 * t] = 1;
    SWAP(a, b);
  }
  finish("line", 1, m);
}

int main(void) {
  wave(1500, 1001, 40);
  line(2000001, 40);
}
