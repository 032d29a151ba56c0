/* The problem that heat.c and heat.cu solve. */
#include "../../examples/support.h"

#ifndef EDGE
#define EDGE 512
#endif
#define STEPS 480
#define CELLS ((size_t)EDGE * EDGE * EDGE)
#define STENCIL(c, w, e, s, n, b, t)                                                               \
  ((REAL)0.4 * (c) + (REAL)0.1 * ((w) + (e) + (s) + (n) + (b) + (t)))

static REAL *initial(void) {
  REAL *grid = (REAL *)zeroed(CELLS, sizeof(REAL));
  for (size_t c = 0; c < CELLS; c++)
    grid[c] = 1 + uniform();
  return grid;
}

static void show(const REAL *grid) {
  printf("%016llx\n", (unsigned long long)hash(0, grid, CELLS * sizeof(REAL)));
}
