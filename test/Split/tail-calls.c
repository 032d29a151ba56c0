// Functions that end by calling each other still run in constant stack.
// REQUIRES: x86_64-host
// RUN: sluice-cc -O2 --sluice-split-force -Rpass=sluice-split -Rpass-missed=sluice-split %s -o %t 2>&1 | FileCheck %s --check-prefix=SPLIT
// RUN: %t | FileCheck %s
// RUN: sluice-cc -O1 --sluice-split-force %s -o %t
// RUN: %t | FileCheck %s
// SPLIT-DAG: struct cell not split: its address goes round a cycle of tail calls
// SPLIT-DAG: 'machine' not split: its address goes round a cycle of tail calls
// SPLIT-DAG: struct link not split: its address goes round a cycle of tail calls
// SPLIT-DAG: 'tree' split into
// CHECK: 4000000 8000000 1
// CHECK: 4000000 8000000 12000000 16000000 20000000 24000000 28000000 1000000
// CHECK: 8000000
// CHECK: 21

#include <stdio.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))

static volatile long two = 2, rounds = 8000000;

struct cell {
  int visits;
  char name[56];
  int last;
};

static struct cell *odd(struct cell *, long);

NOINLINE static struct cell *even(struct cell *p, long n) {
  if (!n)
    return p;
  p->visits++;
  return odd(p + 1, n - 1);
}

NOINLINE static struct cell *odd(struct cell *p, long n) {
  if (!n)
    return p;
  p->visits += 2;
  return even(p - 1, n - 1);
}

NOINLINE static void more_results(void) {
  struct cell *p = calloc(two, sizeof *p);
  even(p, rounds)->last = 1;
  printf("%d %d %d\n", p[two - 2].visits, p[two - 1].visits, p[0].last);
  free(p);
}

struct machine {
  long a, b, c, d, e, f, g, log[4];
};

static void rest(struct machine *, long);

NOINLINE static void work(struct machine *m, long n) {
  m->a++, m->b += 2, m->c += 3, m->d += 4, m->e += 5, m->f += 6, m->g += 7;
  m->log[n / 2 & 3]++;
  rest(m, n - 1);
}

NOINLINE static void rest(struct machine *m, long n) {
  if (n > 1)
    work(m, n - 1);
}

NOINLINE static void more_parameters(void) {
  struct machine machine = {0}, *m = &machine;
  work(m, rounds);
  printf("%ld %ld %ld %ld %ld %ld %ld %ld\n", m->a, m->b, m->c, m->d, m->e, m->f, m->g, m->log[two]);
}

struct link {
  struct link *next;
  long weight, spare;
};

static long hop(struct link **, long, long, long, long, long);

NOINLINE static long skip(struct link **at, long n, long a, long b, long c, long d) {
  return n ? hop(at, n - 1, b, c, d, a) : a + b + c + d;
}

NOINLINE static long hop(struct link **at, long n, long a, long b, long c, long d) {
  *at = (*at)->next;
  return skip(at, n, a + (*at)->weight, b, c, d);
}

NOINLINE static void hidden_block(void) {
  long n = two;
  struct link *ring = malloc(n * sizeof *ring), *at = ring;
  for (long i = 0; i < n; i++)
    ring[i] = (struct link){&ring[(i + 1) % n], 1, i};
  printf("%ld\n", skip(&at, rounds, 0, 0, 0, 0));
  free(ring);
}

struct node {
  int value, height;
};

NOINLINE static int total(struct node *tree, int i) {
  return i > 6 ? 0 : total(tree, 2 * i + 1) + tree[i].value * tree[i].height + total(tree, 2 * i + 2);
}

NOINLINE static void other_recursion(void) {
  struct node tree[7];
  for (int i = 0; i < 7; i++)
    tree[i] = (struct node){i, two - 1};
  printf("%d\n", total(tree, 0));
}

int main(void) {
  more_results();
  more_parameters();
  hidden_block();
  other_recursion();
}
