// What crosses the bus, and what reaches the program's memory.
// RUN: %gpu-build %t --sluice-targets=cuda -pthread %s
// RUN: %gpu-run cuda %t | FileCheck %s --implicit-check-not=cpu_launches

#include "Inputs/grids.h"
#include <pthread.h>
#include <sys/mman.h>

enum { N = 10000, PAGE = 4096 };

// An input goes there once and does not come back; an output only comes back.
static void once(void) {
  float *in = floats(N, 1), *out = floats(N, 2);
  // CHECK: :[[#@LINE+1]]", "device": "cuda", {{.*}} "bytes_to_device": 40000, "bytes_from_device": 40000
#pragma spd region
  for (int t = 0; t < 20; t++)
#pragma spd offload
    for (int i = 0; i < N; i++)
      out[i] = in[i] * (float)t;
  SHOW(out, N);
}

// In each step the host reads 4 bytes and changes 4 others, which it has to fetch.
static void touches(void) {
  float *a = floats(N, 3);
  // CHECK: :[[#@LINE+1]]", "device": "cuda", {{.*}} "bytes_to_device": 400{{[0-9][0-9]}}, "bytes_from_device": 40{{[01][0-9][0-9]}},
#pragma spd region
  for (int t = 0; t < 10; t++) {
#pragma spd offload
    for (int i = 0; i < N; i++)
      a[i] *= 1.01f;
    if (a[17] > 1)
      for (int k = 0; k < t % 2; k++)
        a[500 + k] = 2;
  }
  SHOW(a, N);
}

// Gaps between rows may be read-only, or not there at all.
static void gaps(int protection) {
  enum { ROWS = 5, WIDTH = PAGE / sizeof(float) };
  float *a = mmap(0, 2 * ROWS * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (int i = 0; i < ROWS; i++)
    mprotect(a + (2 * i + 1) * WIDTH, PAGE, protection);
  // CHECK: :[[#@LINE+1]]", "device": "cuda", "launches": 6, "fallbacks": 0,
#pragma spd region
  for (int t = 0; t < 3; t++)
#pragma spd offload
    for (int i = 0; i < ROWS; i++)
      for (int j = 0; j < WIDTH; j++)
        a[2 * i * WIDTH + j] += (float)(i + j);
  for (int i = 0; i < ROWS; i++)
    SHOW(a + 2 * i * WIDTH, WIDTH);
}

// Where its condition is false, an access's page is read-only, or missing.
static void conditional(void) {
  enum { WIDTH = PAGE / sizeof(float) };
  float *a = mmap(0, 3 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  float *wanted = floats(3 * WIDTH, 4);
  for (int i = WIDTH; i < 3 * WIDTH; i++)
    wanted[i] = 0;
  mprotect(a + WIDTH, PAGE, PROT_READ);
  mprotect(a + 2 * WIDTH, PAGE, PROT_NONE);
  // CHECK: :[[#@LINE+1]]", "device": "cuda", "launches": 3, "fallbacks": 0,
#pragma spd region
  for (int t = 0; t < 3; t++)
#pragma spd offload
    for (int i = 0; i < 3 * WIDTH; i++)
      if (wanted[i] > 1.5f)
        a[i] += wanted[i];
  SHOW(a, WIDTH);
}

// A long column goes with the rows between its cells, which need not be there.
static void column(void) {
  enum { ROWS = 300, WIDTH = 3 * PAGE / sizeof(float) };
  float *a = mmap(0, 3 * ROWS * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (int i = 0; i < ROWS; i++)
    a[i * WIDTH + 1] = i;
  mprotect(a + WIDTH / 3, PAGE, PROT_NONE);
  mprotect(a + 2 * WIDTH / 3, PAGE, PROT_READ);
  // CHECK: :[[#@LINE+1]]", "device": "cuda", {{.*}} "bytes_to_device": 3674120, "bytes_from_device": 1200
#pragma spd offload
  for (int i = 0; i < ROWS; i++)
    a[i * WIDTH] = a[i * WIDTH + 1] + 1;
  for (int i = 0; i < ROWS; i += 13)
    SHOW(a + i * WIDTH, 4);
}

// Threads run one region at once, each on its own member of the same structs.
struct cell {
  float of[3];
};
static struct cell cells[N];
static pthread_barrier_t together;

static void *work(void *argument) {
  const int me = (int)(intptr_t)argument;
  for (int round = 0; round < 4; round++) {
    pthread_barrier_wait(&together);
    // CHECK: :[[#@LINE+1]]", "device": "cuda", "launches": 60, "fallbacks": 0,
#pragma spd region
    for (int t = 0; t < 5; t++)
#pragma spd offload
      for (int i = 0; i < N; i++)
        cells[i].of[me] += (float)(i + me);
  }
  return 0;
}

int main(void) {
  once();
  touches();
  gaps(PROT_READ);
  gaps(PROT_NONE);
  conditional();
  column();
  pthread_t threads[3];
  pthread_barrier_init(&together, 0, 3);
  for (intptr_t i = 0; i < 3; i++)
    pthread_create(&threads[i], 0, work, (void *)i);
  for (int i = 0; i < 3; i++)
    pthread_join(threads[i], 0);
  SHOW(cells, N);
}
