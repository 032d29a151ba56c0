// A reduction stays parallel if the nest goes on to use its result, or if a NaN could replace it.
// RUN: clang -O2 %s -lm -o %t.plain && %t.plain > %t.expected
// RUN: sluice-cc -O2 -Werror -Rpass=sluice-offload %s -lm -o %t 2>&1 | FileCheck %s
// RUN: %offloaded %t.expected %t

#include <math.h>
#include <stdio.h>

enum { N = 300 };
static float a[N], b[N];

static void sweep(int n) {
  float most = 0, twice = 0;
  // CHECK: 'most' is reduced in parallel
#pragma spd offload
  for (int i = 0; i < n; i++) {
    b[i] = 2 * a[i];
    most = most > fabsf(b[i]) ? most : fabsf(b[i]);
  }
  // To run it again would double the cells twice.
  // CHECK: 'twice' is carried in source order
#pragma spd offload
  for (int i = 0; i < n; i++) {
    b[i] = 2 * b[i];
    twice = twice > fabsf(b[i]) ? twice : fabsf(b[i]);
  }
  printf("%g %g %g\n", most, twice, b[7]);
}

static void mean(int n) {
  int count = 0;
  double share = 0;
  // CHECK: 'count' is reduced in parallel
#pragma spd offload
  do {
    for (int i = 0; i < n; i++)
      count += a[i] > 100;
    share = (double)count / n;
  } while (0);
  printf("%a\n", share);
}

int main(void) {
  for (int i = 0; i < N; i++)
    a[i] = N - i;
  sweep(N);
  a[N / 2] = NAN;
  sweep(N);
  mean(N);
}
