/* Multigrid V-cycles for Poisson's equation, by recursion: damped Jacobi sweeps, full weighting,
   bilinear interpolation, and the norm of the residual after each cycle. */
#include "../stencils/stencil.h"

enum { MOST_LEVELS = 20, PAIRS_OF_SWEEPS = 1 };

struct level {
  int n;
  real *u, *f, *scratch;
};

static void sweep(int n, real *to, const real *u, const real *f) {
  NEST
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++) {
      const int c = i * n + j;
      to[c] = (real)0.2 * (u[c] + u[c - 1] + u[c + 1] + u[c - n] + u[c + n] + f[c]);
    }
}

static void smooth(const struct level *l) {
  for (int pair = 0; pair < PAIRS_OF_SWEEPS; pair++) {
    sweep(l->n, l->scratch, l->u, l->f);
    sweep(l->n, l->u, l->scratch, l->f);
  }
}

static inline real residual_at(const struct level *l, int c) {
  const real *u = l->u;
  return l->f[c] + u[c - 1] + u[c + 1] + u[c - l->n] + u[c + l->n] - 4 * u[c];
}

static void restrict_residual(const struct level *fine, const struct level *coarse) {
  const int n = fine->n, m = coarse->n;
  real *r = fine->scratch;
  NEST
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++)
      r[i * n + j] = residual_at(fine, i * n + j);
  NEST
  for (int i = 1; i < m - 1; i++)
    for (int j = 1; j < m - 1; j++) {
      const int c = 2 * i * n + 2 * j;
      coarse->f[i * m + j] = r[c] + (r[c - 1] + r[c + 1] + r[c - n] + r[c + n]) / 2 +
                             (r[c - n - 1] + r[c - n + 1] + r[c + n - 1] + r[c + n + 1]) / 4;
      coarse->u[i * m + j] = 0;
    }
}

static void correct(const struct level *fine, const struct level *coarse) {
  const int n = fine->n, m = coarse->n;
  const real *e = coarse->u;
  NEST
  for (int i = 0; i < m - 1; i++)
    for (int j = 0; j < m - 1; j++) {
      const int c = i * m + j, to = 2 * i * n + 2 * j;
      fine->u[to] += e[c];
      fine->u[to + 1] += (e[c] + e[c + 1]) / 2;
      fine->u[to + n] += (e[c] + e[c + m]) / 2;
      fine->u[to + n + 1] += (e[c] + e[c + 1] + e[c + m] + e[c + m + 1]) / 4;
    }
}

static void cycle(const struct level *l, int coarser) {
  smooth(l);
  if (!coarser)
    return;
  restrict_residual(l, l + 1);
  cycle(l + 1, coarser - 1);
  correct(l, l + 1);
  smooth(l);
}

static real residual_norm(const struct level *l) {
  const int n = l->n;
  real sum = 0;
#pragma spd offload
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++)
      sum += residual_at(l, i * n + j) * residual_at(l, i * n + j);
  return sum;
}

int main(int argc, char **argv) {
  const int n = argument(argc, argv, 1), cycles = argument(argc, argv, 2);
  struct level levels[MOST_LEVELS];
  int count = 0;
  for (int side = n; count == 0 || (side > 2 && count < MOST_LEVELS); side = (side + 1) / 2) {
    const size_t cells = (size_t)side * side;
    levels[count++] = (struct level){side, filled(cells, 0), filled(cells, 1), filled(cells, 0)};
  }
  real norm = 0;
  start();
#pragma spd region
  for (int t = 0; t < cycles; t++) {
    cycle(levels, count - 1);
    norm = residual_norm(levels);
    if (norm == 0)
      break;
  }
  stop();
  for (int k = 0; k < count; k++) {
    const size_t cells = (size_t)levels[k].n * levels[k].n;
    finish(levels[k].u, cells);
    finish(levels[k].f, cells);
    finish(levels[k].scratch, cells);
  }
  printf("%a\n", (double)norm);
  report((size_t)n * n, cycles);
}
