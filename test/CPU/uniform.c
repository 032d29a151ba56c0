// A vector whose lanes all take one side of a branch runs that side without masks.
//
// REQUIRES: x86_64-host
// RUN: clang -w -O2 -march=native -mno-avx512f %s -o %t.plain && %t.plain > %t.expected
// RUN: sluice-cc -Werror=pass-failed -fverify-intermediate-code -O2 -march=native -mno-avx512f %s -o %t
// RUN: %offloaded %t.expected %t
// RUN: sluice-cc -O0 -mavx2 -S -emit-llvm %s -o - | FileCheck %s

#include "Inputs/grids.h"

// Runs of 0, 1 and 2, with a few strays.
static unsigned char *flags(int count) {
  unsigned char *kind = ARRAY(unsigned char, count, 40);
  for (int k = 0; k < count; k++)
    kind[k] = kind[k] < 3 ? kind[k] : k / 37 % 3;
  return kind;
}

// CHECK: define {{.*}} @sluice.run.uniform_[[#@LINE+7]].{{[0-9]+}}(
// CHECK: @llvm.x86.sse.stmxcsr
// CHECK: @llvm.vector.reduce.and.v8i1
// CHECK: store <8 x float>
static void twoSides(int n, int m, int steps) {
  float *a = ARRAY(float, n * m, 1), *b = ARRAY(float, n * m, 1), *gain = ARRAY(float, 3, 1);
  unsigned char *kind = flags(n * m);
  STEPS NEST(1, n - 1, 1, m - 1) {
    if (kind AT(0, 0) == 1)
      b AT(0, 0) += (a AT(0, -1) + a AT(0, 1) + a AT(-1, 0) + a AT(1, 0)) * gain[kind AT(0, 1)];
    else if (kind AT(0, 0))
      b AT(0, 0) = a AT(-1, -1) - a AT(1, 1) / (1 + a AT(1, -1) + a AT(-1, 1));
  }
}

// Too few taps for a copy of the side, but the store alone has one.
// CHECK: define {{.*}} @sluice.run.uniform_[[#@LINE+6]].{{[0-9]+}}(
// CHECK: store <8 x float>
// CHECK: call void @llvm.masked.store.v8f32
static void oneStore(int n, int m, int steps) {
  float *a = ARRAY(float, n * m, 1), *b = ARRAY(float, n * m, 1);
  unsigned char *kind = flags(n * m);
  STEPS NEST(1, n - 1, 1, m - 1) {
    if (kind AT(0, 0))
      b AT(0, 0) = a AT(0, 0) + (float)t;
  }
}

static void redBlack(int n, int m, int steps) {
  double *p = ARRAY(double, n * m, 1), *f = ARRAY(double, n * m, 1);
  unsigned char *kind = flags(n * m);
  STEPS NEST(1, n - 1, 1, m - 1) {
    if ((i + j) % 2 == t % 2 && kind AT(0, 0))
      p AT(0, 0) = (p AT(0, -1) + p AT(0, 1) + p AT(-1, 0) + p AT(1, 0) - f AT(0, 0)) / (4 + kind AT(1, 0));
  }
}

static void results(int n, int m, int steps) {
  double *p = ARRAY(double, n * m, 1), sum = 0;
  unsigned char *kind = flags(n * m);
  int count = 0;
  STEPS NEST(1, n - 1, 1, m - 1) {
    if (kind AT(0, 0)) {
      const double d = p AT(0, -1) + p AT(0, 1) - p AT(-1, 0) - p AT(1, 0);
      sum += d * d;
      count += d > 0;
    } else {
      count += 2;
    }
  }
  printf("%a %d\n", sum, count);
}

static void members(int n, int m, int steps) {
  struct {
    float x, y, z, u, v;
  } *s = (void *)ARRAY(float, 5 * n * m, 1);
  unsigned char *kind = flags(n * m);
  STEPS NEST(0, n, 0, m) {
    if (kind AT(0, 0) && s AT(0, 0).v < 0.99f) {
      s AT(0, 0).x += s AT(0, 0).u * s AT(0, 0).z;
      s AT(0, 0).y -= s AT(0, 0).v * s AT(0, 0).z;
    }
  }
}

int main(void) {
  RUN(twoSides);
  RUN(oneStore);
  RUN(redBlack);
  RUN(results);
  RUN(members);
}
