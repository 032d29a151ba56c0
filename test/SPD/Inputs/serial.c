// Recurrences that the CPU can only take one iteration at a time.
#include "hash.h"

enum { N = 9, M = 11 };
float u[N][M], line[N * M];

int main(void) {
  for (int i = 0; i < N * M; i++)
    u[i / M][i % M] = noise(), line[i] = noise();
  float residual = 1;
#pragma spd region
  while (residual > 1e-4f) {
    residual = 0;
#pragma spd offload
    for (int i = 1; i < N - 1; i++)
      for (int j = 1; j < M - 1; j++) {
        float mean = 0.25f * (u[i - 1][j] + u[i][j - 1] + u[i][j + 1] + u[i + 1][j]);
        residual += (mean - u[i][j]) * (mean - u[i][j]);
        u[i][j] = mean;
      }
  }
#pragma spd region
  for (int t = 0; t < 7; t++) {
#pragma spd offload
    for (int i = 1; i < N * M - 1; i++)
      line[i] = 0.5f * (line[i - 1] + line[i + 1]);
  }
  printf("%a\n", residual);
  HASH(u), HASH(line);
}
