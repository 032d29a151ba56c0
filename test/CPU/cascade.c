// Every region here runs as a cascade, with the bits of plain clang, however it
// is cut into strips, parts and passes.
//
// RUN: clang -O2 -march=native -w %s -o %t.plain && %t.plain > %t.expected
// RUN: sluice-cc -O2 -march=native -Werror=pass-failed -fverify-intermediate-code --sluice-tile=150 %s -o %t.wide
// RUN: env SLUICE_DEVICE=cpu OMP_NUM_THREADS=1 SLUICE_REPORT=%t.json %t.wide | diff %t.expected -
// RUN: FileCheck %s < %t.json
// RUN: env SLUICE_DEVICE=cpu OMP_NUM_THREADS=4 %t.wide | diff %t.expected -
// RUN: sluice-cc -O2 -march=native --sluice-tile=7,16 --sluice-unroll=5 --sluice-vector-length=2 %s -o %t.narrow
// RUN: env SLUICE_DEVICE=cpu OMP_NUM_THREADS=3 SLUICE_REPORT=%t.json %t.narrow | diff %t.expected -
// RUN: FileCheck %s < %t.json
//
// CHECK-COUNT-11: "fused_steps"

#include "Inputs/grids.h"

// The border of b, which only the copy reads, must reach a.
static void copyBack(int n, int m, int steps) {
  float *a = ARRAY(float, n * m, 1), *b = ARRAY(float, n * m, 2);
  STEPS {
    NEST(1, n - 1, 1, m - 1)
      b AT(0, 0) = (a AT(0, -1) + a AT(0, 1) + a AT(-1, 0) + a AT(1, 0)) / 4;
    NEST(0, n, 0, m)
      a AT(0, 0) = b AT(0, 0);
  }
}

static void lopsidedSwap(int n, int m, int steps) {
  double *a = ARRAY(double, n * m, 1), *b = ARRAY(double, n * m, 2);
  STEPS {
    NEST(2, n, 1, m - 3)
      b AT(0, 0) = 0.3 * (a AT(-2, 3) + a AT(0, -1) + a AT(-1, 0));
    SWAP(a, b);
  }
}

// Each nest has its own domain, and the arrays are updated in place.
static void leapfrog(int n, int m, int steps) {
  float *ex = ARRAY(float, n * m, 1), *ey = ARRAY(float, n * m, 1), *hz = ARRAY(float, n * m, 1);
  STEPS {
    NEST(1, n, 0, m)
      ey AT(0, 0) -= 0.5f * (hz AT(0, 0) - hz AT(-1, 0));
    NEST(0, n, 1, m)
      ex AT(0, 0) -= 0.5f * (hz AT(0, 0) - hz AT(0, -1));
    NEST(0, n - 1, 0, m - 1)
      hz AT(0, 0) -= 0.7f * (ex AT(0, 1) - ex AT(0, 0) + ey AT(1, 0) - ey AT(0, 0));
  }
}

static void rotationWithCoefficients(int n, int m, int steps) {
  float *old = ARRAY(float, n * m, 1), *now = ARRAY(float, n * m, 1), *next = ARRAY(float, n * m, 1);
  float *speed = ARRAY(float, n * m, 0.1), *row = ARRAY(float, n, 1), *column = ARRAY(float, m, 1);
  STEPS {
    NEST(1, n - 1, 1, m - 1)
      next AT(0, 0) = 2 * now AT(0, 0) - old AT(0, 0) +
                      speed AT(1, -1) * (row[i] * (now AT(-1, 0) - now AT(1, 0)) + column[j + 1] * now AT(0, 1));
    SWAP(old, now);
    SWAP(now, next);
  }
}

static void clamped(int n, int m, int steps) {
  float *a = ARRAY(float, n * m, 1), *b = ARRAY(float, n * m, 2);
  STEPS {
    NEST(0, n, 0, m) {
      float up = i > 0 ? a AT(-1, 0) : a AT(0, 0), right = j < m - 1 ? a AT(0, 1) : 0;
      b AT(0, 0) = 0.3f * (up + right + a AT(0, 0));
    }
    SWAP(a, b);
  }
}

static void conditionalStore(int n, int m, int steps) {
  float *a = ARRAY(float, n * m, 1), *b = ARRAY(float, n * m, 2);
  STEPS {
    NEST(1, n - 1, 1, m - 1) {
      float sum = a AT(-1, -1) + a AT(1, 1);
      if (sum > 0.9f)
        b AT(0, 0) = sum / 3;
    }
    NEST(0, n, 0, m)
      a AT(0, 0) = 0.5f * (a AT(0, 0) + b AT(0, 0));
  }
}

static void changingScalarAndCounters(int n, int m, int steps) {
  unsigned *a = ARRAY(unsigned, n * m, 1000), *b = ARRAY(unsigned, n * m, 1000);
  STEPS {
    NEST(0, n - 1, 1, m)
      b AT(1, -1) = a AT(0, 0) * 3 + a AT(1, -1) + t + i * j;
    SWAP(a, b);
  }
}

static void mixedWidths(int n, int m, int steps) {
  unsigned char *a = ARRAY(unsigned char, n * m, 256);
  double *b = ARRAY(double, n * m, 256), *table = ARRAY(double, 3, 0.5);
  unsigned char *kind = ARRAY(unsigned char, n * m, 3);
  STEPS {
    NEST(1, n, 0, m - 1)
      b AT(0, 0) = table[kind AT(0, 0)] * (a AT(-1, 0) + a AT(0, 1));
    NEST(0, n - 1, 1, m)
      a AT(0, 0) += (int)(b AT(1, 0) + b AT(0, -1));
  }
}

static void members(int n, int m, int steps) {
  struct {
    float u, untouched, v;
  } *cells = (void *)ARRAY(float, 3 * n * m, 1);
  STEPS {
    NEST(1, n - 1, 0, m)
      cells AT(0, 0).v = 0.5f * (cells AT(-1, 0).u + cells AT(1, 0).u);
    NEST(0, n, 1, m - 1)
      cells AT(0, 0).u = 0.5f * (cells AT(0, -1).v + cells AT(0, 1).v);
  }
}

static void thereAndBack(int n, int m, int steps) {
  short *a = ARRAY(short, n * m, 999), *b = ARRAY(short, n * m, 999);
  STEPS {
    NEST(1, n - 1, 1, m - 1)
      b AT(0, 0) = a AT(-1, 0) ^ (a AT(0, 1) + 1);
    NEST(1, n - 1, 1, m - 1)
      a AT(0, 0) = b AT(1, 0) - b AT(0, -1);
  }
}

static void filter(int n, int m, int steps) {
  float *a = ARRAY(float, n * m, 1), *b = ARRAY(float, n * m, 2);
  STEPS {
#pragma spd offload
    for (int i = 19; i < n * m - 2; i++)
      b[i] = 0.25f * (a[i - 19] + a[i - 4] + a[i] + a[i + 2]);
    SWAP(a, b);
  }
}

int main(void) {
  RUN(copyBack);
  RUN(lopsidedSwap);
  RUN(leapfrog);
  RUN(rotationWithCoefficients);
  RUN(clamped);
  RUN(conditionalStore);
  RUN(changingScalarAndCounters);
  RUN(mixedWidths);
  RUN(members);
  RUN(thereAndBack);
  RUN(filter);
}
