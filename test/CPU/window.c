// These regions run in a folded window, with the bits of plain clang, however
// it is cut into strips, bands and chunks. So do those of fused code.
//
// RUN: clang -O2 -march=native -w %s -lm -o %t.plain && %t.plain > %t.expected
// RUN: export SLUICE_DEVICE=cpu SLUICE_FOLDING=always SLUICE_REPORT=%t.json
// RUN: sluice-cc -O2 -march=native -Werror=pass-failed -fverify-intermediate-code --sluice-vector-length=4 --sluice-tile=150,4 %s -lm -o %t.strips
// RUN: env OMP_NUM_THREADS=1 %t.strips | diff %t.expected -
// RUN: FileCheck %s < %t.json
// RUN: env OMP_NUM_THREADS=3 %t.strips | diff %t.expected -
// RUN: sluice-cc -O2 -march=native --sluice-vector-length=16 --sluice-unroll=5 %s -lm -o %t.rows
// RUN: env OMP_NUM_THREADS=1 %t.rows | diff %t.expected -
// RUN: FileCheck %s < %t.json
// CHECK-COUNT-11: "folded_launches"
//
// RUN: env SLUICE_FOLDING=never %t.rows | diff %t.expected -
// RUN: not grep folded_launches %t.json
//
// RUN: clang -O2 -march=native -w %S/cascade.c -o %t.plain && %t.plain > %t.expected
// RUN: sluice-cc -O2 -march=native --sluice-vector-length=8 --sluice-unroll=6 %S/cascade.c -o %t.others
// RUN: env OMP_NUM_THREADS=1 %t.others | diff %t.expected -
// RUN: FileCheck %s --check-prefix=OTHERS < %t.json
// OTHERS-COUNT-10: "folded_launches"

#include "Inputs/grids.h"
#include <math.h>

#define LOOP(I, First, End) _Pragma("spd offload") for (int I = First; I < End; I++)

static void sourceAndProbes(int n, int m, int steps) {
  float *a = ARRAY(float, n * m, 1), *b = ARRAY(float, n * m, 2);
  float *line = ARRAY(float, steps * m, 1), *point = ARRAY(float, steps, 1);
  const int source = n / 2 * m + m / 3, probe = n / 3 * m + m - 2;
  STEPS {
    NEST(2, n - 2, 2, m - 2)
      b AT(0, 0) = 0.2f * (a AT(0, -2) + a AT(0, 1) + a AT(-2, 0) + a AT(1, 2)) - 0.1f * b AT(0, 0);
    b[source] += t;
    point[t] = b[probe];
    LOOP(j, 0, m)
    line[t * m + j] = b[n / 4 * m + j];
    SWAP(a, b);
  }
}

static void boundaries(int n, int m, int steps) {
  double *a = ARRAY(double, n * m, 1), *b = ARRAY(double, n * m, 2);
  STEPS {
    NEST(1, n - 1, 1, m - 1)
      b AT(0, 0) = 0.25 * (a AT(0, -1) + a AT(0, 1) + a AT(-1, -1) + a AT(1, 1));
    LOOP(i, 0, n) {
      b[i * m] = -b[i * m + 1];
      b[i * m + m - 1] = a[i * m + m - 2];
    }
    LOOP(j, 0, m)
    b[j] = b[m + j];
    SWAP(a, b);
  }
}

// The stores lie beside their iterations.
static void ghostCells(int n, int m, int steps) {
  float *p = ARRAY(float, n * m, 1), *u = ARRAY(float, n * m, 1), *v = ARRAY(float, n * m, 1);
  STEPS {
    NEST(0, n - 1, 0, m - 1) {
      u AT(1, 0) = p AT(1, 0) - p AT(0, 0);
      v AT(0, 1) = p AT(0, 1) - p AT(0, 0);
    }
    LOOP(j, 0, m - 1)
    u[j] = u[(n - 1) * m + j];
    LOOP(i, 0, n - 1)
    v[i * m] = v[i * m + m - 1];
    NEST(0, n - 1, 0, m - 1)
      p AT(0, 0) += 0.2f * (u AT(1, 0) - u AT(0, 0) + v AT(0, 1) - v AT(0, 0));
    LOOP(i, 0, n - 1)
    p[i * m + m - 1] = p[i * m];
  }
}

