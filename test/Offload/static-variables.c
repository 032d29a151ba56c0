// A launch does not take from the program's own loops what the optimiser knows of
// static variables: that no pointer leads to them, and that their blocks differ.
//
// RUN: clang -w -O2 %s -o %t.plain && %t.plain > %t.expected
// RUN: sluice-cc -O2 -Werror=pass-failed %s -o %t && %offloaded %t.expected %t
// RUN: sluice-cc -O2 -Werror=pass-failed -flto %s -o %t && %offloaded %t.expected %t
// RUN: sluice-cc -O0 -Werror=pass-failed %s -o %t && %offloaded %t.expected %t
// RUN: sluice-cc -O2 -S -emit-llvm %s -o - | FileCheck %s

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIDE = 400, CELLS = SIDE * SIDE, STEPS = 6 };

// CHECK-DAG: @gain = internal unnamed_addr global
// CHECK-DAG: @side = internal unnamed_addr global
static float gain, probe, copied, chosen;
static int side;
static float *u, *v;
/// These two share a block.
static float *whole, *alias;

// Each keeps a value in a register across a store to something else.
// CHECK-LABEL: define {{.*}} @keepsGain(
// CHECK-NOT: fmul
// CHECK: ret float 2.0
__attribute__((noinline)) float keepsGain(float *any) {
  gain = 1;
  *any = 3;
  return gain * 2;
}

// CHECK-LABEL: define {{.*}} @keepsCell(
// CHECK: ret float 2.0
__attribute__((noinline)) float keepsCell(int i, int j) {
  u[i] = 1;
  v[j] = 3;
  return u[i] * 2;
}

__attribute__((noinline)) float seesAlias(int i, int j) {
  whole[i] = 1;
  alias[j] = 3;
  return whole[i] * 2;
}

__attribute__((noinline)) static void adapt(void) { gain = gain * 0.5f + (probe + copied + chosen) / 64; }

int main(int argc, char **argv) {
  (void)argv;
  side = SIDE * argc;
  u = calloc(CELLS, sizeof *u);
  v = calloc(CELLS, sizeof *v);
  whole = calloc(CELLS, sizeof *whole);
  alias = whole;
  float other = 0;
  printf("%a %a %a\n", keepsGain(&other), keepsCell(SIDE + 1, SIDE + 1), seesAlias(argc, 1));
#pragma spd region
  for (int t = 0; t < STEPS; t++) {
#pragma spd offload
    for (int i = 1; i < side - 1; i++)
      for (int j = 1; j < side - 1; j++) {
        v[i * side + j] = gain * (u[i * side + j - 1] + u[(i - 1) * side + j]) + 1;
        whole[i * side + j] += v[i * side + j];
      }
#pragma spd offload
    for (int i = 1; i < side - 1; i++)
      for (int j = 1; j < side - 1; j++)
        u[i * side + j] = v[i * side + j] - gain;
    u[2 * side + 2] += gain;
    probe = v[3 * side + 3];
    memcpy(&copied, &whole[4 * side + 4], sizeof copied);
    *(t % 2 ? &chosen : &whole[t]) = u[5 * side + 5];
    adapt();
  }
  printf("%a %a %a\n", gain, u[CELLS / 2 + 7], whole[2]);
  free(u), free(v), free(whole);
}
