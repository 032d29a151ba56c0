// Each way to exchange faces lets the cascade go on, with neighbours on all
// sides, under both libraries.
// DEFINE: %{flags} = --sluice-unroll=4 --sluice-tile=8
// RUN: %mpi-build openmpi %t %s %{flags} -Rpass-missed=sluice-offload 2>&1 \
// RUN:   | not grep 'MPI_'
// RUN: %mpi-compare openmpi 4 %t | FileCheck %s --implicit-check-not=depth
// RUN: %mpi-build mpich %t %s %{flags} -O2 -fno-pic -no-pie
// RUN: %mpi-compare mpich 1 %t | FileCheck %s --implicit-check-not=depth
// CHECK-COUNT-19: ); depth 4 to 4

// A nest that only ever runs for a send has its time too.
// RUN: FileCheck %s --check-prefix=TIMED < %t.report

// A side has more cells than the host may touch one by one.
#define N 160
#include "Inputs/plate.h"

static double out[4][N], in[4][N];

static void vectors(double *u) {
  for (int d = 0; d < 4; d++)
    shift(u, d);
}

static void open_edges(double *u) {
  MPI_Status status;
  int count;
  MPI_Sendrecv(u + face[UP], N, MPI_DOUBLE, peer[UP], 0, u + ghost[DOWN], N, MPI_DOUBLE, peer[DOWN], 0, torus, &status);
  MPI_Get_count(&status, MPI_DOUBLE, &count);
  u[0] = count + (MPI_Wtime() < 0);
  // With no peer, not even the whole grid ends the cascade.
  MPI_Sendrecv(u, W, MPI_DOUBLE, MPI_PROC_NULL, 0, u + W, N * W, MPI_DOUBLE, MPI_PROC_NULL, 0, torus, &status);
}

static void post(double *u, MPI_Request *requests) {
  for (int d = 0; d < 4; d++) {
    MPI_Irecv(u + ghost[d], 1, shape[d], peer[d], d ^ 1, torus, requests++);
    MPI_Issend(u + face[d], 1, shape[d], peer[d], d, torus, requests++);
  }
}

static void polling(double *u) {
  MPI_Request requests[8];
  post(u, requests);
  for (int done = 0; !done;)
    MPI_Testall(8, requests, &done, MPI_STATUSES_IGNORE);
}

static void one_by_one(double *u) {
  MPI_Request requests[8];
  MPI_Status statuses[8];
  int which[8], count;
  post(u, requests);
  MPI_Waitany(8, requests, which, statuses);
  do
    MPI_Waitsome(8, requests, &count, which, statuses);
  while (count != MPI_UNDEFINED);
}

static void swap_buffers(void) {
  for (int d = 0; d < 4; d++)
    MPI_Sendrecv(out[d], N, MPI_DOUBLE, peer[d], d, in[d ^ 1], N, MPI_DOUBLE, peer[d ^ 1], d, torus, MPI_STATUS_IGNORE);
}

[[gnu::noinline]] static void copy(double *to, long to_step, const double *from, long from_step, int count) {
  for (int i = 0; i < count; i++)
    to[i * to_step] = from[i * from_step];
}

static void host_loops(double *u) {
  for (int d = 0; d < 4; d++)
    copy(out[d], 1, u + face[d], d < LEFT ? 1 : W, N);
  swap_buffers();
  for (int d = 0; d < 4; d++)
    copy(u + ghost[d], d < LEFT ? 1 : W, in[d], 1, N);
}

/// A nest that waits uses the last cell of each buffer.
static void counters(double *u) {
  for (int d = 0; d < 4; d++) {
    const int rows = d < LEFT ? 1 : N;
    int next = 0;
    for (int i = 0; i < rows; i++)
      for (int j = 0; j <= N - rows; j++)
        out[d][next++] = u[face[d] + i * W + j];
  }
  swap_buffers();
  for (int d = 0; d < 4; d++) {
    const int rows = d < LEFT ? 1 : N;
    const double *next = in[d];
    for (int i = 0; i < rows; i++)
      for (int j = 0; j <= N - rows; j++)
        u[ghost[d] + i * W + j] = *next++;
  }
#pragma spd offload
  for (int i = 0; i < 4; i++)
    in[i][N - 1] = u[i] += out[i][N - 1];
}

struct Buffers {
  double *out, *in;
  int rows, width, pitch;
} *buffers = &(struct Buffers){out[0], in[0], N, 1, W};

