/* A 3-D 7-point stencil with fixed walls, in REAL. heat.cu is its rival. */
#include "heat.h"

int main(void) {
  const int n = EDGE;
  REAL(*u)[n][n] = (REAL(*)[n][n])initial(), (*next)[n][n] = (REAL(*)[n][n])initial();
#pragma spd region
  for (int t = 0; t < STEPS; t++) {
#pragma spd offload
    for (int z = 1; z < n - 1; z++)
      for (int y = 1; y < n - 1; y++)
        for (int x = 1; x < n - 1; x++)
          next[z][y][x] = STENCIL(u[z][y][x], u[z][y][x - 1], u[z][y][x + 1], u[z][y - 1][x],
                                  u[z][y + 1][x], u[z - 1][y][x], u[z + 1][y][x]);
    REAL(*old)[n][n] = u;
    u = next;
    next = old;
  }
  show(&u[0][0][0]);
}
