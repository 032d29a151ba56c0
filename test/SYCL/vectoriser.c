// Forms that Intel's vectoriser for CPUs gets wrong if they are printed plainly.
//
// REQUIRES: sycl
// RUN: clang -O2 -march=native %s -lm -o %t.plain
// RUN: sluice-cc -O2 -march=native -Werror=pass-failed --sluice-targets=sycl %s -lm -o %t
// RUN: %gpu-inputs/run sycl %t | FileCheck %s
// CHECK-COUNT-4: "device": "sycl", "launches": 2, "fallbacks": 0,

#include <math.h>
#include <stdio.h>

enum { N = 9, M = 41 };
static float u[N][M], v[N][M], w[N][M];

static void sweeps(int n, int m, int t, int step) {
  float *line = u[0], *strided = &u[1][0];
#pragma spd offload
  for (int j = m - 3; j >= 2; j--)
    if (j % 2 == t)
      line[j - 1] = 0.25f * line[j + 1];
#pragma spd offload
  for (int j = 2; j < m - 2; j++)
    if (j % 2 == t)
      strided[m + step * (j + 1)] = 0.25f * strided[m + step * (j - 1)];
#pragma spd offload
  for (int i = 3; i < n; i++)
    for (int j = m - 3; j >= 2; j--)
      if ((i + j) % 2 == t)
        u[i][j - 1] = 0.25f * u[i][j + 1];
#pragma spd offload
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      v[i][j] = fmaf(1, u[i][j], -(w[i][j] * v[i][j])) + fmaf(u[i][j], -1, w[i][j] * w[i][j]);
      w[i][j] = fmaf(u[i][j], v[i][j], -0.0f) + w[i][j];
    }
}

int main(int argc, char **argv) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++)
      u[i][j] = 1.0f / (i + j + 3), v[i][j] = 7.0f / (i + 3 * j + 1), w[i][j] = (i + j) / 37.0f;
  for (int t = 0; t < 2; t++)
    sweeps(N - 1 + argc, M - 1 + argc, t, -argc);
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++)
      printf("%a %a %a\n", u[i][j], v[i][j], w[i][j]);
}
