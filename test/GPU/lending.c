// Unknown code gets only the arrays that it can reach, and what it leaves alone is not sent again.
// RUN: clang -O1 -c -DUNKNOWN %s -o %t.o
// RUN: %gpu-build %t --sluice-targets=cuda,hsa --sluice-cuda-arch=sm_90 --sluice-hsa-arch=gfx90a %s %t.o
// RUN: %gpu-run cuda %t | FileCheck %s --implicit-check-not=cpu_launches
// RUN: %if hsa-headers %{ %gpu-run hsa %t | FileCheck %s --implicit-check-not=cpu_launches %}

#include "Inputs/grids.h"

enum { N = 50000, STEPS = 10 };

void look(const float *cells);
void poke(float *cells, int at);
float *renew(float *cells);
void adopt(float *cells);
void change_adopted(void);

#ifdef UNKNOWN
static float *adopted;
void look(const float *cells) { SHOW(cells, N); }
void poke(float *cells, int at) { cells[at] += 1; }
float *renew(float *cells) {
  static uint32_t seed;
  free(cells);
  return floats(N, ++seed);
}
void adopt(float *cells) { adopted = cells; }
void change_adopted(void) { adopted[N / 2] += 1; }
#else

static float *filled(float value) {
  float *cells = malloc(N * sizeof *cells);
  for (int i = 0; i < N; i++)
    cells[i] = value + (float)(i % 7);
  return cells;
}

static void add(float *to, const float *from) {
#pragma spd offload
  for (int i = 0; i < N; i++)
    to[i] += 0.5f * from[i];
}

// The hidden array goes each way once, though it shares its nests with the other. That one is sent twice.
static void hidden(void) {
  float *state = filled(1), *shown = filled(2);
  // CHECK: :[[#@LINE+1]]", "device": "{{cuda|hsa}}", {{.*}} "bytes_to_device": 60{{[0-9][0-9][0-9][0-9]}}, "bytes_from_device": 2200000,
#pragma spd region
  for (int t = 0; t < STEPS; t++) {
#pragma spd offload
    for (int i = 0; i < N; i++)
      state[i] += 0.5f * shown[i];
#pragma spd offload
    for (int i = 0; i < N; i++)
      shown[i] -= 0.25f * state[i];
    look(shown);
  }
  printf("%a\n", state[N / 3]);
}

// Both arrays go twice. After that, just the piece round the changed cell does.
void changed(float *a, float *b) {
  // CHECK: :[[#@LINE+1]]", "device": "{{cuda|hsa}}", {{.*}} "bytes_to_device": 1{{[0-3][0-9][0-9][0-9][0-9][0-9]}}, "bytes_from_device": 2000000,
#pragma spd region
  for (int t = 0; t < STEPS; t++) {
    add(a, b);
    // CHECK-SAME: :[[#@LINE+1]]", {{.*}}"bytes_sent": {{[1-9][0-9]+}}
    poke(t % 2 ? a : b, t * 5000);
  }
  look(a);
}

// An address comes back with other contents, or with what the host had before the device wrote there.
void renewed(float *a, float *b) {
#pragma spd region
  for (int t = 0; t < STEPS; t++) {
    add(a, b);
    b = renew(b);
  }
  look(a);
#pragma spd region
  for (int t = 0; t < STEPS; t++) {
    add(a, b);
    look(a);
#pragma spd offload
    for (int i = 0; i < N; i++)
      b[i] = (float)t;
    for (int i = 0; i < N; i++)
      b[i] = 3;
#pragma spd offload
    for (int i = 0; i < N; i++)
      if (a[i] > 9)
        a[i] -= 8;
  }
  look(a);
}

// A hidden block is freed, and its address is given to unknown code.
static void reused(void) {
  float *sum = filled(3);
#pragma spd region
  for (int t = 0; t < STEPS; t++) {
    float *own = malloc(N * sizeof *own);
#pragma spd offload
    for (int i = 0; i < N; i++)
      own[i] = sum[i] * 0.5f;
#pragma spd offload
    for (int i = 0; i < N; i++)
      sum[i] -= own[i];
    free(own);
    float *lent = malloc(N * sizeof *lent);
    adopt(lent);
#pragma spd offload
    for (int i = 0; i < N; i++)
      lent[i] = sum[i] + 1;
    change_adopted();
#pragma spd offload
    for (int i = 0; i < N; i++)
      sum[i] += lent[i];
    free(lent);
  }
  printf("%a\n", sum[N / 2]);
}

int main(void) {
  hidden();
  changed(renew(0), renew(0));
  renewed(renew(0), renew(0));
  reused();
}
#endif
