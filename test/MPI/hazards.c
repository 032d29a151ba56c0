// Each of these looks at the middle of a grid in a way that a call's buffers do
// not show.
// DEFINE: %{flags} = --sluice-unroll=4 --sluice-tile=8
// RUN: env OMPI_CC=clang mpicc.openmpi -shared -fPIC %S/Inputs/foreign.c -o %t.so
// RUN: %mpi-build openmpi %t %s %t.so %{flags} -Rpass-missed=sluice-offload \
// RUN:   2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: %mpi-compare openmpi 2 %t | FileCheck %s
// RUN: env MPICH_CC=clang mpicc.mpich -c %S/Inputs/foreign.c -o %t.o
// RUN: %mpi-build mpich %t %s %t.o %{flags}
// RUN: %mpi-compare mpich 1 %t | FileCheck %s
// RUN: %mpi-build openmpi %t %s %t.so %{flags} -DWINDOW
// RUN: %mpi-compare openmpi 2 %t | FileCheck %s --check-prefix=WINDOW
// RUN: %mpi-build openmpi %t %s %t.so %{flags} -DLATE
// RUN: %mpi-compare openmpi 2 %t | FileCheck %s --check-prefix=LATE

// REMARK: this call of 'MPI_Start' may touch any array {{.*}} keep its requests in a local or static variable
// CHECK: SOLVE(by_tool); depth 1 to 1
// CHECK: SOLVE(by_operation); depth 1 to 1
// CHECK: SOLVE(replaced); depth 1 to 1
// CHECK: SOLVE(copied); depth 1 to 1
// CHECK: SOLVE(by_own_function); depth 4 to 4
// CHECK: SOLVE(by_mapping); depth 1 to 1
// CHECK: SOLVE(wrapping); depth 1 to 1
// CHECK: SOLVE(by_attribute);
// WINDOW: SOLVE(by_window); depth 1 to 1
// LATE: SOLVE(by_late_operation); depth 1 to 1

#include "Inputs/plate.h"
#include <sys/mman.h>

enum { MIDDLE = W * W / 2 + W / 2 };
extern double *watched, seen;
static double *base;
void replace(MPI_Request *request, double *cell);

static void by_tool(double *u) {
  watched = u + MIDDLE;
  MPI_Barrier(torus);
  u[face[UP]] = seen;
  watched = NULL;
}

static MPI_Op operation;

static void combine(void *from, void *to, int *count, MPI_Datatype *type) {
  *(double *)to += *(double *)from + *watched;
}

static void by_operation(double *u) {
  watched = u + MIDDLE;
  MPI_Allreduce(MPI_IN_PLACE, u + face[UP], 1, MPI_DOUBLE, operation, torus);
  watched = NULL;
}

static void receive(MPI_Request *send, double *u) {
  MPI_Recv(u + face[UP], 1, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  MPI_Wait(send, MPI_STATUS_IGNORE);
}

#define replaced(u) MPI_Start(&lent), receive(&lent, u)
#define copied(u) MPI_Start(&kept), receive(&kept, u)

int MPI_Comm_size(MPI_Comm group, int *count) {
  seen += watched ? *watched : 0;
  return PMPI_Comm_size(group, count);
}

static void by_own_function(double *u) {
  watched = u + MIDDLE;
  MPI_Comm_size(torus, &size);
  u[face[UP]] = seen;
  watched = NULL;
}

/// Another rank could look at it, once it has heard from this one.
static void by_mapping(double *u) { MPI_Send(u, 0, MPI_DOUBLE, MPI_PROC_NULL, 0, torus); }

/// The index wraps round, so the loop reads more than a range from its first cell.
static void wrapping(double *u) {
  static double line[256];
  for (int i = 0; i < 40 + size; i++)
    line[i] = u[(unsigned char)(250 + i) + MIDDLE];
  for (int i = 0; i < N; i++)
    u[face[UP] + i] = line[i];
}

static int key;

static int deleted(MPI_Comm group, int which, void *cell, void *state) {
  seen += *(double *)cell;
  return MPI_SUCCESS;
}

/// MPICH calls back in the wait.
static void by_attribute(double *u) {
  MPI_Comm group;
  MPI_Request requests[2];
  MPI_Comm_dup(MPI_COMM_SELF, &group);
  MPI_Comm_set_attr(group, key, u + MIDDLE);
  MPI_Irecv(NULL, 0, MPI_INT, 0, 0, group, &requests[0]);
  MPI_Isend(NULL, 0, MPI_INT, 0, 0, group, &requests[1]);
  MPI_Comm_free(&group);
  sweep(u + (u == base ? W * W : -W * W), u);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  u[face[UP]] = seen;
}

#ifdef LATE
/// Rank 0 cannot combine anything before it has swept.
static void by_late_operation(double *u) {
  static double cell;
  MPI_Request request;
  watched = u + MIDDLE;
  if (rank)
    MPI_Recv(NULL, 0, MPI_INT, 0, 0, torus, MPI_STATUS_IGNORE);
  MPI_Iallreduce(MPI_IN_PLACE, &cell, 1, MPI_DOUBLE, operation, torus, &request);
  if (!rank) {
    sweep(u + (u == base ? W * W : -W * W), u);
    MPI_Send(NULL, 0, MPI_INT, 1, 0, torus);
  }
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  u[face[UP]] = cell;
}
#endif

#ifdef WINDOW
static MPI_Win window;

/// Rank 1 reads while rank 0 is between two messages.
static void by_window(double *u) {
  double cell = 0;
  MPI_Allreduce(MPI_IN_PLACE, &cell, 1, MPI_DOUBLE, MPI_MAX, torus);
  if (rank) {
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
    MPI_Get(&cell, 1, MPI_DOUBLE, 0, u - base + MIDDLE, 1, MPI_DOUBLE, window);
    MPI_Win_unlock(0, window);
  }
  MPI_Allreduce(&cell, u + face[UP], 1, MPI_DOUBLE, MPI_MAX, torus);
}
#endif

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  join();
  static double first[2 * W * W];
  double *grids = base = first;
#ifdef WINDOW
  MPI_Win_create(base, sizeof first, 8, MPI_INFO_NULL, torus, &window);
  SOLVE(by_window);
  MPI_Win_free(&window);
#elif defined(LATE)
  MPI_Op_create(combine, 1, &operation);
  SOLVE(by_late_operation);
#else
  SOLVE(by_tool);
  MPI_Op_create(combine, 0, &operation);
  SOLVE(by_operation);

  MPI_Request lent, kept;
  MPI_Send_init(grids, 1, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, &lent);
  replace(&lent, grids + W * W + MIDDLE);
  SOLVE(replaced);
  MPI_Send_init(grids, 1, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, &kept);
  lent = kept;
  replace(&lent, grids + W * W + MIDDLE);
  kept = lent;
  SOLVE(copied);

  SOLVE(by_own_function);
  grids = mmap(NULL, sizeof first, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  SOLVE(by_mapping);
  grids = first;
  SOLVE(wrapping);
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, deleted, &key, NULL);
  SOLVE(by_attribute);
#endif
  MPI_Finalize();
}
