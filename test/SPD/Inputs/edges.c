// Boundary loops, sources and probes between the nests of a time loop.
#include "hash.h"
#include <stdlib.h>

enum { M = 150, N = 21 };
float a[M][N], b[M][N], edge[M], trace[16][N], probe[16];
double p[7][6][9], q[7][6][9];

// Each side in a loop of its own, with fixed sizes.
void sides(int steps, int rows) {
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 1; i < rows - 1; i++)
      for (int j = 1; j < N - 1; j++)
        b[i][j] = a[i - 1][j] + a[i][j + 1] - a[i + 1][j] - a[i][j - 1];
#pragma spd offload
    for (int j = 0; j < N; j++)
      b[0][j] = b[1][j];
#pragma spd offload
    for (int i = 3; i < rows; i++)
      b[i - 1][N - 1] = edge[i] + (i < 9 ? b[i - 1][N - 2] : i);
#pragma spd offload
    for (int i = 0; i < rows; i++)
      for (int j = 0; j < N; j++)
        a[i][j] = b[i][j];
  }
}

// Opposite sides share a loop, before the sweep; the copy-back is flat.
void pairs(int steps, int n, int m, float *u, float *v) {
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int j = 1; j < m - 1; j++) {
      u[j] = u[m + j];
      u[(n - 1) * m + j] = -u[(n - 2) * m + j];
    }
#pragma spd offload
    for (int i = 0; i < n; i++) {
      u[i * m] = t;
      u[i * m + m - 1] = u[i * m + m - 2];
    }
#pragma spd offload
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < m - 1; j++)
        v[i * m + j] = u[(i - 1) * m + j] + u[(i + 1) * m + j] - u[i * m + j - 1] - u[i * m + j + 1];
#pragma spd offload
    for (int c = 0; c < n * m; c++)
      u[c] = v[c];
  }
}

// Two sources, a probe and a line of receivers, with swapped buffers.
void sources(int steps, int n, int m, float *u, float *v) {
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < m - 1; j++)
        v[i * m + j] = u[(i - 1) * m + j] + u[(i + 1) * m + j] - u[i * m + j - 1] - u[i * m + j + 1];
    v[20 * m + 3] += edge[t];
    v[(n - 2) * m + 9] = u[22 * m + 4];
    probe[t] = v[21 * m + 3];
#pragma spd offload
    for (int j = 0; j < m; j++)
      trace[t][j] = v[19 * m + j];
    float *old = u;
    u = v, v = old;
  }
}

// A face and an edge of a block.
void faces(int steps, double (*u)[6][9], double (*v)[6][9]) {
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int k = 1; k < 7; k++)
      for (int i = 1; i < 6; i++)
        for (int j = 1; j < 9; j++)
          v[k][i][j] = u[k - 1][i][j] + u[k][i - 1][j - 1];
#pragma spd offload
    for (int k = 0; k < 7; k++)
      for (int j = 0; j < 9; j++)
        v[k][0][j] = v[k][1][j];
#pragma spd offload
    for (int i = 0; i < 6; i++)
      v[0][i][0] = u[1][i][1];
    double (*old)[6][9] = u;
    u = v, v = old;
  }
}

// A sum every so many steps.
void monitored(int steps, int rows, int every) {
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 0; i < rows; i++)
      for (int j = 0; j < N; j++)
        a[i][j] += b[i][j];
    if (t % every == every - 1) {
      float sum = 0;
#pragma spd offload
      for (int i = 0; i < rows; i++)
        for (int j = 0; j < N; j++)
          sum += a[i][j];
      printf("%a\n", sum);
    }
  }
}

int main(int argc, char **argv) {
  const int steps = atoi(argv[1]), rows = atoi(argv[2]), columns = atoi(argv[3]);
  for (int i = 0; i < M; i++)
    for (int j = 0; j < N; j++) {
      a[i][j] = noise(), b[i][j] = noise(), edge[i] = noise();
      p[i % 7][i % 6][j % 9] = noise(), q[i % 7][i % 6][j % 9] = noise();
    }
  sides(steps, rows);
  HASH(a), HASH(b);
  pairs(steps, rows, columns, *a, *b);
  HASH(a), HASH(b);
  sources(steps, rows, columns, *a, *b);
  HASH(a), HASH(b), HASH(trace), HASH(probe);
  faces(steps, p, q);
  HASH(p), HASH(q);
  monitored(steps, rows, steps - 1);
  HASH(a);
}
