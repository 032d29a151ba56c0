// A plate of N x N cells on each rank, with one ghost cell all round. The ranks
// form a torus.

#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef N
#define N 48
#endif
#ifndef STEPS
#define STEPS 10
#endif
enum { W = N + 2 };
enum { UP, DOWN, LEFT, RIGHT };

static MPI_Comm torus;
static int rank, size, peer[4];
/// Where each face starts, and the ghost cells beside it.
static const int face[] = {W + 1, N *W + 1, W + 1, W + N}, ghost[] = {1, (N + 1) * W + 1, W, W + N + 1};
static MPI_Datatype shape[4];

static inline void join(void) {
  int dims[2] = {0, 0}, periods[] = {1, 1};
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Dims_create(size, 2, dims);
  MPI_Cart_create(MPI_COMM_WORLD, 2, dims, periods, 0, &torus);
  MPI_Cart_shift(torus, 0, 1, &peer[UP], &peer[DOWN]);
  MPI_Cart_shift(torus, 1, 1, &peer[LEFT], &peer[RIGHT]);
  for (int d = 0; d < 4; d++) {
    MPI_Type_vector(N, 1, d < LEFT ? 1 : W, MPI_DOUBLE, &shape[d]);
    MPI_Type_commit(&shape[d]);
  }
}

static inline void fill(double *u) {
  for (int i = 0; i < 2 * W * W; i++)
    u[i] = (i * 7 + rank * 5) % 31;
}

[[gnu::noinline, maybe_unused]] static void sweep(const double *u, double *v) {
#pragma spd offload
  for (int i = 1; i <= N; i++)
    for (int j = 1; j <= N; j++)
      v[i * W + j] = 0.25 * (u[(i - 1) * W + j] + u[(i + 1) * W + j] + u[i * W + j - 1] + u[i * W + j + 1]);
}

static inline void shift(double *u, int d) {
  MPI_Sendrecv(u + face[d], 1, shape[d], peer[d], d, u + ghost[d ^ 1], 1, shape[d], peer[d ^ 1], d, torus,
               MPI_STATUS_IGNORE);
}

static inline void show(const char *name, const double *u) {
  uint64_t mine = rank, all, bits;
  for (int i = 0; i < 2 * W * W; i++) {
    memcpy(&bits, &u[i], sizeof bits);
    mine = (mine + bits) * 0x9e3779b97f4a7c15u;
    mine ^= mine >> 29;
  }
  MPI_Reduce(&mine, &all, 1, MPI_UINT64_T, MPI_BXOR, 0, torus);
  if (!rank)
    printf("%s %016llx\n", name, (unsigned long long)all);
}

/// Grids holds two. Exchange(u) comes before each sweep.
#define SOLVE(Exchange)                                                        \
  do {                                                                         \
    double *u = grids, *v = grids + W * W, *old;                               \
    fill(grids);                                                               \
    _Pragma("spd region") for (int t = 0; t < STEPS; t++) {                    \
      Exchange(u);                                                             \
      sweep(u, v);                                                             \
      old = u, u = v, v = old;                                                 \
    }                                                                          \
    show(#Exchange, grids);                                                    \
  } while (0)
