/* Nests that are not stencils. */
#include "grids.h"
#include <math.h>

enum { N = 37, M = 45, STEPS = 3 };

struct __attribute__((packed)) record {
  char tag;
  float value;
};

static void folds(void) {
  float *a = floats(N * M, 1), sum = 0, most = 0;
  int64_t count = 0;
#pragma spd region
  for (int t = 0; t < STEPS; t++) {
#pragma spd offload
    for (int i = 0; i < N; i++)
      for (int j = 0; j < M; j++)
        sum += a[i * M + j] *= 1.25f;
#pragma spd offload
    for (int i = 0; i < N * M; i++) {
      most = fmaxf(most, a[i]);
      count += a[i] > 2;
    }
  }
  printf("%a %a %lld\n", sum, most, (long long)count);
}

static void recurrences(void) {
  double *a = doubles(N * M, 2);
#pragma spd region
  for (int t = 0; t < STEPS; t++) {
#pragma spd offload
    for (int i = 1; i < N; i++)
      for (int j = 0; j < M; j++)
        a[i * M + j] -= 0.5 * a[(i - 1) * M + j];
#pragma spd offload
    for (int i = 1; i < N - 1; i++)
      for (int j = 1; j < M - 1; j++)
        a[i * M + j] = 0.3 * (a[i * M + j - 1] + a[(i - 1) * M + j] + a[(i + 1) * M + j]);
  }
  SHOW(a, N * M);
}

/* With a spread of 2 no two entries meet; with 1 each reads what the one before wrote. */
static void list(int spread) {
  float *field = floats(2 * N * M + 2, 3);
  int *to = malloc(N * M * sizeof *to), *from = malloc(N * M * sizeof *from);
  for (int e = 0; e < N * M; e++)
    from[e] = spread * e, to[e] = spread * e + 1;
#pragma spd region
  for (int t = 0; t < STEPS; t++)
#pragma spd offload
    for (int e = 0; e < N * M; e++)
      field[to[e]] = 0.5f * (field[to[e]] + field[from[e]]);
  SHOW(field, 2 * N * M + 2);
}

static void packed(void) {
  struct record *records = calloc(M, sizeof *records);
  float *a = floats(M, 4);
  int *pick = malloc(M * sizeof *pick);
  for (int e = 0; e < M; e++)
    records[e].value = a[e], pick[e] = e * 7 % M;
#pragma spd region
  for (int t = 0; t < STEPS; t++)
#pragma spd offload
    for (int e = 0; e < M; e++)
      a[e] += records[pick[e]].value;
  SHOW(a, M);
}

int main(void) {
  folds();
  recurrences();
  list(2);
  list(1);
  packed();
}
