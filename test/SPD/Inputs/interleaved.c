// Recurrences along a row, beside the other things that a core has to place.
#include "hash.h"

enum { Steps = 9, L = 5, N = 13, M = 29 };
unsigned u[L][N][M], v[N][M], w[N][M];

int main(void) {
  for (int i = 0; i < L * N * M; i++)
    v[i / M % N][i % M] = u[i / M / N][i / M % N][i % M] = 1e8 * noise();
  unsigned sums = 0;
#pragma spd region
  for (int t = 0; t < Steps; t++) {
    unsigned sum = 0;
#pragma spd offload
    for (int k = 1; k < L - 1; k++)
      for (int i = 1; i < N - 1; i++)
        for (int j = 1; j < M; j++)
          sum += u[k][i][j] = u[k][i][j - 1] * u[k + 1][i][j] + (u[k][i + 1][j] ^ (i + 3 * j + 7 * k));
    sums = 3 * sums + sum;
  }
#pragma spd region
  for (int t = 0; t < Steps; t++) {
#pragma spd offload
    for (int i = 0; i < N; i++)
      for (int j = 0; j < M; j++)
        w[i][j] = v[(i + 1) % N][j] + 3 * v[(i + N - 1) % N][j] + i;
#pragma spd offload
    for (int i = 0; i < N; i++)
      for (int j = 1; j < M; j++)
        v[i][j] = v[i][j - 1] * w[i][j] + j;
  }
  printf("%u\n", sums);
  HASH(u), HASH(v), HASH(w);
}
