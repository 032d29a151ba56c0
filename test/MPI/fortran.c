// Fortran's bindings, called as flang calls them.
// DEFINE: %{flags} = --sluice-unroll=4 --sluice-tile=8
// RUN: %mpi-build openmpi %t %s %{flags} -lmpi_mpifh
// RUN: %mpi-compare openmpi 2 %t | FileCheck %s
// RUN: %mpi-build mpich %t %s %{flags} -lmpichfort
// RUN: %mpi-compare mpich 1 %t | FileCheck %s
// CHECK: SOLVE(blocking); depth 4 to 4
// CHECK: SOLVE(nonblocking); depth 4 to 4

#include "Inputs/plate.h"

typedef const int *In;
void mpi_init_(int *);
double mpi_wtime_(void);
void mpi_sendrecv_(void *, In, In, In, In, void *, In, In, In, In, In, int *, int *);
void mpi_isend_(void *, In, In, In, In, In, int *, int *);
void mpi_irecv_(void *, In, In, In, In, In, int *, int *);
void mpi_waitall_(In, int *, int *, int *);
void mpi_allreduce_(void *, void *, In, In, In, In, int *);

#ifdef OPEN_MPI
extern int mpi_fortran_in_place_;
#define IN_PLACE (&mpi_fortran_in_place_)
#else
extern int mpipriv1_[];
#define IN_PLACE (mpipriv1_ + 1)
#endif

static const int one = 1, eight = 8, length = N, tags[] = {0, 1, 2, 3};
static int group, types[4], real, greatest, error, statuses[8 * 6];

static void blocking(double *u) {
  for (int d = 0; d < 4; d++)
    mpi_sendrecv_(u + face[d], &one, &types[d], &peer[d], &tags[d], u + ghost[d ^ 1], &one, &types[d], &peer[d ^ 1],
                  &tags[d], &group, statuses, &error);
  mpi_allreduce_(IN_PLACE, u + face[UP], &length, &real, &greatest, &group, &error);
  u[0] = mpi_wtime_() < 0;
}

static void nonblocking(double *u) {
  int requests[8];
  for (int d = 0; d < 4; d++) {
    mpi_irecv_(u + ghost[d], &one, &types[d], &peer[d], &tags[d ^ 1], &group, &requests[d], &error);
    mpi_isend_(u + face[d], &one, &types[d], &peer[d], &tags[d], &group, &requests[4 + d], &error);
  }
  mpi_waitall_(&eight, requests, statuses, &error);
}

int main(void) {
  mpi_init_(&error);
  join();
  group = MPI_Comm_c2f(torus);
  real = MPI_Type_c2f(MPI_DOUBLE);
  greatest = MPI_Op_c2f(MPI_MAX);
  for (int d = 0; d < 4; d++)
    types[d] = MPI_Type_c2f(shape[d]);
  static double grids[2 * W * W];
  SOLVE(blocking);
  SOLVE(nonblocking);
  MPI_Finalize();
}
