// One region for each thing that hardware needs beyond single-precision stencils.
#include "hash.h"
#include <errno.h>
#include <math.h>
#include <sys/mman.h>

enum { M = 9, N = 37 };
float a[M][N], b[M][N], weight[N], gain[5];
double d[4][M][N], e[4][M][N];
unsigned char material[M][N];
short level[M][N];

// Swapped buffers, doubles, three dimensions and a scalar that changes with the step.
void swapped(int steps, double (*p)[M][N], double (*q)[M][N]) {
#pragma spd region
  for (int t = 0; t < steps; t++) {
    const double dt = 0.1 * t;
#pragma spd offload
    for (int k = 1; k < 4; k++)
      for (int i = 0; i < M - 1; i++)
        for (int j = 1; j < N; j++)
          q[k][i][j] = dt * p[k - 1][i + 1][j] + p[k][i][j - 1];
    double (*old)[M][N] = p;
    p = q, q = old;
  }
}

// In place: a table, a 1-D coefficient, a counter, a clamped edge and a conditional store.
void in_place(int steps) {
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 0; i < M; i++)
      for (int j = 0; j < N; j++)
        a[i][j] = gain[material[i][j]] * b[i][j + 1 < N ? j + 1 : N - 1] - weight[j] * a[i][j];
#pragma spd offload
    for (int i = 0; i < M; i++)
      for (int j = 0; j < N - 1; j++)
        if (a[i][j] < -1) {
          b[i][j] = -a[i][j];
          level[i][j + 1] = (short)(i * 3 + j) >> 1;
        }
  }
}

// Two folds in hardware, one on the host, and errno.
void reductions(void) {
  float most = 0, sum = 0;
  int count = 0;
  errno = 0;
#pragma spd offload
  for (int i = 1; i < M; i++)
    for (int j = 0; j < N - 2; j++) {
      most = fmaxf(most, sqrtf(a[i - 1][j + 2]));
      sum += b[i][j];
      count += level[i][j];
    }
  printf("%a %a %d %d\n", most, sum, count, errno == EDOM);
}

// The cells that the condition skips do not exist.
void guarded(void) {
  char *pages = mmap(0, 2 * 65536, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages, 65536, PROT_READ | PROT_WRITE);
  float *few = (float *)(pages + 65536) - 10;
  for (int j = 0; j < N; j++)
    material[0][j] = j < 10;
#pragma spd offload
  for (int j = 0; j < N; j++)
    if (material[0][j])
      few[j] += weight[j];
  hash("few", few, 10 * sizeof *few);
}

int main(void) {
  for (int i = 0; i < M; i++)
    for (int j = 0; j < N; j++) {
      a[i][j] = noise(), b[i][j] = noise(), weight[j] = noise(), gain[j % 5] = noise() / 2;
      material[i][j] = 5 * (noise() - 1);
      for (int k = 0; k < 4; k++)
        d[k][i][j] = noise(), e[k][i][j] = noise();
    }
  swapped(5, d, e);
  in_place(3);
  reductions();
  guarded();
  HASH(a), HASH(b), HASH(d), HASH(e), HASH(level);
}
