// Seeded schedules of nests, statements and unknown calls, over hidden and exposed arrays. They mix
// graphs, merged launches and lending. The arguments are how many, the least side of a grid, and
// the steps. A side of 1500 adds overlapped transfers, and suits a real GPU.
// RUN: %gpu-build %t --sluice-targets=cuda %s
// RUN: %gpu-run cuda %t 12 8 18 | FileCheck %s
// CHECK-DAG: "graph_kernels"
// CHECK-DAG: "merged_launches"

#include "Inputs/grids.h"
#include <math.h>
#include <string.h>

enum { NUM_KINDS = 7, CALL = 4 * NUM_KINDS, MAX_ACTIONS = 40 };

struct action {
  int kind, every, i0, i1, j0, j1, variant;
};

static uint64_t state;
static int pick(int count) {
  state = state * 6364136223846793005U + 1442695040888963407U;
  return (int)((state >> 33) % count);
}

static float *exposed[2];
static long cells;

static void visit(int variant, long at) {
  float *array = exposed[variant & 1];
  if (variant & 2)
    array[at % cells] += 1;
  else
    SHOW(array, cells);
  for (long i = at % cells; variant == 7 && i < cells; i += 3)
    array[i] = 2;
}
void (*unknown)(int, long) = visit;

static inline float *make(void) {
  float *array = malloc(cells * sizeof *array);
  for (long i = 0; i < cells; i++)
    array[i] = 1 + (float)(i * 7 % 13) * 0.07f;
  return array;
}

static struct action pick_action(int n, int calls) {
  struct action a = {pick(CALL), 1, 1, n - 1, 1, n - 1, 0};
  a.variant = pick(8);
  if (calls && !pick(8))
    a.kind = CALL;
  if (!pick(5))
    a.every += pick(5);
  if (pick(3)) {
    a.i0 += pick(n - 3), a.j0 += pick(n - 3);
    a.i1 -= pick(n - 2 - a.i0), a.j1 -= pick(n - 2 - a.j0);
  }
  return a;
}

#define NEST(from, to) _Pragma("spd offload") for (int i = from; i < (to); i++)
#define BOX NEST(i0, i1) for (int j = j0; j < j1; j++)
#define AT (i * n + j)
#define KINDS(first, a, b)                                                                         \
  case first:                                                                                      \
    BOX a[AT] = 0.5f * (b[AT - 1] + b[AT + n]) + s;                                                \
    break;                                                                                         \
  case first + 1:                                                                                  \
    BOX a[AT] = 0.5f * (a[AT] + b[AT]);                                                            \
    break;                                                                                         \
  case first + 2:                                                                                  \
    BOX if (b[AT] > 1.4f) a[AT] = sqrtf(b[AT] - 1) + 1;                                            \
    break;                                                                                         \
  case first + 3:                                                                                  \
    NEST(i0, i1) a[i * n + j0] = a[i * n + j0 + 1];                                                \
    break;                                                                                         \
  case first + 4:                                                                                  \
    a[i0 * n + j0] += b[(i0 + t % 2) * n + j1];                                                    \
    break;                                                                                         \
  case first + 5:                                                                                  \
    NEST(i0 * n, i1 * n) a[i] = s;                                                                 \
    break;                                                                                         \
  case first + 6:                                                                                  \
    if (now.variant < 2) {                                                                         \
      float sum = 0;                                                                               \
      BOX sum += a[AT];                                                                            \
      s = 1 / (1 + fabsf(sum));                                                                    \
    } else if (now.variant == 2) {                                                                 \
      memcpy(&a[(long)i0 * n], b, sizeof(float) * (i1 - i0) * n);                                  \
    } else if (now.variant == 3 && a[i0 * n + j0] > 1) {                                           \
      s += 0.1f;                                                                                   \
    }                                                                                              \
    break;

static void run(int n, int steps) {
  cells = (long)n * n;
  float *g = make(), *h = make(), *e = exposed[0] = make(), *f = exposed[1] = make(), s = 0.25f;
  struct action actions[MAX_ACTIONS];
  const int count = 3 + pick(MAX_ACTIONS - 3), calls = pick(2);
  for (int k = 0; k < count; k++)
    actions[k] = pick_action(n, calls);
#pragma spd region
  for (int t = 0; t < steps; t++) {
    for (int k = 0; k < count; k++) {
      const struct action now = actions[k];
      const int i0 = now.i0, i1 = now.i1, j0 = now.j0, j1 = now.j1;
      if (t % now.every)
        continue;
      switch (now.kind) {
        KINDS(0, h, e)
        KINDS(NUM_KINDS, e, g)
        KINDS(2 * NUM_KINDS, g, h)
        KINDS(3 * NUM_KINDS, f, e)
      default:
        unknown(now.variant, t * 7919L + (long)i0 * n);
      }
    }
    if (count % 2) {
      float *old = h;
      h = g, g = old;
    }
  }
  double sum = s;
  for (long i = 0; i < cells; i++)
    sum += (h[i] + 2 * g[i]) * (double)(i % 5 + 1);
  printf("%a\n", sum);
  SHOW(e, cells), SHOW(f, cells);
  free(e), free(f), free(g), free(h);
}

int main(int argc, char **argv) {
  for (int seed = 0; seed < atoi(argv[1]); seed++) {
    state = seed * 977 + 5;
    pick(2);
    run(atoi(argv[2]) + pick(20), atoi(argv[3]));
  }
}
