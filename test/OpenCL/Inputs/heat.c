/* One small cascade on each of some threads. Arguments: steps, threads. */
#include "../../GPU/Inputs/grids.h"
#include <pthread.h>

enum { N = 21, M = 45 };
static int steps;

static void *heat(void *grid) {
  float *u = grid, *v = u + N * M;
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 1; i < N - 1; i++)
      for (int j = 1; j < M - 1; j++)
        v[i * M + j] = (u[i * M + j - 1] + u[i * M + j + 1] + u[(i - 1) * M + j]) / 3 + 0.01f * u[(i + 1) * M + j];
    float *old = u;
    u = v, v = old;
  }
  return NULL;
}

int main(int argc, char **argv) {
  const int count = atoi(argv[2]);
  pthread_t threads[count];
  float *grids[count];
  steps = atoi(argv[1]);
  for (int k = 0; k < count; k++)
    pthread_create(&threads[k], NULL, heat, grids[k] = floats(2 * N * M, k));
  for (int k = 0; k < count; k++) {
    pthread_join(threads[k], NULL);
    SHOW(grids[k], 2 * N * M);
  }
}
