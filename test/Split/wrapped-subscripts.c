// LLVM makes two steps of p[i + c], and c times the element's size may wrap around.
// RUN: %S/Inputs/same-output %t %s -O2 --sluice-split-force | FileCheck %s --check-prefixes=CHECK,IN-BOUNDS
// RUN: %S/Inputs/same-output %t %s -O2 --sluice-split-force -fno-strict-overflow | FileCheck %s

#include <stdio.h>

#define NOINLINE __attribute__((noinline))
struct three {
  int x, y, z;
};
struct four {
  char a, b;
  short c;
  int d, e, f;
};
#define FILLED(type, p) \
  static struct type p[64]; \
  for (int i = 0; i < 64; i++) \
    p[i] = (struct type){i + five, 50 + i, 200 + i}

volatile size_t five = 5, many = 60, tagged = ((size_t)1 << 60) + 5, two_thirds = 0xAAAAAAAAAAAAAAABu + 5;

// The constant step vanishes, as it is 2^64 bytes.
// CHECK-DAG: 'tagged_handle.p' split into
static NOINLINE void tagged_handle(void) {
  FILLED(four, p);
  printf("%d %d\n", p[tagged - ((size_t)1 << 60)].b, p[five].a + p[five].c);
}

// The constant step is -4 bytes, so y looks like x, and fails its guard.
// CHECK-DAG: 'other_member.p' split into 3 parts, in place
static NOINLINE void other_member(void) {
  FILLED(three, p);
  printf("%d %d\n", p[two_thirds + 0x5555555555555555u].y, p[five].x + p[five].z);
}

// A counter that starts at a small number has no time to wrap around.
// CHECK-DAG: 'counted.p' split into
static NOINLINE void counted(void) {
  FILLED(three, p);
  for (size_t i = 1, n = many; i != n; i++)
    p[i].y += p[i - 1].x;
  for (size_t k = 0; k < many; k += 3)
    ((int *)p)[k + 2] += ((int *)p)[k];
  printf("%d %d\n", p[5].y, p[5].x + p[6].z);
}

// A subscript that the source narrows is no safer.
// CHECK-DAG: 'narrowed.p' split into 3 parts, in place
static NOINLINE void narrowed(void) {
  FILLED(three, p);
  size_t k = two_thirds + 0x5555555555555555u;
  __builtin_assume(k < 64);
  printf("%d %d\n", p[(int)k].y, p[five & 7].x + p[5].z);
}

// IN-BOUNDS-DAG: 'by_rows.p' split into
static NOINLINE void by_rows(void) {
  FILLED(three, p);
  int rows = five, columns = five;
  for (int i = 0; i < rows; i++) {
    struct three *row = &p[i * columns];
    for (int j = 1; j < columns; j++)
      row[j].y += row[j - 1].x;
  }
  printf("%d %d\n", p[6].y, p[five].x + p[five].z);
}

// Nothing bounds these, so each access is guarded.
// CHECK-DAG: 'summed.p' split into 3 parts, in place
static NOINLINE void summed(void) {
  FILLED(three, p);
  size_t i = tagged, j = 9 - tagged, n = many;
  p[i + j].z = p[n - 1].y;
  ((int *)p)[3 * n + 1] = 77;
  // This is 64 bytes, and so the y of p[5].
  *(int *)((char *)p + (two_thirds * 16 - 80) * sizeof *p) = 88;
  printf("%d %d %d %d\n", p[9].z, p[60].y, p[5].y, p[5].x);
}

int main(void) {
  summed();
  narrowed();
  by_rows();
  tagged_handle();
  other_member();
  counted();
}
