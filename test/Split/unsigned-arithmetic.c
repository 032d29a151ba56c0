// A distance from null is an address, and a product may wrap around.
// RUN: sluice-cc -O2 --sluice-split-force -fverify-intermediate-code %s -o %t
// RUN: %t | FileCheck %s
// CHECK: distance 10 6
// CHECK: product 104 106

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))

static struct point {
  int x, y, z;
} table[1000];
volatile uintptr_t kept;
volatile uint64_t third_of_seven = 7 * 0xAAAAAAAAAAAAAAABu;

NOINLINE static uintptr_t relative(struct point *p, struct point *base) { return (uintptr_t)p - (uintptr_t)base; }

NOINLINE static void distance(int one) {
  for (int i = 0; i < 999 + one; i++)
    table[i] = (struct point){i, 2 * i, 3 * i};
  kept = relative(&table[4 + one], one > 5 ? table : NULL);
  printf("distance %d %d\n", ((struct point *)kept)->y, table[one].x + table[one].y + table[one].z);
}

NOINLINE static void product(int one) {
  size_t n = 1000 * one;
  int *t = malloc(n * 12);
  for (size_t i = 0; i < n; i++)
    t[3 * i] = i, t[3 * i + 1] = 2 * i + 100, t[3 * i + 2] = 3 * i;
  printf("product %d %d\n", t[3 * third_of_seven], t[3 * one] + t[3 * one + 1] + t[3 * one + 2]);
  free(t);
}

int main(int argc, char **argv) {
  distance(argc);
  product(argc);
}
