// The cones of two probes share one box. If they are far apart, it has few cells
// but many rows, each of which misses the cache. So it ends the cascade.
//
// RUN: clang -w -O2 %s -o %t.plain
// RUN: sluice-cc -O2 -Werror=pass-failed %s -o %t
// RUN: env APART=1 %t.plain > %t.expected
// RUN: env APART=1 %offloaded %t.expected %t | FileCheck %s --check-prefix=NEAR
// RUN: env APART=15 %t.plain > %t.expected
// RUN: env APART=15 %offloaded %t.expected %t | FileCheck %s --check-prefix=FAR
//
// NEAR: "unroll": 16,{{.*}}"cascade_ends": []
// FAR: "cascade_ends": [{

#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 100, LENGTH = 200, STEPS = 16 };
typedef float Plane[SIDE][LENGTH];

int main(void) {
  const int apart = atoi(getenv("APART"));
  Plane *u = calloc(SIDE, sizeof *u), *v = calloc(SIDE, sizeof *v);
#pragma spd region
  for (int t = 0; t < STEPS; t++) {
#pragma spd offload
    for (int i = 1; i < SIDE - 1; i++)
      for (int j = 1; j < SIDE - 1; j++)
        for (int k = 1; k < LENGTH - 1; k++)
          v[i][j][k] = 0.2f * (u[i - 1][j][k] + u[i + 1][j][k] + u[i][j - 1][k - 1] + u[i][j + 1][k]) + 1;
    Plane *old = u;
    u = v, v = old;
    for (int side = -1; side <= 1; side += 2)
      printf("%a\n", u[SIDE / 2 + side * apart][SIDE / 2 + side * apart][LENGTH / 2]);
  }
  free(u), free(v);
}
