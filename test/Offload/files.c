// Nests in another file join the running region, and work alone outside one. A
// full link lets them cascade. Leaving by exit leaves the data right.
// RUN: clang -w -O2 %s -DMAIN -DSTEP -o %t.plain && %t.plain > %t.expected

// Without the driver.
// RUN: clang -O2 -fpass-plugin=%plugin -mllvm -sluice-unroll=4 -c %s -DSTEP -o %t.step.o
// RUN: clang -O2 -fpass-plugin=%plugin -mllvm -sluice-unroll=4 -c %s -DMAIN -o %t.main.o
// RUN: clang %t.main.o %t.step.o %runtime -o %t
// RUN: %offloaded %t.expected %t | FileCheck %s -DDEPTH=1

// RUN: sluice-cc -O2 -flto --sluice-unroll=4 -c %s -DSTEP -o %t.step.o
// RUN: sluice-cc -O2 -flto --sluice-unroll=4 -c %s -DMAIN -o %t.main.o
// RUN: sluice-cc -O2 -flto %t.main.o %t.step.o -o %t
// RUN: %offloaded %t.expected %t | FileCheck %s -DDEPTH=4

// A link without the plugin is slower, and still right.
// RUN: clang -O2 -flto -fuse-ld=lld %t.main.o %t.step.o %runtime -o %t
// RUN: %offloaded %t.expected %t | FileCheck %s -DDEPTH=1

// RUN: sluice-cc -O2 -flto=thin --sluice-unroll=4 %s -DMAIN -DSTEP -o %t
// RUN: %offloaded %t.expected %t | FileCheck %s -DDEPTH=4

#include <stdio.h>
#include <stdlib.h>

enum { N = 40 };
void step(float to[N][N], float from[N][N]);

#ifdef STEP
void step(float to[N][N], float from[N][N]) {
  // CHECK-DAG: files.c:[[#@LINE+1]]", {{.*}} "launches": 1,
#pragma spd offload
  for (int i = 1; i < N - 1; i++)
    for (int j = 1; j < N - 1; j++)
      to[i][j] = 0.5f * (from[i - 1][j] + from[i][j + 1]) + 1;
}
#endif

#ifdef MAIN
static float a[N][N], b[N][N];
static void print(void) { printf("%a %a\n", a[20][20], b[1][1]); }

int main(int argc, char **argv) {
  atexit(print);
  step(a, b);
  // CHECK-DAG: files.c:[[#@LINE+1]]", {{.*}} "launches": 20, {{.*}} "unroll": [[DEPTH]],
#pragma spd region
  for (int t = 0; t < 100 * argc; t++) {
    step(b, a);
    step(a, b);
    if (t == 9 * argc)
      exit(0);
  }
}
#endif