/// The addresses need loads that an empty row would skip, and wrap round.
static void awkward_loops(double *u) {
  const struct Buffers *b = buffers;
  const int rows = b->rows, width = b->width, pitch = b->pitch;
  for (unsigned i = 0; i != rows; i++)
    for (unsigned j = 0; j != width; j++)
      b->out[i * width + j] = u[(i + 2) * pitch + j - (pitch - 1)];
  swap_buffers();
  for (unsigned i = 0; i != rows; i++)
    for (unsigned j = 0; j != width; j++)
      u[(i + 1) * pitch + j] = b->in[N + i * width + j];
}

static void nests(double *u) {
  memcpy(out[UP], u + face[UP], sizeof *out);
  memcpy(out[DOWN], u + face[DOWN], sizeof *out);
  // TIMED: exchanges.c:[[@LINE+1]]", "fallbacks": 0, "seconds": {{[0.]*[1-9]}}
#pragma spd offload
  for (int i = 0; i < N; i++) {
    out[LEFT][i] = u[(i + 1) * W + 1];
    out[RIGHT][i] = u[(i + 1) * W + N];
  }
  swap_buffers();
  memcpy(u + ghost[UP], in[UP], sizeof *in);
  memcpy(u + ghost[DOWN], in[DOWN], sizeof *in);
#pragma spd offload
  for (int i = 0; i < N; i++) {
    u[(i + 1) * W] = in[LEFT][i];
    u[(i + 1) * W + N + 1] = in[RIGHT][i];
  }
}

static void packed(double *u) {
  for (int d = 0; d < 4; d++) {
    int at = 0, from = 0;
    MPI_Pack(u + face[d], 1, shape[d], out[d], sizeof *out, &at, torus);
    MPI_Sendrecv_replace(out[d], at, MPI_PACKED, peer[d], d, peer[d ^ 1], d, torus, MPI_STATUS_IGNORE);
    MPI_Unpack(out[d], at, &from, u + ghost[d ^ 1], 1, shape[d], torus);
  }
}

/// The types are made anew for each message, and so share their handles.
static void subarrays(double *u) {
  for (int d = 0; d < 4; d++) {
    MPI_Datatype types[2];
    for (int side = 0; side < 2; side++) {
      const int at = side ? ghost[d ^ 1] : face[d], rows = d < LEFT ? 1 : N;
      int sizes[] = {W, W}, counts[2], starts[2];
      counts[side] = rows, counts[!side] = N / rows;
      starts[side] = at / W, starts[!side] = at % W;
      MPI_Type_create_subarray(2, sizes, counts, starts, side ? MPI_ORDER_FORTRAN : MPI_ORDER_C, MPI_DOUBLE,
                               &types[side]);
      MPI_Type_commit(&types[side]);
    }
    MPI_Sendrecv(u, 1, types[0], peer[d], d, u, 1, types[1], peer[d ^ 1], d, torus, MPI_STATUS_IGNORE);
    MPI_Type_free(&types[0]);
    MPI_Type_free(&types[1]);
  }
}

enum { LINKS = 40 };
static double *first_grid;
static MPI_Datatype faces[2], ghosts[2], backwards, one_colour, listed, chain;

static void make_types(double *grids) {
  first_grid = grids;
  for (int g = 0; g < 4; g++) {
    MPI_Aint places[4];
    for (int d = 0; d < 4; d++)
      MPI_Get_address(grids + g % 2 * W * W + (g < 2 ? face[d] : ghost[d ^ 1]), &places[d]);
    MPI_Datatype *made = g < 2 ? &faces[g] : &ghosts[g - 2];
    MPI_Type_create_struct(4, (int[]){1, 1, 1, 1}, places, shape, made);
    MPI_Type_commit(made);
  }
  int rows[N];
  for (int i = 0; i < N; i++)
    rows[i] = i * W;
  MPI_Type_create_indexed_block(N, 1, rows, MPI_DOUBLE, &listed);
  MPI_Type_create_hvector(N, 1, -W * 8, MPI_DOUBLE, &backwards);
  MPI_Type_create_resized(MPI_DOUBLE, 0, 2L * W * 8, &one_colour);
  chain = MPI_DOUBLE;
  for (int i = 1; i < LINKS; i++)
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, i * 8L}, (MPI_Datatype[]){chain, MPI_DOUBLE}, &chain);
  MPI_Type_commit(&chain);
  MPI_Type_commit(&listed);
  MPI_Type_commit(&backwards);
  MPI_Type_commit(&one_colour);
}

static void from_bottom(double *u) {
  MPI_Sendrecv(MPI_BOTTOM, 1, faces[u != first_grid], peer[UP], 0, MPI_BOTTOM, 1, ghosts[u != first_grid], peer[DOWN],
               0, torus, MPI_STATUS_IGNORE);
}

