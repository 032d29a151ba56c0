// A byte filter whose stores lie to both sides of its iterations.
#include "hash.h"

enum { M = 21, N = 45 };
unsigned char from[M][N], left[M][N], right[M][N];

int main(void) {
  for (int i = 0; i < M; i++)
    for (int j = 0; j < N; j++)
      from[i][j] = (unsigned char)(100 * noise());
#pragma spd offload
  for (int i = 0; i < M; i++)
    for (int j = 1; j < N - 1; j++) {
      left[i][j - 1] = (unsigned char)(from[i][j - 1] + from[i][j + 1]);
      right[i][j + 1] = (unsigned char)(from[i][j] + i + j);
    }
  HASH(left);
  HASH(right);
}
