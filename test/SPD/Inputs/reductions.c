// A reduction in each step. Arguments: steps, rows, columns.
#include "hash.h"
#include <stdlib.h>
#include <string.h>

enum { Room = 2400 };
int a[Room], b[Room];
float history[64];

// It ends on its data, at any step of a trip.
static void converge(int steps, int n, int m, int *u, int *v) {
  int change = 1000, done = 0;
#pragma spd region
  while (change > 40 && done < steps) {
    change = 0;
#pragma spd offload
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < m - 1; j++) {
        int c = i * m + j;
        v[c] = (4 * u[c] + u[c - 1] + u[c + 1] + u[c - m] + u[c + m]) >> 3;
        change = v[c] - u[c] > change ? v[c] - u[c] : change;
      }
    memcpy(u, v, n * m * sizeof *u);
    done++;
  }
  printf("%d %d\n", done, change);
  HASH(a), HASH(b);
}

// Two reductions, one of them in source order. In one step, the host changes a cell.
static void energy(int steps, int n, int m, int *u, int *v) {
#pragma spd region
  for (int t = 0; t < steps; t++) {
    unsigned parity = 0;
#pragma spd offload
    for (int i = 1; i < n - 1; i++)
      for (int j = 0; j < m; j++)
        parity ^= v[i * m + j] = (u[(i - 1) * m + j] + u[(i + 1) * m + j]) & 0xffff;
    float sum = 0;
#pragma spd offload
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++)
        sum += v[i * m + j];
    history[t] = sum + parity;
    if (t == 10)
      v[m + 1] = parity;
    int *old = u;
    u = v, v = old;
  }
  HASH(a), HASH(b), HASH(history);
}

int main(int argc, char **argv) {
  int steps = atoi(argv[1]), n = atoi(argv[2]), m = atoi(argv[3]);
  for (int i = 0; i < Room; i++)
    a[i] = b[i] = 4000 * noise();
  converge(steps, n, m, a, b);
  energy(steps, n, m, a, b);
}
