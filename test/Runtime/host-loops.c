// Simple host loops wait in the queue: along edges, and through index lists.
//
// RUN: clang -O2 -march=native -w %s -o %t.plain && %t.plain > %t.expected
// RUN: sluice-cc -O2 -march=native -Werror=pass-failed -fverify-intermediate-code \
// RUN:   --sluice-unroll=4 --sluice-tile=8,4 %s -o %t
// RUN: env SLUICE_DEVICE=cpu SLUICE_REPORT=%t.json OMP_NUM_THREADS=1 %t | diff - %t.expected
// RUN: FileCheck %s < %t.json
// RUN: env SLUICE_DEVICE=cpu OMP_NUM_THREADS=3 OMP_WAIT_POLICY=passive %t | diff - %t.expected
// RUN: env SLUICE_DEVICE=interpreter SLUICE_OFFLOAD=mandatory %t | diff - %t.expected

#include <stdio.h>

enum { N = 60, M = 21, STEPS = 9 };
float p[N * M], v[N * M], trace[STEPS * M];
struct rim {
  int cell, inner;
  float memory;
} rim[8 * N];
int count;

#define INTERIOR                                                               \
  _Pragma("spd offload") for (int i = 1; i < N - 1; i++)                       \
    for (int j = 1; j < M - 1; j++)

static void advance(void) {
  INTERIOR v[i * M + j] += 0.2f * (p[i * M + j - M] + p[i * M + j + M] - 2 * p[i * M + j + 1]);
  INTERIOR p[i * M + j] += 0.1f * v[i * M + j];
}

__attribute__((noinline)) static void absorb(struct rim *r, int n, float *f) {
  for (int e = 0; e < n; e++) {
    const float inside = f[r[e].inner];
    f[r[e].cell] = 0.3f * (inside - f[r[e].cell]) + r[e].memory + (e & 15);
    r[e].memory = inside;
  }
}

// CHECK: host-loops.c:[[#@LINE+2]]", {{.*}} "unroll": 4, {{.*}} "cascade_ends": []
void edges(int rows, int columns) {
#pragma spd region
  for (int t = 0; t < STEPS - 1; t++) {
    advance();
    for (int j = 0; j < columns; j++) {
      p[j] = -p[M + j];
      p[(N - 1) * M + j] = t * j;
    }
    for (int i = 0; i < rows; i++)
      p[i * M] = p[i * M + 1];
    for (int j = 0; j < columns; j++)
      trace[t * M + j] = 2 * p[N / 3 * M + j];
  }
}

// CHECK: host-loops.c:[[#@LINE+2]]", {{.*}} "unroll": 4, {{.*}} "cascade_ends": []
void faces(void) {
#pragma spd region
  for (int t = 0; t < STEPS - 1; t++) {
    advance();
    absorb(rim, count, p);
  }
}

// Lists that change, a recurrence, arrays that may be one, and a sum.
void anything(float *other, int shift) {
  float sum = 0;
#pragma spd region
  for (int t = 0; t < STEPS; t++) {
    advance();
    absorb(rim, count, p);
    for (int j = 0; j < count / 8; j++)
      other[j + shift] += 0.5f * p[j];
    for (int j = 0; j < shift; j++)
      sum += v[j] *= 0.5f;
    if (t == 5)
      for (int e = 0; e < count; e++)
        rim[e].inner = rim[count - 1 - e].cell;
  }
  printf("%a\n", sum);
}

static void add(int cell, int inner) { rim[count++] = (struct rim){cell, inner, 1}; }

static unsigned pick(unsigned limit) {
  static unsigned seed;
  return ((seed = seed * 1664525 + 1013904223) >> 8) % limit;
}

static void print(void) {
  unsigned hash = 0;
  for (size_t byte = 0; byte < sizeof p; byte++)
    hash = hash * 31 + ((unsigned char *)p)[byte] + ((unsigned char *)rim)[byte] +
           ((unsigned char *)trace)[byte % sizeof trace];
  printf("%x\n", hash);
  for (int c = 0; c < N * M; c++)
    p[c] = v[c] = c * 7 % 23;
}

int main(int argc, char **argv) {
  print();
  edges(N - 1 + argc, M - 1 + argc), print();
  for (int j = 1; j < M - 1; j++)
    add(j, M + j), add((N - 1) * M + j, (N - 2) * M + j);
  for (int i = 1; i < N - 1; i++)
    add(i * M, i * M + 1), add(i * M + M - 1, i * M + M - 2);
  faces(), print();

  // Rows that take turns, far apart or not, and columns.
  for (int list = 0; list < 150; list++) {
    count = 0;
    for (int part = pick(3); part >= 0; part--) {
      int rows[5], turns = 1 + pick(5), reach = pick(3) * M + pick(2), column = pick(M - 1);
      for (int k = 0; k < turns; k++)
        rows[k] = pick(list % 2 ? 9 : N - 3);
      for (int j = pick(4); j < M - 1; j++)
        for (int k = 0; k < turns; k++)
          add(rows[k] * M + j, rows[k] * M + j + reach);
      for (int i = pick(2 * N); i < N - 3; i++)
        add(i * M + column, i * M + column + reach);
    }
    anything(list % 3 ? p : v, pick(2 * M)), print();
  }
}
