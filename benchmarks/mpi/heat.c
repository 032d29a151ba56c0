/* The heat equation on the ranks of an MPI job, with one ghost cell and an exchange in each step.
   The grid has AXES axes, and the first CUT of them are split and periodic. So each rank has
   2 * CUT neighbours, however few ranks there are. */
#include "../stencils/stencil.h"
#include <mpi.h>

#ifndef AXES
#define AXES 2
#define CUT 1
#endif

static MPI_Comm torus;
/* Face 2 * a is the low one of axis a. */
static int peers[2 * CUT], sizes[AXES];
static MPI_Datatype faces[2 * CUT], ghosts[2 * CUT];

static MPI_Datatype layer(int axis, int at) {
  int counts[AXES], starts[AXES];
  for (int a = 0; a < AXES; a++) {
    counts[a] = a == axis ? 1 : sizes[a] - 2;
    starts[a] = a == axis ? at : 1;
  }
  MPI_Datatype type;
  MPI_Type_create_subarray(AXES, sizes, counts, starts, MPI_ORDER_C,
                           sizeof(real) == 4 ? MPI_FLOAT : MPI_DOUBLE, &type);
  MPI_Type_commit(&type);
  return type;
}

/* Returns the cells of this rank, with its ghosts. */
static size_t split(int n) {
  int ranks, rank, dims[CUT] = {0}, periods[] = {1, 1, 1}, at[CUT];
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Dims_create(ranks, CUT, dims);
  MPI_Cart_create(MPI_COMM_WORLD, CUT, dims, periods, 0, &torus);
  MPI_Comm_rank(torus, &rank);
  MPI_Cart_coords(torus, rank, CUT, at);
  size_t cells = 1;
  for (int a = 0; a < AXES; a++)
    cells *= sizes[a] = a < CUT ? 2 + (n + at[a]) / dims[a] : n;
  for (int f = 0; f < 2 * CUT; f++) {
    MPI_Cart_shift(torus, f / 2, 1, &peers[f & ~1], &peers[f | 1]);
    faces[f] = layer(f / 2, f % 2 ? sizes[f / 2] - 2 : 1);
    ghosts[f] = layer(f / 2, f % 2 ? sizes[f / 2] - 1 : 0);
  }
  return cells;
}

static void solve(int steps, real *a, real *b) {
  const long w = sizes[AXES - 1], h = sizes[AXES - 2];
  const real k = 1.0 / (2 * AXES + 1);
#pragma spd region
  for (int t = 0; t < steps; t++) {
    for (int f = 0; f < 2 * CUT; f++)
      MPI_Sendrecv(a, 1, faces[f], peers[f], f, a, 1, ghosts[f ^ 1], peers[f ^ 1], f, torus,
                   MPI_STATUS_IGNORE);
#if AXES == 2
    NEST
    for (long y = 1; y < h - 1; y++)
      for (long x = 1; x < w - 1; x++) {
        const long c = y * w + x;
        b[c] = k * (a[c] + a[c - 1] + a[c + 1] + a[c - w] + a[c + w]);
      }
#else
    const long d = sizes[0];
    NEST
    for (long z = 1; z < d - 1; z++)
      for (long y = 1; y < h - 1; y++)
        for (long x = 1; x < w - 1; x++) {
          const long c = (z * h + y) * w + x;
          b[c] =
              k * (a[c] + a[c - 1] + a[c + 1] + a[c - w] + a[c + w] + a[c - h * w] + a[c + h * w]);
        }
#endif
    SWAP(a, b);
  }
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  const int n = argument(argc, argv, 1), steps = argument(argc, argv, 2);
  const size_t cells = split(n);
  real *a = filled(cells, 1), *b = filled(cells, 1);
  MPI_Barrier(torus);
  start();
  solve(steps, a, b);
  MPI_Barrier(torus);
  stop();
  finish(a, cells);
  finish(b, cells);
  MPI_Allreduce(MPI_IN_PLACE, &hash, 1, MPI_UINT64_T, MPI_SUM, torus);
  int rank;
  MPI_Comm_rank(torus, &rank);
  if (!rank)
    report((size_t)n * n * (AXES == 3 ? n : 1), steps);
  MPI_Finalize();
}
