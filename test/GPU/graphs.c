// Small launches that keep coming go as graphs, whose kernels the stand-in runs as far out of order as it may.
// RUN: %gpu-build %t --sluice-targets=cuda %s
// RUN: %gpu-run cuda %t | FileCheck %s --implicit-check-not=cpu_launches

// Without a graph they go one by one. If the driver refuses one that was held back, the program stops.
// RUN: %S/Inputs/fail-each cuda %t cuGraphCreate:1 cuGraphAddKernelNode_v2:3 cuGraphInstantiateWithFlags:2 \
// RUN:   cuGraphExecKernelNodeSetParams_v2:5 cuGraphLaunch:4 cuLaunchKernel:40 | FileCheck %s --check-prefix=FAIL
// FAIL-COUNT-5: right, "reason": ""
// FAIL: stopped

#include "Inputs/grids.h"
#include <errno.h>
#include <math.h>

enum { N = 20, FIELDS = 3, STEPS = 30 };
typedef float (*grid)[N];

// The columns need the corners that the rows write. None is simple enough to be merged.
static void reflect(grid u, float sign) {
#pragma spd offload
  for (int j = 1; j < N - 1; j++)
    u[0][j] = u[1][j] / sign;
#pragma spd offload
  for (int j = 1; j < N - 1; j++)
    u[N - 1][j] = u[N - 2][j] / sign;
#pragma spd offload
  for (int i = 0; i < N; i++)
    u[i][0] = fabsf(u[i][1]);
#pragma spd offload
  for (int i = 0; i < N; i++)
    u[i][N - 1] = fabsf(u[i][N - 2]);
}

static void mix(grid to, grid from, grid other, float rate) {
#pragma spd offload
  for (int i = 1; i < N - 1; i++)
    for (int j = 1; j < N - 1; j++)
      to[i][j] = 0.25f * (from[i - 1][j - 1] + from[i + 1][j + 1] + other[i][j + 1]) + rate;
}

int main(void) {
  grid u[FIELDS], v[FIELDS];
  for (int f = 0; f < FIELDS; f++)
    u[f] = (grid)floats(N * N, f), v[f] = (grid)floats(N * N, 9 + f);
  float *trace = floats(STEPS, 0), rate = 0.5f;

  // Buffers swap, a scalar changes, a probe moves on, and the host waits for a sum.
  // CHECK: :[[#@LINE+1]]", "device": "cuda", "launches": 480, {{.*}} "graph_kernels": {{[34][0-9][0-9][,}]}}
#pragma spd region
  for (int t = 0; t < STEPS; t++) {
    for (int f = 0; f < FIELDS; f++)
      reflect(u[f], f ? 1 : -1);
    for (int f = 0; f < FIELDS; f++)
      mix(v[f], u[f], u[(f + 1) % FIELDS], rate);
    trace[t] = v[1][3][4];
    float sum = 0;
#pragma spd offload
    for (int j = 1; j < N - 1; j++)
      sum += v[0][1][j];
    rate = 1 / sum;
    for (int f = 0; f < FIELDS; f++) {
      grid old = u[f];
      u[f] = v[f], v[f] = old;
    }
  }

  // Nothing but their number ends these runs. A nest overwrites what the one before it reads.
  // CHECK: :[[#@LINE+1]]", "device": "cuda", "launches": 900, {{.*}} "graph_kernels": {{[5-8][0-9][0-9][,}]}}
#pragma spd region
  for (int t = 0; t < 2 * STEPS; t++)
    for (int f = 0; f < FIELDS; f++) {
      mix(v[f], u[f], v[(f + 1) % FIELDS], 0.01f * (float)t);
      reflect(t % 2 ? u[f] : v[f], 0.5f);
    }

  // Nests that may set errno share a wait for it, and so a graph too.
  static float roots[12][N];
  errno = 0;
  int first_error = 0;
  // CHECK: :[[#@LINE+1]]", "device": "cuda", "launches": 360, {{.*}} "graph_kernels": {{[23][0-9][0-9][,}]}}
#pragma spd region
  for (int t = 0; t < STEPS; t++) {
    for (int i = 0; i < 12; i++)
#pragma spd offload
      for (int j = 0; j < N; j++)
        roots[i][j] = sqrtf((float)(j + 22 - t - i % 3));
    if (!first_error && errno)
      first_error = t;
  }
  printf("%d %a\n", first_error, roots[5][17]);

  SHOW(trace, STEPS);
  for (int f = 0; f < FIELDS; f++)
    SHOW(u[f], N), SHOW(v[f], N);
}
