// A large nest that cannot wait begins with a slice on the CPU. If that is slow, the GPU gets the rest.
// RUN: %gpu-build %t --sluice-targets=cpu,cuda %s
// RUN: %t.plain > %t.expected
// DEFINE: %{run} = env STANDIN_CODE=%t.code SLUICE_REPORT=%t.report OMP_NUM_THREADS=1 %t > %t.out && diff %t.expected %t.out
// RUN: rm -f %t.report && %{run} && FileCheck %s < %t.report
// RUN: env STANDIN_ARCH=none %{run}

// Threads that had not been started get a slice too.
// RUN: env STANDIN_CODE=%t.code OMP_NUM_THREADS=2 %t | diff %t.expected -

#include "Inputs/grids.h"
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ROWS = 256, COLUMNS = 1024, PAGE = 4096 };
static float (*u)[COLUMNS];

static void admit(int number) {
  usleep(100000);
  mprotect(u, PAGE, PROT_READ | PROT_WRITE);
}

static void make_first_row_slow(void) { mprotect(u, PAGE, PROT_NONE); }

static inline float smooth(float x) {
#define TWICE(x) 0.5f + 0.25f * (0.5f + 0.25f * (x) * y) * y
  const float y = x * 0.125f;
  return TWICE(TWICE(TWICE(TWICE(TWICE(TWICE(TWICE(TWICE(TWICE(TWICE(x))))))))));
}

int main(void) {
  u = mmap(0, ROWS * sizeof *u, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  float (*const grid)[COLUMNS] = u;
  uint32_t seed = 1;
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < COLUMNS; j++)
      grid[i][j] = next(&seed);
  signal(SIGSEGV, admit);

  // The slice has 8 rows.
  make_first_row_slow();
  // CHECK: :[[#@LINE+1]]", "device": "cuda", "launches": 1, {{.*}} "bytes_to_device": 1015808,
#pragma spd offload
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < COLUMNS; j++)
      grid[i][j] = smooth(grid[i][j]);

  make_first_row_slow();
  // CHECK: :[[#@LINE+1]]", "device": "cuda", "launches": 1,
#pragma spd offload
  for (int i = 1; i < ROWS; i++)
    for (int j = 0; j < COLUMNS; j++)
      grid[i][j] += smooth(grid[i - 1][j]);

  // A region stays there, and a sum goes on from the slice's.
  make_first_row_slow();
  float sum = 0.1f;
  // CHECK: :[[#@LINE+1]]", "device": "cuda", "launches": 2, {{.*}} "bytes_to_device": 1048576,
#pragma spd region
  for (int t = 0; t < 2; t++)
#pragma spd offload
    for (int i = 0; i < ROWS; i++)
      for (int j = 0; j < COLUMNS; j++)
        sum += smooth(grid[i][j]);
  printf("%a\n", sum);
  SHOW(grid, ROWS);
}
