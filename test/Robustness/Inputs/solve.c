// Runs a program of benchmarks/compile-time, and prints a hash of its grids.
#include <stdio.h>

enum { N = 160 };
void solve(int n, int steps, float a[][4096], float b[][4096]);
static union {
  float grids[2][N][4096];
  unsigned words[2 * N * 4096];
} memory;

int main(void) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      memory.grids[0][i][j] = (i * 7 + j * j) % 31 * 1e-30f;
  solve(SIZE, 2, memory.grids[0], memory.grids[1]);
  unsigned hash = 0;
  for (int i = 0; i < 2 * N * 4096; i++)
    hash = hash * 31 + memory.words[i];
  printf("%x\n", hash);
}
