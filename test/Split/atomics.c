// An atomic access to a member of an element moves with it, if it stays aligned.
// RUN: %S/Inputs/same-output %t %s -O2 -fopenmp --sluice-split-force | FileCheck %s
// RUN: sluice-cc -O2 -fopenmp --sluice-split-force -S -emit-llvm %s -o - | FileCheck %s --check-prefix=IR
// IR-NOT: {{(atomicrmw|cmpxchg|load atomic|store atomic).*(i32.*align [12]|(i64|double).*align [124])(,|$)}}
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))
static volatile int length = 701;

// CHECK-DAG: struct body split into 5 parts, in place
struct body {
  char kind;
  double force;
  _Atomic int parent;
  _Atomic long never_read;
  int bins[3];
};
static NOINLINE void bodies(int n) {
  struct body *b = calloc(n, sizeof *b);
#pragma omp parallel for num_threads(2)
  for (int i = 0; i < 8 * n; i++) {
#pragma omp atomic
    b[i % n].force += i;
    int none = 0;
    atomic_compare_exchange_strong(&b[i % n].parent, &none, i % n + 1);
    b[i % n].never_read = i;
    __atomic_fetch_add(&b[i % n].bins[i & 1], 1, __ATOMIC_RELAXED);
  }
  for (int i = 0; i < n; i++)
    printf("%d %g %d %d\n", b[i].kind, b[i].force, b[i].parent, b[i].bins[i & 1]);
}

// A local does not go to registers.
// CHECK-DAG: 'few' split into 2 parts, in place
static NOINLINE void local(int n) {
  struct {
    short tag;
    int count;
  } few[4] = {{1, 2}, {3, 4}};
  __atomic_fetch_add(&few[n & 3].count, n, __ATOMIC_SEQ_CST);
  printf("%d %d\n", few[n / 2 & 3].tag, few[length & 3].count);
}

// The word spans two members, which stay together. Their column is aligned only for them.
// CHECK-DAG: 'pairs' not split: {{.*}}[VolatileOrAtomicMember]
static struct {
  float x;
  _Alignas(8) int low;
  int high;
} pairs[3];
typedef long __attribute__((may_alias)) both;
static NOINLINE void word(int n) {
  pairs[n % 3].x = n;
  __atomic_fetch_add((both *)&pairs[length % 3u].low, 0x100000001, __ATOMIC_RELAXED);
  printf("%d %d %g\n", pairs[length % 3].low, pairs[length % 3].high, pairs[length % 3].x);
}

// No guard may take an atomic access apart.
// CHECK-DAG: struct open not split: {{.*}}[VolatileOrAtomicMember]
struct open {
  int bins[2], id;
};
static NOINLINE void unproved(int n) {
  struct open *p = calloc(n, sizeof *p);
  __atomic_store_n(&p[n / 2].bins[length - 700], 5, __ATOMIC_RELEASE);
  printf("%d %d\n", p[length / 2].bins[1], p[length / 2].id);
}

int main(void) { bodies(length), local(length), word(length), unproved(length); }
