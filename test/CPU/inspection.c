// The inspector runs in vectors, and finds the exact range: whichever lane has
// an extreme, and whatever the lanes that do not gather point at.
//
// REQUIRES: x86_64-host
// RUN: clang -O2 %s -o %t.plain && %t.plain > %t.expected
// RUN: sluice-cc -O2 -march=native -Werror=pass-failed %s -o %t
// RUN: rm -f %t.json && env SLUICE_DEVICE=cpu SLUICE_REPORT=%t.json %t | diff - %t.expected
// RUN: FileCheck %s < %t.json
//
// RUN: sluice-cc -O0 -mavx2 -S -emit-llvm %s -o - \
// RUN:   | FileCheck %s --check-prefix=IR

#include <stdio.h>

enum { LONGEST = 37, ROWS = 2, CELLS = ROWS * LONGEST };

// IR: define internal void @sluice.inspect.
// IR: call i64 @llvm.vector.reduce.smin.v8i64
void spread(int n, float *out, const float *table, const int *at, const float *flag) {
  // Of the four launches for each of 37 * 38 cells, two reach the output.
  // CHECK: "launches": 2812, "fallbacks": 2812
#pragma spd offload
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < n; j++)
      out[i * n + j] = flag[i * n + j] > 0 ? table[at[i * n + j]] + 1 : 2;
}

int main(void) {
  static float block[3 * CELLS], flag[CELLS];
  static int at[CELLS];
  float *table = block + CELLS;
  for (int n = 1; n <= LONGEST; n++) {
    const int cells = ROWS * n;
    double sum = 0;
    for (int odd = 0; odd < cells; odd++)
      for (int kind = 0; kind < 4; kind++) {
        const int is_below = kind % 2, reaches = kind / 2;
        float *out = is_below ? table - cells : table + CELLS;
        for (int c = 0; c < 3 * CELLS; c++)
          block[c] = (float)c;
        for (int c = 0; c < cells; c++) {
          flag[c] = c == odd || c % 3 ? 1 : 0;
          at[c] = flag[c] > 0 ? 1 + c / 2 : c % 2 ? 1 << 30 : -(1 << 30);
        }
        at[odd] = is_below ? -reaches : CELLS - 1 + reaches;
        spread(n, out, table, at, flag);
        for (int c = 0; c < cells; c++)
          sum += out[c] * (float)(c + 1);
      }
    printf("%a\n", sum);
  }
}
