/* Conjugate gradients for implicit heat conduction with a varying conductivity. Each iteration has
   two dot products in source order, and the next nest needs each result. */
#include "../stencils/stencil.h"

struct system {
  int n;
  real *kx, *ky, *x, *r, *p, *w;
};

/* Sets w = A p, and returns p . w. */
static real apply(const struct system *s) {
  const int n = s->n;
  const real *kx = s->kx, *ky = s->ky, *p = s->p;
  real sum = 0;
#pragma spd offload
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++) {
      const int c = i * n + j;
      s->w[c] = (1 + kx[c] + kx[c + 1] + ky[c] + ky[c + n]) * p[c] -
                (kx[c] * p[c - 1] + kx[c + 1] * p[c + 1]) -
                (ky[c] * p[c - n] + ky[c + n] * p[c + n]);
      sum += p[c] * s->w[c];
    }
  return sum;
}

/* Moves along p, and returns r . r. */
static real descend(const struct system *s, real alpha) {
  const int n = s->n;
  real sum = 0;
#pragma spd offload
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++) {
      const int c = i * n + j;
      s->x[c] += alpha * s->p[c];
      s->r[c] -= alpha * s->w[c];
      sum += s->r[c] * s->r[c];
    }
  return sum;
}

static void turn(const struct system *s, real beta) {
  const int n = s->n;
  NEST
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++)
      s->p[i * n + j] = s->r[i * n + j] + beta * s->p[i * n + j];
}

/* The next time step's right-hand side is the solution so far, with a source. */
static void restart(const struct system *s) {
  const int n = s->n;
  NEST
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++) {
      const int c = i * n + j;
      s->r[c] = s->p[c] = 1 + s->x[c] / 2;
      s->x[c] = 0;
    }
}

static void solve(const struct system *s, int iterations) {
  real norm = 0, goal = 0;
#pragma spd region
  for (int t = 0; t < iterations; t++) {
    if (norm <= goal) {
      restart(s);
      norm = descend(s, 0);
      goal = norm * (real)1e-8;
    }
    const real next = descend(s, norm / apply(s));
    turn(s, next / norm);
    norm = next;
  }
}

int main(int argc, char **argv) {
  const int n = argument(argc, argv, 1), iterations = argument(argc, argv, 2);
  const size_t cells = (size_t)n * n;
  struct system s = {.n = n};
  s.kx = filled(cells, 100);
  s.ky = filled(cells, 100);
  s.x = filled(cells, 1);
  s.r = filled(cells, 0);
  s.p = filled(cells, 0);
  s.w = filled(cells, 0);
  start();
  solve(&s, iterations);
  stop();
  real *arrays[] = {s.kx, s.ky, s.x, s.r, s.p, s.w};
  for (size_t k = 0; k < sizeof arrays / sizeof *arrays; k++)
    finish(arrays[k], cells);
  report(cells, iterations);
}
