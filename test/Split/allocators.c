// Arrays from realloc and posix_memalign are split, and long columns get gaps.
// RUN: %S/Inputs/same-output %t %s -O2 --sluice-split-force | FileCheck %s
// RUN: sluice-cc -O2 --sluice-split-force -S -emit-llvm %s -o - | FileCheck %s --check-prefix=IR
#include <stdio.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))
#define RECORD(name)                                                           \
  struct name {                                                                \
    float x;                                                                   \
    char tag;                                                                  \
    long id;                                                                   \
  }
#define SET(r, i) ((r).x = (float)(i), (r).tag = (char)((i) % 100), (r).id = 3L * (i))
#define SUM(r) ((long)(r).x + (r).tag + (r).id)
static volatile int unknown = 1024;

// CHECK-DAG: heap array of struct stack split
RECORD(stack);
static struct stack *stacks[2];
static NOINLINE int resize(int which, long count) {
  struct stack *moved = realloc(stacks[which], count * sizeof *moved);
  if (moved)
    stacks[which] = moved;
  return moved != 0;
}
static NOINLINE long push_and_pop(void) {
  long sum = 0;
  for (int i = 0; i < 3 * unknown; i++) {
    sum += resize(i & 1, i / 2 + 1);
    SET(stacks[i & 1][i / 2], i);
  }
  sum += resize(0, (long)unknown << 45);
  for (int i = 3 * unknown - 1; i > 1; i--) {
    sum = sum % 9973 * 3 + SUM(stacks[i & 1][i / 2]);
    resize(i & 1, i / 2);
  }
  return sum;
}

// The block that is given to realloc may be anyone's.
// CHECK-DAG: heap array of struct adopted not split: {{.*}}[MixedPointers]
RECORD(adopted);
void *volatile foreign;
static NOINLINE long adopt(void) {
  struct adopted *a = realloc(foreign, unknown * sizeof *a);
  for (int i = 0; i < unknown; i++)
    SET(a[i], i);
  return SUM(a[unknown / 2]);
}

// The old pointer stays in use if the block has not moved.
// CHECK-DAG: heap array of struct unmoved not split: {{.*}}before a realloc
RECORD(unmoved);
static NOINLINE long keep(void) {
  struct unmoved *a = malloc(unknown * sizeof *a);
  for (int i = 0; i < unknown; i++)
    SET(a[i], i);
  struct unmoved *moved = realloc(a, unknown / 4 * sizeof *a);
  if (moved != a)
    a = moved, fflush(stdout);
  return SUM(a[unknown / 8]);
}

// The same, where another function compares the two.
// CHECK-DAG: heap array of struct stayed not split: {{.*}}before a realloc
RECORD(stayed);
static NOINLINE int has_moved(const void *from, const void *to) { return from != to; }
static NOINLINE long keep_by_callee(void) {
  struct stayed *a = malloc(unknown * sizeof *a);
  for (int i = 0; i < unknown; i++)
    SET(a[i], i);
  struct stayed *moved = realloc(a, unknown / 4 * sizeof *a);
  if (has_moved(a, moved))
    a = moved;
  SET(moved[unknown / 8], 7);
  return SUM(a[unknown / 8]);
}

// The same, where both come from one call in a loop.
// CHECK-DAG: heap array of struct looped not split: {{.*}}before a realloc
RECORD(looped);
static NOINLINE long keep_in_loop(void) {
  struct looped *a = 0, *seen = 0;
  long sum = 0;
  for (int count = unknown; count > 16; count /= 4) {
    a = realloc(a, count * sizeof *a);
    if (a != seen)
      seen = a, fflush(stdout);
    SET(a[count / 2], count);
    sum += SUM(seen[count / 2]);
  }
  return sum;
}

// A prefetch goes to each column that is used.
// CHECK-DAG: heap array of struct aligned split
// IR-LABEL: define {{.*}} @align(
// IR: call i32 @posix_memalign(
// IR-COUNT-3: call void @llvm.prefetch
RECORD(aligned);
NOINLINE long align(int boundary) {
  struct aligned *a = 0;
  int status = posix_memalign((void **)&a, boundary, unknown * sizeof *a);
  if (status)
    return status + !a;
  long sum = 0;
  for (int i = 0; i < unknown; i++)
    SET(a[i], i);
  for (int i = 0; i < unknown; i++) {
    __builtin_prefetch(a + i + 1);
    sum += SUM(a[i]);
  }
  free(a);
  return sum;
}

// Each column of 4,096 bytes is followed by three cache lines.
// IR-LABEL: define {{.*}} @round_length(
// IR: @calloc(i64 noundef 1, i64 noundef 8576)
NOINLINE float round_length(void) {
  struct pair {
    float re, im;
  } *a = calloc(1024, sizeof *a);
  for (int i = 0; i < unknown; i++)
    a[i].re = (float)i, a[i].im = 2;
  return a[unknown / 2].re * a[unknown / 3].im;
}

int main(void) {
  printf("%ld %ld %ld %ld %ld %ld %ld %g\n", push_and_pop(), adopt(), keep(), keep_by_callee(), keep_in_loop(),
         align(64), align(3), round_length());
}
