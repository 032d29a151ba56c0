// A reduction shares its trip with the launches before it, in source order.
//
// RUN: clang -O2 -march=native -w %s -o %t.plain -lm && %t.plain > %t.expected
// RUN: sluice-cc -O2 -march=native -Werror=pass-failed --sluice-tile=24,4 %s -o %t -lm
// RUN: env SLUICE_DEVICE=cpu OMP_NUM_THREADS=1 SLUICE_REPORT=%t.json %t | diff %t.expected -
// RUN: FileCheck %s --check-prefixes=CHECK,ONE < %t.json
// RUN: env SLUICE_DEVICE=cpu OMP_NUM_THREADS=3 OMP_WAIT_POLICY=passive SLUICE_REPORT=%t.json %t | diff %t.expected -
// RUN: FileCheck %s < %t.json

#include "Inputs/grids.h"

#define SMOOTH(Weight) \
  NEST(1, n - 1, 1, m - 1) b AT(0, 0) = (Weight) * (a AT(0, -1) + a AT(0, 1) + a AT(-1, 0) + a AT(1, 0))

static void greatest(int n, int m, int steps) {
  float *a = ARRAY(float, n * m, 1), *b = ARRAY(float, n * m, 2), most = 4;
  // CHECK: tiled-sums.c:[[#@LINE+1]]", {{.*}} "tiled_reductions"
  STEPS {
    SMOOTH(1 / most);
    most = 0.5f;
    NEST(1, n - 1, 1, m - 1) {
      a AT(0, 0) = b AT(1, 0) + b AT(0, 1);
      most = a AT(0, 0) > most ? a AT(0, 0) : most;
    }
    printf("%a\n", most);
  }
}

// The sum is one loop, and ends within a row.
static void flat(int n, int m, int steps) {
  float *a = ARRAY(float, n * m, 1), *b = ARRAY(float, n * m, 2), sum = 4;
  // ONE: tiled-sums.c:[[#@LINE+1]]", {{.*}} "tiled_reductions"
  STEPS {
    SMOOTH(m / sum);
    sum = 0.1f;
#pragma spd offload
    for (int k = 1; k < n * m - 2; k++)
      sum += a[k] = b[k] * b[k + 1];
    printf("%a\n", sum);
  }
}

// The first and last rows run after the tiles, and the sum must wait for them.
static void periodic(int n, int m, int steps) {
  float *a = ARRAY(float, n * m, 1), *b = ARRAY(float, n * m, 2), sum = 4;
  STEPS {
    SMOOTH(m / sum);
#pragma spd offload
    for (int j = 0; j < m; j++) {
      b[j] = b[(n - 2) * m + j];
      b[(n - 1) * m + j] = b[m + j];
    }
    sum = 0.1f;
    NEST(0, n, 0, m)
      sum += a AT(0, 0) = b AT(0, 0) * 3;
    printf("%a\n", sum);
  }
}

int main(void) {
  RUN(greatest);
  RUN(flat);
  RUN(periodic);
}
