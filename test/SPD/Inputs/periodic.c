// Periodic edges, written in the usual ways. Arguments: steps, rows, columns.
#include "hash.h"
#include <stdlib.h>
#include <string.h>

enum { N = 21, M = 45, Room = 8192 };
unsigned a[Room], b[Room], weights[Room];
unsigned char cells[N][M], next[N][M];

// With counters, a coefficient that wraps too, and a sum after the last step.
static void indices(int steps, int n, int m, unsigned *u, unsigned *v) {
  unsigned sum = 0;
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++)
        v[i * m + j] =
            u[(i + n - 1) % n * m + j] + (u[(i + 1) % n * m + (j + m - 1) % m] ^ (i - j)) + weights[(j + 1) % m];
    unsigned *old = u;
    u = v, v = old;
    if (t == steps - 1)
#pragma spd offload
      for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++)
          sum += u[i * m + j];
  }
  HASH(a), HASH(b), printf("%u\n", sum);
}

static void sides(int n, int m, unsigned u[n][m]) {
#pragma spd offload
  for (int i = 1; i < n - 1; i++)
    u[i][0] = u[i][m - 2], u[i][m - 1] = u[i][1];
}

// A corner is copied by the host.
static void ghosts(int steps, int n, int m, unsigned u[n][m], unsigned v[n][m]) {
#pragma spd region
  for (int t = 0; t < steps; t++) {
    sides(n, m, u);
#pragma spd offload
    for (int j = 1; j < m - 1; j++)
      u[0][j] = u[n - 2][j];
#pragma spd offload
    for (int j = 1; j < m - 1; j++)
      u[n - 1][j] = u[1][j];
    u[n - 1][m - 1] = u[1][1];
#pragma spd offload
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < m - 1; j++)
        v[i][j] = u[i + 1][j + 1] + (u[i][j - 1] ^ u[i - 1][j]);
    unsigned (*old)[m] = u;
    u = v, v = old;
  }
  HASH(a), HASH(b);
}

#ifndef FEW
// With constant sizes, the end of a row is also a neighbour of the next row's start.
static void life(int steps) {
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 0; i < N; i++)
      for (int j = 0; j < M; j++) {
        int near = 0;
        for (int y = -1; y <= 1; y++)
          for (int x = -1; x <= 1; x++)
            near += cells[(i + y + N) % N][(j + x + M) % M];
        next[i][j] = near == 3 || (near == 4 && cells[i][j]);
      }
    memcpy(cells, next, sizeof cells);
  }
  HASH(cells), HASH(next);
}

// Periodic along the rows, and clamped across them.
static void channel(int steps, int n, int m, unsigned u[n][m], unsigned v[n][m]) {
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++) {
        int up = i ? i - 1 : 0, left = j ? j - 1 : m - 1, right = j + 1 < m ? j + 1 : 0;
        v[i][j] = u[up][left] + 3 * u[up][right] + u[i][j];
      }
    unsigned (*old)[m] = u;
    u = v, v = old;
  }
  HASH(a), HASH(b);
}

// `by` is the period only if it is n.
static void ring(int steps, int n, int by, unsigned *u, unsigned *v) {
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 0; i < n; i++)
      v[i] = u[(i + n - 2) % n] + 3 * u[i + 1 < n ? i + 1 : i + 1 - by];
    unsigned *old = u;
    u = v, v = old;
  }
  HASH(a), HASH(b);
}
#endif

int main(int argc, char **argv) {
  int steps = atoi(argv[1]), n = atoi(argv[2]), m = atoi(argv[3]);
  for (int i = 0; i < Room; i++)
    a[i] = 1e6f * (noise() + 1), b[i] = 1e6f * (noise() + 1), weights[i] = i * i;
  indices(steps, n, m, a, b);
  ghosts(steps, n, m, (void *)a, (void *)b);
#ifndef FEW
  for (int i = 0; i < N * M; i++)
    cells[i / M][i % M] = a[i] % 3 == 0;
  life(steps);
  channel(steps, n, m, (void *)a, (void *)b);
  ring(steps, n * m, n * m, a, b);
  ring(steps, n * m, n * m - 3, a, b);
#endif
}
