// A kernel with many rows in one set of the cache runs in passes, with the same bits. All arrays
// here start at the same place in a page.
//
// REQUIRES: x86_64-host
// RUN: clang -w -O2 -march=native -mno-avx512f %s -o %t.plain && %t.plain > %t.expected
// RUN: sluice-cc -Werror=pass-failed -fverify-intermediate-code -O2 -march=native -mno-avx512f %s -o %t
// RUN: %offloaded %t.expected %t
//
// RUN: sluice-cc -O0 -mavx2 -S -emit-llvm %s -o - | FileCheck %s
// CHECK-COUNT-6: call void @llvm.x86.sse.stmxcsr

#include "Inputs/grids.h"

enum { PITCH = 1024 };
#define ROWS(Type, Count, Limit) ARRAY(Type, (Count) * PITCH, Limit)
#define ROW(R, DJ) [(i + (R)) * PITCH + j + (DJ)]

// An update in place, over more than one piece.
static void tallStencil(int n, int m, int steps) {
  float *u = ROWS(float, n + 14, 1), *old = ROWS(float, n + 14, 1);
  STEPS {
    NEST(7, n + 7, 1, 3 * m) {
      float sum = old ROW(0, 0);
      for (int r = 1; r <= 7; r++)
        sum += (u ROW(r, r % 2) - u ROW(-r, 0) + u ROW(0, -1)) / (r + 9);
      old ROW(0, 0) = sum - u ROW(0, 0);
    }
    SWAP(u, old);
  }
}

// Each output is the array of an input that a later pass still needs.
#define EIGHT(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7)
#define PARAMETERS(K) , const double *in##K, double *out##K
__attribute__((noinline)) static void mix(int n, int m EIGHT(PARAMETERS)) {
  NEST(0, n, 0, m) {
#define READ(K) in##K ROW(0, 0),
    const double f[] = {EIGHT(READ)};
#define WRITE(K) out##K ROW(0, 0) = (f[K] + f[7 - K] - f[(K + 3) % 8]) / 2;
    EIGHT(WRITE)
  }
}
static void aliased(int n, int m, int steps) {
#define DECLARE(K) double *a##K = ROWS(double, n, 1);
  EIGHT(DECLARE)
  STEPS mix(n, m, a0, a7, a1, a6, a2, a5, a3, a4, a4, a3, a5, a2, a6, a1, a7, a0);
}

// Conditions, a table, a costly branch and integers reach across the passes.
static void conditional(int n, int m, int steps) {
  float *a = ROWS(float, n + 12, 1), *b = ROWS(float, n, 1), *gain = ARRAY(float, 5, 1);
  int *count = ROWS(int, n, 100), *kinds = ROWS(int, n, 5);
  STEPS NEST(0, n, 0, m) {
    const unsigned char kind = kinds ROW(0, 0);
    float sum = gain[kind];
    for (int r = 0; r < 8; r++)
      sum += a ROW(r, 0);
    if (sum > 5)
      b ROW(0, 0) += a ROW(8, 0) / sum / (1 + a ROW(9, 0)) / (1 + a ROW(10, 0)) / (1 + a ROW(0, 0));
    count ROW(0, 0) += kind + j + (int)(sum * gain[kind] + a ROW(11, 0) + a ROW(12, 0));
  }
}

// A mask differs from lane to lane, though its own pass loads nothing for it.
static void earlyCondition(int n, int m, int steps) {
  double *a = ROWS(double, n + 15, 1), *b = ROWS(double, n, 1);
  STEPS NEST(0, n, 0, m) {
    double early = 0, late = 0;
    for (int r = 0; r < 7; r++)
      early += a ROW(r, 0);
    for (int r = 7; r < 16; r++)
      late += a ROW(r, 0);
    if (early > 3.5)
      b ROW(0, 0) = late;
  }
}

// Whole statements with ten rows. In odd steps, the first output is the last one's input.
__attribute__((noinline)) static void fluxes(int n, int m, const float *u, float *v, const float *w, float *x, float *y,
                                             float *z) {
  NEST(0, n, 0, m) {
    const float late = w ROW(0, 0), shared = u ROW(0, 0) + u ROW(1, 1);
    x ROW(0, 0) = shared * (u ROW(2, 0) - u ROW(3, 0)) + u ROW(4, 0);
    y ROW(0, 0) += shared / 4;
    z ROW(0, 0) = shared - late;
    v ROW(0, 0) -= late / 8;
  }
}
static void statements(int n, int m, int steps) {
  float *u = ROWS(float, n + 4, 1), *v = ROWS(float, n, 1), *w = ROWS(float, n, 1);
  float *x = ROWS(float, n, 1), *y = ROWS(float, n, 1), *z = ROWS(float, n, 1);
  STEPS fluxes(n, m, u, v, w, t % 2 ? w : x, y, z);
}

// In 3-D, a pass takes more rows, and ends after a whole ring.
static void rings(int n, int m, int steps) {
  enum { SIDE = 10 };
  float *u = ROWS(float, SIDE *SIDE, 1), *old = ROWS(float, SIDE *SIDE, 1), *speed = ROWS(float, SIDE *SIDE, 0.1);
#define CELL(P, R, DJ) ROW((p + (P)) * SIDE + (R), DJ)
#define RING(R) (u CELL(0, 0, -R) + u CELL(0, 0, R) + u CELL(0, -R, 0) + u CELL(0, R, 0) + u CELL(-R, 0, 0) + u CELL(R, 0, 0))
  STEPS {
#pragma spd offload
    for (int p = 4; p < SIDE - 4; p++)
      for (int i = 4; i < SIDE - 4; i++)
        for (int j = 4; j < 2 * m + n; j++)
          old CELL(0, 0, 0) =
              speed CELL(0, 0, 0) * (RING(1) - 0.2f * RING(2) + 0.1f * RING(3) - 0.01f * RING(4)) - old CELL(0, 0, 0);
    SWAP(u, old);
  }
}

int main(void) {
  RUN(tallStencil);
  RUN(aliased);
  RUN(conditional);
  RUN(earlyCondition);
  RUN(statements);
  RUN(rings);
}
