// A stencil of high order keeps its columns in registers, if the grid is large enough.
// RUN: %gpu-build %t --sluice-targets=cuda,hsa --sluice-hsa-arch=gfx90a %s
// RUN: env STANDIN_LOG=%t.log %gpu-run cuda %t | FileCheck %s --implicit-check-not=cpu_launches
// CHECK-COUNT-2: "device": "cuda", "launches": {{[12]}}, "fallbacks": 0,
// RUN: FileCheck %s --check-prefix=LOG < %t.log
// LOG: _columns: 273 blocks
// LOG-NEXT: _parallel
// LOG-NEXT: _columns: 256 blocks

#include "Inputs/grids.h"

#define RING(r)                                                                                    \
  (u[c - r] + u[c + r] + u[c - r * row] + u[c + r * row] + u[c - r * plane] + u[c + r * plane])

// No extent is a multiple of a tile's, and rows start in the middle of a cache line.
static void wave(long planes, long rows, long row) {
  long plane = rows * row, cells = planes * plane;
  float *u = floats(cells, 1), *old = floats(cells + 32, 2);
  float *aligned = old + -(intptr_t)old / sizeof *old % 32;
  for (long c = 0; c < cells; c++)
    aligned[c] = u[cells - 1 - c];
#pragma spd offload
  for (long i = 4; i < planes - 4; i++)
    for (long j = 4; j < rows - 4; j++)
      for (long k = 4; k < row - 4; k++) {
        long c = i * plane + j * row + k;
        aligned[c] = u[c] - aligned[c] + 1.6f * RING(1) - 0.2f * RING(2) + 0.01f * RING(4);
      }
  SHOW(aligned, cells);
}

// Columns with gaps, one that is not centred, and accesses under a condition.
static void lopsided(long planes, long rows, long row) {
  long plane = rows * row, cells = planes * plane;
  double *u = doubles(cells, 3), *w = doubles(cells, 4), *out = doubles(cells, 5);
#pragma spd offload
  for (long i = 3; i < planes - 3; i++)
    for (long j = 3; j < rows - 3; j++)
      for (long k = 3; k < row - 3; k++) {
        long c = i * plane + j * row + k;
        double v = RING(1) * RING(3) + u[c + 2 * plane + 1] - u[c + 3 * plane + 1] + i - 2 * j;
        if (u[c] > 0.4)
          out[c] += v * w[c - plane];
      }
  SHOW(out, cells);
}

int main(void) {
  wave(107, 106, 160);
  wave(20, 21, 22);
  lopsided(131, 63, 111);
}
