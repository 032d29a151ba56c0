// Threads share the inspection of a large nest. One stray index in any of their parts must be found.
// RUN: clang -O1 %s -o %t.plain && %t.plain > %t.expected
// RUN: sluice-cc -O1 -Werror=pass-failed %s -o %t
// RUN: env SLUICE_DEVICE=cpu SLUICE_REPORT=- OMP_NUM_THREADS=3 %t 2>&1 > %t.out | FileCheck %s
// RUN: diff %t.expected %t.out
// CHECK: inspection.c:{{[0-9]+}} cpu 2 3

#include <stdio.h>
#include <stdlib.h>

enum { N = 1 << 21 };

static void gather(float *to, const float *from, const int *at) {
#define TWICE(x) 1 + 0.25f * (1 + 0.5f * (x) * y) * y
#pragma spd offload
  for (int i = 0; i < N; i++)
    if (at[i] >= 0) {
      const float y = from[at[i]] * 0.125f;
      to[i] = TWICE(TWICE(TWICE(TWICE(TWICE(TWICE(TWICE(TWICE(y))))))));
    }
}

int main(void) {
  float *cells = calloc(2 * N, sizeof *cells);
  int *at = malloc(N * sizeof *at);
  // The first part, and later the last, may gather nothing.
  const int cases[][3] = {{0, N, 0}, {N / 2, N / 2 + 9, 0}, {0, N, 9}, {N / 2, N, N - 2}, {0, N / 2 + 9, N / 2 + 1}};
  for (int c = 0; c < 5; c++) {
    for (int i = 0; i < N; i++)
      at[i] = i >= cases[c][0] && i < cases[c][1] ? i : -1, cells[i] = (float)(i % 5), cells[N + i] = 0;
    // It reads what the iteration before it writes.
    const int stray = cases[c][2];
    if (stray)
      at[stray] = N + stray - 1;
    gather(cells + N, cells, at);
    printf("%a %a\n", cells[N + stray], cells[N + N / 2]);
  }
}
