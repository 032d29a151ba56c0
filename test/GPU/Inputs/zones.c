/* Time loops with parts that a pipeline does not know. Argument: steps. */
#include "grids.h"

static void source_and_probe(int steps, int n, int m) {
  float *a = floats(n * m, 1), *b = floats(n * m, 2), *u = a, *v = b;
  float *pulse = floats(steps, 3), *trace = floats(steps * m, 4);
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < m - 1; j++)
        v[i * m + j] = 0.3f * (u[i * m + j - 1] + u[(i + 1) * m + j]) + 0.4f * v[i * m + j];
    v[(70 + t) * m + 50] += pulse[t];
#pragma spd offload
    for (int j = 0; j < m; j++)
      trace[t * m + j] = v[20 * m + j];
    float *old = u;
    u = v, v = old;
  }
  SHOW(a, n * m), SHOW(b, n * m), SHOW(trace, steps * m);
}

static void periodic(int steps, int n, int m) {
  float *a = floats(n * m, 5), *b = floats(n * m, 6), *u = a, *v = b;
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++)
        v[i * m + j] = 0.5f * u[(i + n - 1) % n * m + j] + 0.25f * u[i * m + (j + 1) % m] +
                       0.25f * u[(i + 1 < n ? i + 1 : i) * m + j];
    float *old = u;
    u = v, v = old;
  }
  SHOW(a, n * m), SHOW(b, n * m);
}

static void walls(int steps, int n, int m) {
  float *u = floats(n * m, 7), *v = floats(n * m, 8);
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 0; i < n; i++)
      u[i * m] = u[i * m + 1], u[i * m + m - 1] = -u[i * m + m - 2];
#pragma spd offload
    for (int i = 0; i < n; i++)
      for (int j = 1; j < m - 1; j++)
        v[i * m + j] = 0.5f * (u[i * m + j - 1] + u[i * m + j + 1]);
#pragma spd offload
    for (int i = 0; i < n; i++)
      for (int j = 1; j < m - 1; j++)
        u[i * m + j] += 0.25f * v[i * m + j];
  }
  SHOW(u, n * m), SHOW(v, n * m);
}

int main(int argc, char **argv) {
  const int steps = atoi(argv[1]);
  source_and_probe(steps, 120, 150);
  periodic(steps, 90, 150);
  walls(steps, 40, 150);
}
