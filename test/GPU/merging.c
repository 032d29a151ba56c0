// Simple nests and statements that follow each other share launches, as far as they do not conflict.
// RUN: %gpu-build %t --sluice-targets=cuda,hsa --sluice-hsa-arch=gfx90a %s
// RUN: env STANDIN_LOG=%t.log %gpu-run cuda %t | FileCheck %s --implicit-check-not=cpu_launches
// RUN: grep -q sluice_merged %t.log
// RUN: %if hsa-headers %{ %gpu-run hsa %t | FileCheck %s --implicit-check-not=cpu_launches %}

// If the driver refuses the merger, the nests keep their own kernels.
// RUN: env STANDIN_FAIL=cuModuleLoadDataEx:5 %gpu-run cuda %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=ALONE --implicit-check-not=merged_ --implicit-check-not=cpu_launches
// ALONE: failing cuModuleLoadDataEx

#include "Inputs/grids.h"
#include <math.h>

enum { N = 20, FIELDS = 5, STEPS = 20, CELLS = 300 };
typedef double (*grid)[N];

#define NEST(i, from, to) _Pragma("spd offload") for (int i = from; i < to; i++)

// The columns need the corners that the rows write.
static void reflect(grid u, double sign, int flips) {
  NEST(k, 0, 2)
    for (int j = 2; j < N - 2; j++)
      u[1 - k][j] = sign * u[2 + k][j];
  NEST(j, 2, N - 2)
    u[N - 1][j] = flips ? -u[N - 3][j] : u[N - 3][j];
  NEST(i, 0, N)
    for (int k = 0; k < 2; k++)
      u[i][1 - k] = u[i][2 + k];
  NEST(i, 0, N)
    u[i][N - 1] = -u[i][N - 3];
}

static float f[8][CELLS];
static double d[3][CELLS], cube[2][4][5][6];
static uint32_t words[2][CELLS];
static short halves[CELLS];
static char bytes[2][CELLS];

int main(int argc, char **argv) {
  grid u[FIELDS];
  for (int k = 0; k < FIELDS; k++) {
    u[k] = malloc(N * sizeof *u[k]);
    for (int i = 0; i < N * N; i++)
      u[k][i / N][i % N] = 1.0 / (1 + i + k);
  }

  // Twenty nests in a step become two launches.
  // CHECK: :[[#@LINE+1]]", {{.*}} "launches": 420, {{.*}} "merged_launches": 380, "merged_kernels": 38
#pragma spd region
  for (int t = 0; t < STEPS; t++) {
    for (int k = 0; k < FIELDS; k++)
      reflect(u[k], 1 + 0.125 * t, (t + k) % 2);
    grid to = u[t % FIELDS], from = u[(t + 1) % FIELDS];
    NEST(i, 2, N - 2)
      for (int j = 2; j < N - 2; j++)
        to[i][j] = from[i - 2][j - 2] + from[i + 2][j + 2] / 3 - from[i - 1][j - 1];
  }
  for (int k = 0; k < FIELDS; k++)
    SHOW(u[k], N);

  uint32_t seed = 1;
  for (int i = 0; i < CELLS; i++) {
    for (int k = 0; k < 8; k++)
      f[k][i] = next(&seed);
    d[0][i] = next(&seed) / 3.0, d[1][i] = next(&seed) / 7.0;
    // As floats, these would be signalling NaNs.
    words[0][i] = 0x7F800001 + i;
    bytes[0][i] = (char)i;
    cube[0][i % 4][i % 5][i % 6] = i;
  }

  // Each kind of assignment. One is a chain of conflicts, and a swap conflicts with itself.
  // CHECK: :[[#@LINE+1]]", {{.*}} "launches": 260, {{.*}} "merged_launches": 198, "merged_kernels": 48
#pragma spd region
  for (int t = 0; t < STEPS; t++) {
    const float rate = 0.3f / (float)(t + argc);
    NEST(i, 0, CELLS)
      f[1][i] = fmaf(rate, f[0][i], f[1][i]);
    NEST(i, 1, CELLS - 1)
      f[2][i] = 0.4f * (f[0][i - 1] + f[0][i + 1]);
    NEST(i, 0, CELLS)
      f[3][i] = rate - f[3][i];
    NEST(i, 0, CELLS)
      f[4][i] = f[2][i] - (f[4][i] - f[1][CELLS - 1 - i]);
    NEST(i, 0, CELLS)
      d[2][i] = fma(d[0][i], d[1][i], d[2][i]);
    NEST(i, 0, CELLS)
      d[0][i] = -(d[0][i] + d[1][i]);
    NEST(i, 0, CELLS) {
      const float old = f[5][i];
      f[5][i] = f[6][i], f[6][i] = old;
    }
    NEST(i, 0, CELLS / 2)
      f[7][2 * i] = f[3][i], f[7][2 * i + 1] += f[0][i];
    NEST(i, 0, t + 1)
      words[1][i + t] = words[0][i];
    NEST(i, t, CELLS)
      halves[i] = (short)(t * 1000);
    NEST(i, t, CELLS)
      bytes[1][i] = bytes[0][i - t];
    NEST(i, t, CELLS)
      if (t % 3)
        d[1][i] *= 0.9;
    NEST(i, 1, 4)
      for (int j = 0; j < 4; j++)
        for (int k = 1; k < 6; k++)
          cube[1][i][j][k] += cube[0][i - 1][j + 1][k];
    f[0][t] = f[4][t + 1];
  }
  SHOW(f, 8), SHOW(d, 3), SHOW(cube, 2), SHOW(words, 2), SHOW(halves, CELLS), SHOW(bytes, 2);
}