static void periodic(int n, int m, int steps) {
  float *a = ARRAY(float, n * m, 1), *b = ARRAY(float, n * m, 2);
  STEPS {
    NEST(0, n, 0, m)
      b AT(0, 0) = 0.2f * (a AT(0, 0) + a[i * m + (j + 1) % m] + a[i * m + (j + m - 1) % m] + a[(i + 1) % n * m + j]);
    SWAP(a, b);
  }
}

static void redBlack(int n, int m, int steps) {
  float *u = ARRAY(float, n * m, 1);
  STEPS {
    for (int colour = 0; colour < 2; colour++) {
      NEST(1, n - 1, 1, m - 1)
        if ((i + j) % 2 == colour)
          u AT(0, 0) = 0.25f * (u AT(0, -1) + u AT(0, 1) + u AT(-1, 0) + u AT(1, 0));
    }
  }
}

// The first column has one colour or none, and a triangle is no chessboard.
static void everyOther(int n, int m, int steps) {
  double *u = ARRAY(double, n * m, 1);
  STEPS {
    for (int colour = 0; colour < 2; colour++) {
      LOOP(i, 1, n - 1)
      for (int j = 1 + (i + colour) % 2; j < m - 1; j += 2)
        u AT(0, 0) = 0.25 * (u AT(0, -1) + u AT(0, 1) + u AT(-1, 0) + u AT(1, 0));
    }
    NEST(1, n - 1, 1, m - 1)
      if ((i + j) % 2 && j > 2 * i)
        u AT(0, 0) += 0.1 * (u AT(0, -1) - u AT(1, 0));
  }
}

// Nothing may go back to the rows that are never stored to.
static void partlyReadOnly(int n, int m, int steps) {
  float *a = ARRAY(float, n * m, 1), *b = ARRAY(float, n * m, 2);
  int *wet = ARRAY(int, n * m, 2);
  const size_t page = getpagesize();
  char *first = (char *)((uintptr_t)(b + n / 2 * m) / page * page);
  for (int c = 0; c < n * m; c++)
    wet[c] &= (char *)(b + c) < first || (char *)(b + c) >= first + page;
  mprotect(first, page, PROT_READ);
  STEPS {
    NEST(1, n - 1, 1, m - 1)
      if (wet AT(0, 0))
        b AT(0, 0) = 0.5f * (a AT(0, -1) + a AT(1, 1));
    NEST(1, n - 1, 1, m - 1)
      a AT(0, 0) = 0.5f * (b AT(-1, 0) + b AT(0, 1));
    LOOP(i, 0, n)
    a[i * m] = b[i * m + 1];
  }
}

// Long enough for its division to run a vector early.
#define TERM(K) (r * a AT(K % 3 - 1, K / 3 % 3 - 1) + K * 0.01f) * (r - K * 0.02f) - (K + r) * 0.003f
#define TERMS(K) (TERM(K) + TERM((K + 1)) - TERM((K + 2)) - TERM((K + 3)))
static void earlyDivision(int n, int m, int steps) {
  float *a = ARRAY(float, n * m, 1), *b = ARRAY(float, n * m, 1);
  STEPS {
    NEST(1, n - 1, 1, m - 1) {
      const float r = 1 / (2 + b AT(0, 0) * b AT(0, 0) + fabsf(a AT(0, 1)));
      b AT(0, 0) = TERMS(1) + TERMS(5) + TERMS(9);
    }
    b[m + 1] = 1;
    SWAP(a, b);
  }
}

