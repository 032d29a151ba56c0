// A host loop stops announcing its accesses once nothing is pending, even in the
// middle of its first outer iteration.
//
// RUN: clang -w -O2 %s -o %t.plain && %t.plain > %t.expected
// RUN: sluice-cc -O2 -fverify-intermediate-code -DCOUNTED -Wl,--wrap=sluice_touch %s -o %t
// RUN: %offloaded %t.expected %t

#include <stdint.h>
#include <stdio.h>

enum { FIELDS = 3, SIDE = 300, STEPS = 4, RUN = 100 };
static float u[FIELDS][SIDE][SIDE], v[FIELDS][SIDE][SIDE];
static volatile long touches;

#ifdef COUNTED
void real_touch(const void *, uint64_t, int32_t) __asm__("__real_sluice_touch");
void counted_touch(const void *, uint64_t, int32_t) __asm__("__wrap_sluice_touch");
void counted_touch(const void *address, uint64_t size, int32_t writes) {
  touches++;
  real_touch(address, size, writes);
}
#endif

__attribute__((noinline)) void solve(int fields, int n) {
  float smoothed = 0;
#pragma spd region
  for (int t = 0; t < STEPS; t++) {
#pragma spd offload
    for (int f = 0; f < fields; f++)
      for (int i = 1; i < n - 1; i++)
        for (int j = 0; j < n; j++)
          v[f][i][j] = 0.25f * (u[f][i - 1][j] + u[f][i + 1][j]) + (float)(i + j);
    for (int f = 0; f < fields; f++)
      for (int i = 1; i < n - 1; i++)
        for (int j = 0; j + RUN <= n; j += RUN)
    // So many accesses are announced without a test in line.
#pragma unroll
          for (int k = 0; k < RUN; k++)
            smoothed = 0.5f * smoothed + v[f][i][j + k];
    u[0][t][t] = smoothed;
  }
  printf("%a\n", smoothed);
}

int main(int argc, char **argv) {
  (void)argv;
  solve(FIELDS * argc, SIDE * argc);
#ifdef COUNTED
  return !touches || touches > STEPS * SIDE * SIDE / 10;
#endif
}
