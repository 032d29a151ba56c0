// The distance of two null pointers says nothing of the members that they might have pointed at.
// RUN: %S/Inputs/same-output %t %s -O2 --sluice-split-force | FileCheck %s
// RUN: %t | FileCheck %s --check-prefix=VALUES
// VALUES: 102 200 102 100

#include <stdint.h>
#include <stdio.h>

#define NOINLINE static __attribute__((noinline))

// CHECK-DAG: 'whole' not split: {{.*}}[OffsetCrossesMembers]
// CHECK-DAG: 'parted' split
static struct triple {
  int a, b, c;
} ends[9], whole[9], parted[9];
volatile int zero, one = 1;

// Whole elements, unless the pointers are null.
NOINLINE int pastLast(int *first, int *last) {
  uintptr_t end = zero ? (uintptr_t)first + 12 : (uintptr_t)last + 4;
  return *(int *)((char *)whole + (end - (uintptr_t)first));
}

// Whole elements in any case.
NOINLINE int pastElement(int *first, int *last) {
  uintptr_t end = zero ? (uintptr_t)first + 24 : (uintptr_t)last + 12;
  return *(int *)((char *)parted + (end - 12 - (uintptr_t)first));
}

int main(void) {
  for (int i = 0; i < 8 + one; i++)
    whole[i] = parted[i] = (struct triple){100 + i, 200 + i, 300 + i};
  printf("%d %d", pastLast(&ends[one].a, &ends[one + 1].c), pastLast(0, 0));
  printf(" %d %d\n", pastElement(&ends[one].a, &ends[one + 2].a), pastElement(0, 0));
  return whole[one].c - parted[one].c;
}
