// Another file reaches an array through the struct that points to it, because
// an exported function hands that struct out.
// RUN: sluice-cc -O2 --sluice-split=off -DOTHER -c %s -o %t.o
// RUN: sluice-cc -O2 -fverify-intermediate-code %s %t.o -o %t
// RUN: %t | FileCheck %s
// CHECK: 10 2472525000 5

#include <stdio.h>

struct point {
  int x, y, z;
};
struct holder {
  struct point *points;
  long count;
};
void get(struct holder **out);
int other(void);

#ifdef OTHER
int other(void) {
  struct holder *h;
  get(&h);
  return h->points[5].y;
}
#else
static struct point table[1000];
static struct holder holder;
__attribute__((noinline)) void get(struct holder **out) { *out = &holder; }

int main(int argc, char **argv) {
  struct holder *h;
  get(&h);
  holder.points = table;
  h->count = 999 + argc;
  for (int i = 0; i < holder.count; i++)
    table[i] = (struct point){i, 2 * i, 3 * i};
  int seen = other();
  long sum = 0;
  for (int r = 0; r < 100; r++)
    for (int i = 0; i < holder.count; i++)
      sum += table[i].x * r;
  printf("%d %ld %d\n", seen, sum, table[argc].y + table[argc].z);
}
#endif
