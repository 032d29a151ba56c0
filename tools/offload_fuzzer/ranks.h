/* What the random regions with MPI share. Each rank has a box of a grid with three axes, of which
   the first may be one cell thick. Face 2 * a is the low one of axis a. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FIELDS = 3, RUNS = 4 };

typedef struct {
  int lo[3], hi[3];
} Box;

typedef struct {
  MPI_Comm group;
  int rank, steps, first_face, peer[6];
  long plane, row, cells;
  Box inside, face[6], ghost[6];
  MPI_Datatype face_type[6], ghost_type[6];
  char *fields, *out, *in;
} Grid;

static inline int volume(Box b) {
  return (b.hi[0] - b.lo[0]) * (b.hi[1] - b.lo[1]) * (b.hi[2] - b.lo[2]);
}

/* The box as one subarray, or as vectors of vectors. */
static MPI_Datatype type_of(Box b, const int *sizes, MPI_Datatype cell, long size, int nested) {
  int counts[3];
  for (int a = 0; a < 3; a++)
    counts[a] = b.hi[a] - b.lo[a];
  MPI_Datatype type, plane, all;
  if (nested) {
    MPI_Aint start = ((b.lo[0] * sizes[1] + b.lo[1]) * sizes[2] + b.lo[2]) * size;
    MPI_Type_vector(counts[1], counts[2], sizes[2], cell, &plane);
    MPI_Type_create_hvector(counts[0], 1, sizes[1] * size * sizes[2], plane, &all);
    MPI_Type_create_hindexed_block(1, 1, &start, all, &type);
  } else {
    MPI_Type_create_subarray(3, sizes, counts, b.lo, MPI_ORDER_C, cell, &type);
  }
  MPI_Type_commit(&type);
  return type;
}

/* Cut and periodic have a bit for each axis. With corners, a face has the ghosts of earlier axes.
 */
static Grid make_grid(int axes, int width, int cut, int periodic, int corners, MPI_Datatype cell,
                      long size, int run) {
  static const int sides[3][RUNS] = {{0, 9, 150, 701}, {0, 5, 33, 70}, {0, 3, 18, 29}};
  Grid g = {.steps = (int[]){3, 6, 9, 13}[run], .first_face = 6 - 2 * axes};
  int ranks, dims[3], periods[3], at[3], sizes[3];
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (int a = 0; a < 3; a++)
    dims[a] = !(cut >> a & 1), periods[a] = periodic >> a & 1;
  MPI_Dims_create(ranks, 3, dims);
  MPI_Cart_create(MPI_COMM_WORLD, 3, dims, periods, 0, &g.group);
  MPI_Comm_rank(g.group, &g.rank);
  MPI_Cart_coords(g.group, g.rank, 3, at);
  for (int a = 0; a < 3; a++) {
    const int used = a >= 3 - axes, length = width + sides[axes - 1][run] + (at[a] + a) % 3;
    g.inside.lo[a] = used ? width : 0;
    g.inside.hi[a] = used ? width + length : 1;
    sizes[a] = g.inside.hi[a] + g.inside.lo[a];
  }
  g.row = sizes[2], g.plane = g.row * sizes[1], g.cells = g.plane * sizes[0];
  for (int f = g.first_face; f < 6; f++) {
    const int a = f / 2;
    MPI_Cart_shift(g.group, a, 1, &g.peer[f & ~1], &g.peer[f | 1]);
    Box b = g.inside;
    for (int earlier = 0; corners && earlier < a; earlier++)
      b.lo[earlier] = 0, b.hi[earlier] = sizes[earlier];
    g.face[f] = g.ghost[f] = b;
    g.face[f].lo[a] = f % 2 ? b.hi[a] - width : width;
    g.ghost[f].lo[a] = f % 2 ? b.hi[a] : 0;
    g.face[f].hi[a] = g.face[f].lo[a] + width;
    g.ghost[f].hi[a] = g.ghost[f].lo[a] + width;
    g.face_type[f] = type_of(g.face[f], sizes, cell, size, (f + run) % 2);
    g.ghost_type[f] = type_of(g.ghost[f], sizes, cell, size, run % 2);
  }
  g.fields = calloc(FIELDS * g.cells, size);
  g.out = calloc(6 * g.cells, size);
  g.in = calloc(6 * g.cells, size);
  return g;
}

static inline void shift(const Grid *g, void *field, int f) {
  MPI_Sendrecv(field, 1, g->face_type[f], g->peer[f], f, field, 1, g->ghost_type[f ^ 1],
               g->peer[f ^ 1], f, g->group, MPI_STATUS_IGNORE);
}

/* Start is MPI_Isend or MPI_Send_init, and so on. */
#define POST(g, field, requests, send, receive)                                                    \
  for (int f = (g).first_face; f < 6; f++) {                                                       \
    receive(field, 1, (g).ghost_type[f], (g).peer[f], f ^ 1, (g).group, &(requests)[10 - 2 * f]);  \
    send(field, 1, (g).face_type[f], (g).peer[f], f, (g).group, &(requests)[11 - 2 * f]);          \
  }

/* Part 6 of the inside needs no ghosts. The others lie round it. */
static inline Box part(const Grid *g, int width, int which) {
  Box b = g->inside;
  for (int f = g->first_face; f < 6 && f <= which; f++) {
    int *lo = &b.lo[f / 2], *hi = &b.hi[f / 2], depth = *hi - *lo < width ? *hi - *lo : width;
    if (f == which && f % 2)
      *lo = *hi - depth;
    else if (f == which)
      *hi = *lo + depth;
    else if (f % 2)
      *hi -= depth;
    else
      *lo += depth;
  }
  return b;
}

static void finish(Grid *g, long size, double log, int region, int run) {
  uint64_t mine, all;
  memcpy(&mine, &log, sizeof mine);
  for (long i = 0; i < FIELDS * g->cells * size; i++)
    mine = (mine ^ mine >> 31 ^ (unsigned char)g->fields[i]) * 0x9e3779b97f4a7c15u + g->rank;
  MPI_Reduce(&mine, &all, 1, MPI_UINT64_T, MPI_BXOR, 0, g->group);
  if (!g->rank)
    printf("region %d run %d: %016llx\n", region, run, (unsigned long long)all);
  fflush(stdout);
  free(g->fields);
  free(g->out);
  free(g->in);
  MPI_Comm_free(&g->group);
}
