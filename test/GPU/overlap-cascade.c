// The second queue opens in the middle of a cascade's uploads. Later transfers also wait for the jobs before that.
// RUN: %gpu-build %t --sluice-targets=cuda --sluice-unroll=2 %s
// RUN: %gpu-run cuda %t | FileCheck %s --implicit-check-not=cpu_launches
// CHECK: "device": "cuda", {{.*}} "fused_steps": 4

#include "Inputs/grids.h"

enum { N = 4100, GAP = 256, CELLS = N * GAP, APART = 1 << 17 };

int main(void) {
  double *u = doubles(CELLS, 1), *v = doubles(CELLS, 2);
  double *force = doubles(N, 3), *shape = doubles(N, 4), *probe = doubles(APART, 5);
#pragma spd region
  for (int t = 0; t < 4; t++) {
#pragma spd offload
    for (int i = 0; i < N; i++)
      force[i] = 0.5 * shape[i] + t;
    if (t == 0)
      *probe = force[7];
#pragma spd offload
    for (long i = 1; i < N - 1; i++)
      v[i * GAP] = u[(i - 1) * GAP] + u[(i + 1) * GAP] + force[i];
    double *old = u;
    u = v, v = old;
  }
  SHOW(u, CELLS), SHOW(probe, 1);
}
