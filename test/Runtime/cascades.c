// Whatever lies between the sweeps of a step, the tiles cascade through it.
// RUN: clang -O2 -w %s -o %t.plain && %t.plain > %t.expected
// RUN: sluice-cc -O2 -Werror=pass-failed --sluice-unroll=4 --sluice-tile=8,4 %s -o %t
// RUN: env SLUICE_DEVICE=cpu SLUICE_REPORT=%t.json OMP_NUM_THREADS=3 OMP_WAIT_POLICY=passive %t | diff - %t.expected
// RUN: FileCheck %s < %t.json
// RUN: env SLUICE_DEVICE=interpreter SLUICE_OFFLOAD=mandatory %t | diff - %t.expected

#include <stdio.h>
#include <string.h>

enum { N = 48, M = 14, L = 12, STEPS = 9 };
float a[N][M][L], b[N][M][L];
struct {
  int cell, inner;
} rim[2 * N];

#define INTERIOR                                                               \
  for (int i = 1; i < N - 1; i++)                                              \
    for (int j = 1; j < M - 1; j++)                                            \
      for (int k = 1; k < L - 1; k++)

static inline void smooth(float to[N][M][L], float from[N][M][L]) {
#pragma spd offload
  INTERIOR to[i][j][k] = 0.3f * (from[i - 1][j][k] + from[i + 1][j + 1][k] + from[i][j - 1][k + 1]);
}

// CHECK: cascades.c:[[#@LINE+2]]", {{.*}} "fallbacks": 0, {{.*}} "unroll": 4,
void copy_back(void) {
#pragma spd region
  for (int t = 0; t < STEPS; t++) {
    smooth(b, a);
    memcpy(a, b, sizeof a);
  }
}

// CHECK: cascades.c:[[#@LINE+2]]", {{.*}} "fallbacks": 0, {{.*}} "unroll": 4,
void periodic_ghosts(void) {
#pragma spd region
  for (int t = 0; t < STEPS; t++) {
    smooth(b, a);
    smooth(a, b);
#pragma spd offload
    for (int j = 0; j < M; j++)
      for (int k = 0; k < L; k++) {
        a[0][j][k] = a[N - 2][j][k];
        a[N - 1][j][k] = a[1][j][k];
      }
#pragma spd offload
    for (int i = 0; i < N; i++)
      for (int k = 0; k < L; k++)
        a[i][0][k] = a[i][1][k];
  }
}

// CHECK: cascades.c:[[#@LINE+2]]", {{.*}} "fallbacks": 0, {{.*}} "unroll": 4,
void probe_that_the_host_tests(void) {
#pragma spd region
  for (int t = 0; t < STEPS; t++) {
    smooth(b, a);
    smooth(a, b);
    if (a[N / 2][5][5] > 1e6f)
      break;
  }
}

// CHECK: cascades.c:[[#@LINE+2]]", {{.*}} "fallbacks": 0, {{.*}} "unroll": 4,
void boundary_list(float *flat) {
#pragma spd region
  for (int t = 0; t < STEPS; t++) {
    smooth(b, a);
    smooth(a, b);
#pragma spd offload
    for (int e = 0; e < 2 * N; e++)
      flat[rim[e].cell] = 0.5f * (flat[rim[e].cell] + flat[rim[e].inner]);
  }
}

static void print(void) {
  unsigned hash = 0;
  for (size_t byte = 0; byte < sizeof a; byte++)
    hash = hash * 31 + ((unsigned char *)a)[byte];
  printf("%x\n", hash);
}

int main(void) {
  for (int c = 0; c < N * M * L; c++)
    a[c / (M * L)][c / L % M][c % L] = c * 7 % 23;
  for (int e = 0; e < 2 * N; e++) {
    rim[e].cell = e / 2 * M * L + 3 + e % 2;
    rim[e].inner = rim[e].cell + L;
  }
  copy_back(), print();
  periodic_ghosts(), print();
  probe_that_the_host_tests(), print();
  boundary_list((float *)a), print();
}
