// Refusals come hottest first, with the owner, the call at fault and the gain.
// RUN: sluice-cc -O2 -g -c %s -o %t.o -Rpass-missed=sluice-split -fno-caret-diagnostics 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=timeval --implicit-check-not="'now'"
#include <stdlib.h>
#include <sys/time.h>

#define RECORD(name)                                                           \
  struct name {                                                                \
    float x, v;                                                                \
    double rest[7];                                                            \
  }
#define SWEEP(p, steps)                                                        \
  for (int s = 0; s < (steps); s++, tick())                                    \
    for (int i = 0; i < n; i++)                                                \
  (p)[i].x += (p)[i].v
void tick(void), inspect(void *);

RECORD(cold);
RECORD(hot);
RECORD(given);
struct world {
  struct hot *bodies;
};

void run(int n, struct given *outside) {
  struct timeval now;
  gettimeofday(&now, 0);
  struct cold *few = calloc(n, sizeof *few);
  SWEEP(few, 2);
  inspect(few);
  struct world earth = {calloc(n, sizeof(struct hot))};
  SWEEP(earth.bodies, 9000);
  // CHECK: remarks.c:[[@LINE+2]]:{{.*}} heap array of struct hot{{,?}} not split: {{.*}}'earth'{{.*}}'inspect'
  // CHECK-SAME: Its hottest loop uses 8 of each 64 bytes, and could run up to 8.0 times as fast
  inspect(&earth);
  // CHECK: remarks.c:[[@LINE+1]]:{{.*}} an array of struct given not split: {{.*}}[AddressEscapes]
  SWEEP(outside, 100);
  // CHECK: 'few', a heap array of struct cold, not split: {{.*}}'inspect'
}

// The copies of an inlined function share a remark.
// CHECK: 'both' not split
// CHECK-NOT: 'both'
static inline __attribute__((always_inline)) void show(int k) {
  struct {
    int key, value;
  } both[2] = {{k}};
  inspect(both);
}
void one(void) { show(1); }
void other(void) { show(2); }
