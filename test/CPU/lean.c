// Stores of intermediate results are left out where a later launch overwrites
// them unread, and nowhere else.
//
// RUN: clang -O2 -march=native -w %s -o %t.plain && %t.plain > %t.expected
// RUN: sluice-cc -O2 -march=native -Werror=pass-failed -fverify-intermediate-code \
// RUN:   --sluice-unroll=5 --sluice-vector-length=1 %s -o %t
// RUN: env SLUICE_DEVICE=cpu OMP_NUM_THREADS=1 SLUICE_REPORT=%t.json %t | diff %t.expected -
// RUN: FileCheck %s < %t.json
// RUN: sluice-cc -O2 -march=native --sluice-tile=24,4 %s -o %t
// RUN: env SLUICE_DEVICE=cpu OMP_NUM_THREADS=3 OMP_WAIT_POLICY=passive %t | diff %t.expected -

#include "Inputs/grids.h"

static void relax(int first, int n, int m, float *u, float *p, float *w, float *r, const float *b) {
  NEST(first, n - 1, 1, m - 1) {
    w AT(0, 0) = u AT(0, 0) - 0.25f * (u AT(0, -1) + u AT(0, 1) + u AT(-1, 0) + u AT(1, 0));
    r AT(0, 0) = b AT(0, 0) - w AT(0, 0);
    p AT(0, 0) = 0.5f * p AT(0, 0) + 0.1f * r AT(0, 0);
  }
  NEST(1, n - 1, 1, m - 1)
    u AT(0, 0) += p AT(0, 0);
}

#define GRID(Name) *Name = ARRAY(float, n * m, 1)
#define GRIDS float GRID(u), GRID(p), GRID(w), GRID(r), GRID(b)

static void sometimesRead(int n, int m, int steps) {
  GRIDS;
  float *log = ARRAY(float, steps, 1);
  // CHECK: lean.c:[[#@LINE+1]]", {{.*}} "lean_launches"
  STEPS {
    relax(1, n, m, u, p, w, r, b);
    if (t % 7 == 2)
      log[t] = w[n / 2 * m + m / 2];
    if (t % 7 == 4)
      printf("%a\n", r[m + 1]);
    if (t % 7 == 6)
      NEST(0, n, 0, m)
        b AT(0, 0) += r AT(0, 0);
  }
}

static void shrinking(int n, int m, int steps) {
  GRIDS;
  // CHECK: lean.c:[[#@LINE+2]]",
  // CHECK-NOT: "lean_launches"
  STEPS
  relax(1 + t, n, m, u, p, w, r, b);
}

static void inPlace(int n, int m, int steps) {
  GRIDS;
  // CHECK: lean.c:[[#@LINE+2]]",
  // CHECK-NOT: "lean_launches"
  STEPS
  relax(1, n, m, u, p, w, b, b);
}

int main(void) {
  RUN(sometimesRead);
  RUN(shrinking);
  RUN(inPlace);
}
