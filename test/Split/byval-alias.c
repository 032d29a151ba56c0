// A clone that copies a by-value argument itself must allow for a restrict
// parameter that points to the original, even if the array is then kept.
// RUN: sluice-cc -O2 --sluice-split-force -fverify-intermediate-code -Rpass=sluice-split %s -o %t 2>&1 | FileCheck %s --check-prefix=SPLIT
// RUN: %t | FileCheck %s
// SPLIT: split into 4 parts
// CHECK: 5 10

#include <stdio.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))

struct record {
  long a, b, c, d;
} saved;
static struct record *picked;

NOINLINE void reset(struct record *restrict out, struct record old) {
  out->a = -1;
  saved = old;
}
NOINLINE static long peek(void) { return picked->b; }

long run(int n, int k) {
  struct record *all = malloc(n * sizeof *all);
  for (int i = 0; i < n; i++)
    all[i] = (struct record){i, 2 * i, 3 * i, 4 * i};
  picked = &all[k];
  reset(&all[k], all[k]);
  long b = peek();
  free(all);
  return b;
}

int main(int argc, char **argv) {
  long b = run(1000 * argc, 4 + argc);
  printf("%ld %ld\n", saved.a, b);
}
