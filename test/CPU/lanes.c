// Which kernels get vectors, and where those branch.
//
// RUN: clang -O2 %s -lm -o %t.plain && %t.plain > %t.expected
// RUN: sluice-cc -O2 -Werror=pass-failed %s -lm -o %t
// RUN: env SLUICE_OFFLOAD=mandatory %offloaded %t.expected %t | FileCheck %s
//
// RUN: sluice-cc -O0 -S -emit-llvm %s -o - | FileCheck %s --check-prefix=IR

#include <math.h>
#include <stdio.h>

enum { CELLS = 4099 };
static unsigned char bytes[CELLS];
static short shorts[CELLS];
static float x[CELLS], y[CELLS];

// IR: define internal void @sluice.run.{{.*}}
// IR: [[COPIES:%[0-9]+]] = call i1 @llvm.vector.reduce.or
// IR: br i1 [[COPIES]]
void optional(int n, const float *source, float *copy) {
  // CHECK-DAG: :[[#@LINE+1]]"{{.*}}"vector_length": {{[2-9]|1[0-9]}}
#pragma spd offload
  for (int i = 0; i < n; i++) {
    if (source && x[i] > 100)
      x[i] += source[i];
    if (copy)
      copy[i] = x[i];
  }
}

// C widens these to int in each update.
static void narrow_reductions(int n) {
  unsigned char sum = 3, brightest = 0, mix = 0;
  signed char least = 100, product = 1;
  short total = -5, most = -32768;
  // CHECK-DAG: :[[#@LINE+1]]"{{.*}}"vector_length": {{[2-9]|1[0-9]}}
#pragma spd offload
  for (int i = 0; i < n; i++) {
    sum += bytes[i] * 3 + i;
    if (bytes[i] > brightest)
      brightest = bytes[i];
    least = (signed char)bytes[i] < least ? (signed char)bytes[i] : least;
    if (i % 3)
      mix ^= shorts[i] >> 3;
    product *= bytes[i] | 1;
    total -= shorts[i];
    most = most > shorts[i] ? most : shorts[i];
  }
  printf("%d %d %d %d %d %d %d\n", sum, brightest, least, mix, product, total, most);
}

// A NaN restarts this minimum, so it keeps its order. The rest needs none.
static void ordered_extremes(int n) {
  float least = 1e9F, held = 0;
  // CHECK-DAG: :[[#@LINE+1]]"{{.*}}"vector_length": {{[2-9]|1[0-9]}}
#pragma spd offload
  for (int i = 0; i < n; i++) {
    y[i] = i % 1000 == 77 ? NAN : (float)shorts[i] / (1 + fabsf(y[i]));
    least = least < y[i] ? least : y[i];
    // The dear side of a branch on the running value cannot be skipped.
    const float dear = 1 / (2 + 1 / (3 + 1 / (4 + 1 / (5 + (float)bytes[i]))));
    held = held > 0.1F && bytes[i] & 1 ? held * 0.5F : dear;
  }
  printf("%a %a\n", least, held);
}

// Here the running value decides a store.
static void records(int n) {
  float best = 0;
  // CHECK-DAG: :[[#@LINE+1]]"{{.*}}"vector_length": 1,
#pragma spd offload
  for (int i = 0; i < n; i++)
    if (best < (float)shorts[i])
      best = (float)shorts[i], bytes[i] = 1;
  printf("%a %d\n", best, bytes[n - 1]);
}

// The bits that are cut off decide the comparison, so the order matters.
static void cut_maximum(int n) {
  unsigned char most = 0;
  // CHECK-DAG: :[[#@LINE+1]]"{{.*}}"vector_length": 1,
#pragma spd offload
  for (int i = 0; i < n; i++)
    if (shorts[i] > most)
      most = shorts[i];
  printf("%d\n", most);
}

static void calls(int n) {
  // CHECK-DAG: :[[#@LINE+1]]"{{.*}}"vector_length": 1,
#pragma spd offload
  for (int i = 0; i < n; i++)
    y[i] = 2 * sinf(x[i]);
  // CHECK-DAG: :[[#@LINE+1]]"{{.*}}"vector_length": {{[2-9]|1[0-9]}}
#pragma spd offload
  for (int i = 0; i < n; i++)
    x[i] = y[i] > 1.99f ? cosf(y[i]) : y[i];
  for (int i = 0; i < n; i += 97)
    printf("%a\n", x[i]);
}

int main(void) {
  for (unsigned i = 0, seed = 1; i < CELLS; i++) {
    seed = seed * 1664525u + 1013904223u;
    bytes[i] = seed >> 24, shorts[i] = (short)(seed >> 9), x[i] = (float)i / 7;
  }
  for (int n = CELLS - 2; n <= CELLS; n++)
    narrow_reductions(n), cut_maximum(n), calls(n), ordered_extremes(n), records(n);
  optional(CELLS, NULL, y), optional(CELLS, y, NULL), optional(CELLS, NULL, NULL), calls(CELLS);
}
