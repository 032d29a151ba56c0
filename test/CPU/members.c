// Members of structs move through transposes, in whatever order the source has them. Nothing
// beyond the arrays is touched, and no other member is written.
//
// DEFINE: %{flags} =
// DEFINE: %{check} = clang -w %{flags} %s -o %t.plain && %t.plain > %t.expected && \
// DEFINE:   sluice-cc -Werror=pass-failed -fverify-intermediate-code %{flags} %s -o %t && \
// DEFINE:   %offloaded %t.expected %t
// REDEFINE: %{flags} = -O2 -march=native -DREAL=float
// RUN: %{check}
// REDEFINE: %{flags} = -O2 -DREAL=double
// RUN: %{check}
//
// RUN: %if x86_64-host %{ sluice-cc -O0 -mavx2 -DREAL=float -S -emit-llvm %s -o - | FileCheck %s %}

#include "Inputs/grids.h"

#ifndef REAL
#define REAL float
#endif
typedef struct {
  REAL x, y, z;
} Point;
typedef struct {
  REAL f[9];
} Site;
typedef struct {
  REAL a, b;
  int kind;
  REAL c, unused, d, e;
} Cell;
#define STRUCTS(Type) (Type *)ARRAY(REAL, n * m * sizeof(Type) / sizeof(REAL), 1)

// CHECK: define {{.*}} @sluice.run.members_[[#@LINE+6]].{{[0-9]+}}(
// CHECK: load <3 x float>
// CHECK: store <24 x float>
static void crossProduct(int n, int m, int steps) {
  Point *a = STRUCTS(Point), *b = STRUCTS(Point);
  STEPS {
    NEST(0, n, 1, m) {
      const Point p = a AT(0, 0), q = a AT(0, -1);
      b AT(0, 0).z = p.x * q.y - p.y * q.x;
      b AT(0, 0).x = p.y * q.z - p.z * q.y;
      b AT(0, 0).y = p.z * q.x - p.x * q.z + p.y / 2;
    }
    SWAP(a, b);
  }
}

// CHECK: define {{.*}} @sluice.run.members_[[#@LINE+6]].{{[0-9]+}}(
// CHECK: load <4 x float>
// CHECK: <8 x i32> <i32 0, i32 8, i32 1, i32 9, i32 4, i32 12, i32 5, i32 13>
// CHECK: store <4 x float>
static void relaxInPlace(int n, int m, int steps) {
  Site *s = STRUCTS(Site);
  STEPS NEST(0, n, 0, m) {
    REAL sum = 0;
    for (int d = 8; d >= 0; d--)
      sum += s AT(0, 0).f[d];
    for (int d = 0; d < 9; d++)
      s AT(0, 0).f[d * 4 % 9] += (sum / 9 - s AT(0, 0).f[d * 4 % 9]) / (d + 2);
  }
}

// CHECK: define {{.*}} @sluice.run.members_[[#@LINE+5]].{{[0-9]+}}(
// CHECK: store <4 x float>
static void onlyMoves(int n, int m, int steps) {
  Site *a = STRUCTS(Site), *b = STRUCTS(Site);
  STEPS {
    NEST(1, n - 1, 1, m - 1)
      for (int d = 0; d < 9; d++)
        b AT(0, 0).f[d] = a AT(d / 3 - 1, d % 3 - 1).f[8 - d];
    SWAP(a, b);
  }
}

// The cells outside the condition lie beyond the arrays.
static void conditional(int n, int m, int steps) {
  Cell *a = STRUCTS(Cell), *b = STRUCTS(Cell);
  unsigned char *on = ARRAY(unsigned char, n * m + 9, 4);
  for (int k = 0; k < 9; k++)
    on[k] = 0;
  Cell *from = a - 9, *to = b - 9;
  STEPS NEST(0, 1, 0, n * m + 9) if (on[j]) {
    to[j].e += from[j].d / (1 + from[j].c);
    to[j].d = from[j].a * from[j].b + (from[j].kind & 7);
    to[j].b = from[j].e - from[j].a;
    to[j].kind ^= from[j].kind >> 3;
    if (on[j] == 2)
      to[j].a = from[j].b / (from[j].e + 1) / (from[j].d + 1) / (from[j].c + 1) / (from[j].a + 1);
  }
}

// Only the first two stores are neighbours.
static void twoArrays(int n, int m, int steps) {
  REAL *a = ARRAY(REAL, 4 * n * m, 1), *b = ARRAY(REAL, 4 * n * m, 1), *c = ARRAY(REAL, n * m, 1);
  STEPS NEST(0, n, 0, m) {
    const int k = 4 * (i * m + j);
    const REAL v = c AT(0, 0), p = v + a[k + 3], q = v * a[k + 2], r = v - b[k + 1], s = v / 3;
    b[k] = p, b[k + 2] = q, a[k] = r, a[k + 1] = s;
  }
}

static void withSum(int n, int m, int steps) {
  Point *p = STRUCTS(Point);
  REAL sum = 0;
  STEPS NEST(0, n, 0, m) sum += p AT(0, 0).z * p AT(0, 0).x;
  printf("%a\n", sum);
}

int main(void) {
  RUN(crossProduct);
  RUN(relaxInPlace);
  RUN(onlyMoves);
  RUN(conditional);
  RUN(twoArrays);
  RUN(withSum);
}