static void other_types(double *u) {
  MPI_Sendrecv(u + face[LEFT], 1, listed, peer[LEFT], 0, u + ghost[RIGHT] + (N - 1) * W, 1, backwards, peer[RIGHT], 0,
               torus, MPI_STATUS_IGNORE);
  MPI_Sendrecv(u + face[RIGHT], N / 2, one_colour, peer[RIGHT], 0, u + ghost[LEFT], N / 2, one_colour, peer[LEFT], 0,
               torus, MPI_STATUS_IGNORE);
}

/// Each link of the type adds a cell to the one before.
static void chained(double *u) {
  MPI_Sendrecv(u + face[UP], 1, chain, peer[UP], 0, u + ghost[DOWN], LINKS, MPI_DOUBLE, peer[DOWN], 0, torus,
               MPI_STATUS_IGNORE);
}

static void neighbours(double *u) {
  MPI_Aint from[4], to[4];
  int ones[] = {1, 1, 1, 1};
  MPI_Request request;
  for (int d = 0; d < 4; d++)
    from[d] = (face[d] - 1L) * 8, to[d] = ghost[d] * 8L;
  MPI_Ineighbor_alltoallw(u + 1, ones, from, shape, u, ones, to, shape, torus, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void in_place(double *u) {
  MPI_Allreduce(MPI_IN_PLACE, u + face[UP], N, MPI_DOUBLE, MPI_MAX, torus);
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, u + face[DOWN], N / size, MPI_DOUBLE, torus);
  MPI_Barrier(torus);
}

/// Only the root's arguments count.
static void rooted(double *u) {
  int counts[] = {2, 3, 4, 5}, offsets[] = {20, 0, 10, 30};
  MPI_Bcast(u + face[LEFT], 1, shape[LEFT], size - 1, torus);
  MPI_Gatherv(u + face[DOWN], counts[rank], MPI_DOUBLE, u + face[UP], rank ? NULL : counts, rank ? NULL : offsets,
              rank ? MPI_DATATYPE_NULL : MPI_DOUBLE, 0, torus);
  MPI_Scatter(u + face[UP], N / size, rank ? MPI_DATATYPE_NULL : MPI_DOUBLE, u + face[DOWN], N / size, MPI_DOUBLE, 0,
              torus);
  MPI_Reduce(u + face[UP], u + face[DOWN], N, MPI_DOUBLE, MPI_MIN, 0, torus);
}

static void all_to_all(double *u) {
  MPI_Alltoall(u + face[UP], N / size, MPI_DOUBLE, u + face[DOWN], N / size, MPI_DOUBLE, torus);
}

struct Halo {
  int count;
  MPI_Request requests[2][8];
};

[[gnu::noinline]] void prepare(struct Halo *halo, double *grids, int count) {
  halo->count = 2 * count;
  for (int g = 0; g < 2; g++, grids += W * W)
    for (int d = 0; d < count; d++) {
      MPI_Recv_init(grids + ghost[d], 1, shape[d], peer[d], d ^ 1, torus, &halo->requests[g][2 * d]);
      MPI_Send_init(grids + face[d], 1, shape[d], peer[d], d, torus, &halo->requests[g][2 * d + 1]);
    }
}

[[gnu::noinline]] void restart(struct Halo *halo, int g) {
  MPI_Startall(halo->count, halo->requests[g]);
  MPI_Waitall(halo->count, halo->requests[g], MPI_STATUSES_IGNORE);
}

#define persistent(u) restart(&halo, (u) != grids)

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  join();
  double *grids = malloc(sizeof *grids * 2 * W * W);
  make_types(grids);
  SOLVE(vectors);
  SOLVE(open_edges);
  SOLVE(polling);
  SOLVE(one_by_one);
  SOLVE(host_loops);
  SOLVE(counters);
  SOLVE(awkward_loops);
  SOLVE(nests);
  SOLVE(packed);
  SOLVE(subarrays);
  SOLVE(from_bottom);
  SOLVE(other_types);
  SOLVE(chained);
  SOLVE(neighbours);
  SOLVE(in_place);
  SOLVE(rooted);
  SOLVE(all_to_all);

  // The second requests get the handles of the first.
  struct Halo halo;
  prepare(&halo, grids, 2);
  SOLVE(persistent);
  for (int i = 0; i < 8; i++)
    MPI_Request_free(&halo.requests[i / 4][i % 4]);
  prepare(&halo, grids, 4);
  SOLVE(persistent);
  free(grids);
  MPI_Finalize();
}