static void planes(int n, int m, int steps) {
  const int depth = n / 5 + 3, plane = n * m;
  float *a = ARRAY(float, depth * plane, 1), *b = ARRAY(float, depth * plane, 2), *gain = ARRAY(float, 3, 0.3);
  unsigned char *kind = ARRAY(unsigned char, depth * plane, 3);
  STEPS {
    LOOP(k, 1, depth - 1)
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < m - 1; j++) {
        const int c = k * plane + i * m + j;
        b[c] = gain[kind[c]] * (a[c - plane] + a[c + plane + 1] + a[c - m] + a[c + m - 1]);
      }
    NEST(0, depth, 0, n)
      b[i * plane + j * m] = b[i * plane + j * m + 1];
    NEST(0, depth, 0, m)
      b[i * plane + (n - 1) * m + j] = b[i * plane + (n - 2) * m + j];
    b[plane + n / 2 * m + m / 2] += 1;
    SWAP(a, b);
  }
}

static void line(int n, int m, int steps) {
  double *a = ARRAY(double, n * m, 1), *b = ARRAY(double, n * m, 2);
  STEPS {
    LOOP(i, 3, n * m - 2)
    b[i] = 0.25 * (a[i - 3] + a[i - 1] + a[i] + a[i + 2]);
    b[n * m / 2] = t;
    SWAP(a, b);
  }
}

// It stands for a message that arrives in the page while launches wait.
__attribute__((annotate("sluice.harmless"), noinline)) static void protect(uintptr_t page, int how) {
  mprotect((void *)page, getpagesize(), how);
}

// Nothing may go back to the cell that has run ahead.
static void ranAhead(int n, int m, int steps) {
  const int probe = n / 2 * m + m / 2;
  float *a = ARRAY(float, n * m, 1), *b = ARRAY(float, n * m, 2);
  STEPS {
    NEST(1, n - 1, 1, m / 2 + 1)
      b AT(0, 0) = 0.5f * (a AT(0, -1) + a AT(1, 1));
    b[m] = 1;
    if (t == steps - 1 && b[probe] >= 0)
      protect((uintptr_t)(b + probe), PROT_READ);
    SWAP(a, b);
  }
}

// These two run in place, as a copy would read pages between their accesses.
static void fencedRows(int n, int m, int steps) {
  float *a = ARRAY(float, n * m, 1), *b = ARRAY(float, n * m, 2);
  int *wet = ARRAY(int, n * m, 2);
  for (int i = 0; i < n; i++) {
    wet[i * m + m / 2 - 1] = 0;
    protect((uintptr_t)(a + i * m + m / 2), PROT_NONE);
  }
  STEPS {
    NEST(1, n - 1, 0, m / 2)
      b AT(0, 0) = 0.3f * (a AT(-1, 0) + a AT(1, 0) + (wet AT(0, 0) ? a AT(0, 1) : 0));
    NEST(1, n - 1, 0, m / 2)
      a AT(0, 0) = b AT(0, 0);
  }
  mprotect(a, n * m * sizeof *a, PROT_READ);
}

static void nearArrays(int n, int m, int steps) {
  float *a = ARRAY(float, (2 * n + 1) * m, 1), *b = a + (n + 1) * m;
  const uintptr_t gap = (uintptr_t)(a + n * m);
  protect(gap, PROT_NONE);
  STEPS {
    NEST(1, n - 1, 1, m - 1)
      b AT(0, 0) = 0.5f * (a AT(0, -1) + a AT(1, 1));
    b[m] = 1;
    SWAP(a, b);
  }
  protect(gap, PROT_READ);
}

int main(void) {
  RUN(sourceAndProbes);
  RUN(boundaries);
  RUN(ghostCells);
  RUN(periodic);
  RUN(redBlack);
  RUN(everyOther);
  RUN(partlyReadOnly);
  RUN(earlyDivision);
  RUN(planes);
  RUN(line);
  const int inPage = getpagesize() / sizeof(float);
  ranAhead(120, 2 * inPage, 3);
  finish("ranAhead", 120, 2 * inPage);
  fencedRows(20, 2 * inPage, 6);
  finish("fencedRows", 20, 2 * inPage);
  nearArrays(8, inPage, 6);
  finish("nearArrays", 8, inPage);
}
