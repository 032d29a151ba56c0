/* Explicit hydrodynamics: a blast wave in a closed box, by Euler's equations with Rusanov's flux.
   Each step finds its length as a minimum over the grid, and has nests in several functions. */
#include "../stencils/stencil.h"
#include <tgmath.h>

enum { MASS, MOMENTUM_X, MOMENTUM_Y, ENERGY, QUANTITIES };

struct gas {
  int n;
  real *state[QUANTITIES], *flux_x[QUANTITIES], *flux_y[QUANTITIES];
  real *pressure, *speed;
};

static const real ratio = 1.4;

/* The outermost cells mirror their neighbours. */
static void reflect(int n, real *q, real sign_x, real sign_y) {
  NEST
  for (int i = 1; i < n - 1; i++) {
    q[i * n] = sign_x * q[i * n + 1];
    q[i * n + n - 1] = sign_x * q[i * n + n - 2];
  }
  NEST
  for (int j = 0; j < n; j++) {
    q[j] = sign_y * q[n + j];
    q[(n - 1) * n + j] = sign_y * q[(n - 2) * n + j];
  }
}

static void equation_of_state(const struct gas *g) {
  const int n = g->n;
  NEST
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      const int c = i * n + j;
      const real mass = g->state[MASS][c];
      const real u = g->state[MOMENTUM_X][c] / mass, v = g->state[MOMENTUM_Y][c] / mass;
      const real p = (ratio - 1) * (g->state[ENERGY][c] - mass * (u * u + v * v) / 2);
      g->pressure[c] = p;
      g->speed[c] = fabs(u) + fabs(v) + sqrt(ratio * p / mass);
    }
}

static real step_length(const struct gas *g) {
  const int n = g->n;
  real least = 1;
#pragma spd offload
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++) {
      const real allowed = (real)0.4 / g->speed[i * n + j];
      if (allowed < least)
        least = allowed;
    }
  return least;
}

/* Through the face between cells l and r. The pressure does work or pushes on its two sides. */
static inline real flux(const real *q, int l, int r, real u_l, real u_r, real push, real speed) {
  return (q[l] * u_l + q[r] * u_r + push - speed * (q[r] - q[l])) / 2;
}

static inline void fluxes_at(const struct gas *g, real *const *into, int along, int l, int r) {
  const int across = MOMENTUM_X + MOMENTUM_Y - along;
  real *const *q = g->state;
  const real u_l = q[along][l] / q[MASS][l], u_r = q[along][r] / q[MASS][r];
  const real p_l = g->pressure[l], p_r = g->pressure[r];
  const real speed = g->speed[l] > g->speed[r] ? g->speed[l] : g->speed[r];
  into[MASS][r] = flux(q[MASS], l, r, u_l, u_r, 0, speed);
  into[along][r] = flux(q[along], l, r, u_l, u_r, p_l + p_r, speed);
  into[across][r] = flux(q[across], l, r, u_l, u_r, 0, speed);
  into[ENERGY][r] = flux(q[ENERGY], l, r, u_l, u_r, p_l * u_l + p_r * u_r, speed);
}

static void find_fluxes(const struct gas *g) {
  const int n = g->n;
  NEST
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n; j++)
      fluxes_at(g, g->flux_x, MOMENTUM_X, i * n + j - 1, i * n + j);
  NEST
  for (int i = 1; i < n; i++)
    for (int j = 1; j < n - 1; j++)
      fluxes_at(g, g->flux_y, MOMENTUM_Y, (i - 1) * n + j, i * n + j);
}

static void advance(int n, real dt, real *q, const real *flux_x, const real *flux_y) {
  NEST
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++) {
      const int c = i * n + j;
      q[c] -= dt * (flux_x[c + 1] - flux_x[c] + flux_y[c + n] - flux_y[c]);
    }
}

static real solve(const struct gas *g, int steps) {
  real time = 0;
#pragma spd region
  for (int t = 0; t < steps; t++) {
    for (int k = 0; k < QUANTITIES; k++)
      reflect(g->n, g->state[k], k == MOMENTUM_X ? -1 : 1, k == MOMENTUM_Y ? -1 : 1);
    equation_of_state(g);
    const real dt = step_length(g);
    find_fluxes(g);
    for (int k = 0; k < QUANTITIES; k++)
      advance(g->n, dt, g->state[k], g->flux_x[k], g->flux_y[k]);
    time += dt;
  }
  return time;
}

int main(int argc, char **argv) {
  const int n = argument(argc, argv, 1), steps = argument(argc, argv, 2);
  const size_t cells = (size_t)n * n;
  const real start_values[QUANTITIES] = {1, 0.01, 0.01, 2};
  struct gas g = {.n = n, .pressure = filled(cells, 1), .speed = filled(cells, 1)};
  for (int k = 0; k < QUANTITIES; k++) {
    g.state[k] = filled(cells, start_values[k]);
    g.flux_x[k] = filled(cells, 0);
    g.flux_y[k] = filled(cells, 0);
  }
  g.state[ENERGY][n / 2 * n + n / 2] = 1000;
  start();
  const real time = solve(&g, steps);
  stop();
  for (int k = 0; k < QUANTITIES; k++) {
    finish(g.state[k], cells);
    finish(g.flux_x[k], cells);
    finish(g.flux_y[k], cells);
  }
  finish(g.pressure, cells);
  finish(g.speed, cells);
  printf("%a\n", (double)time);
  report(cells, steps);
}
