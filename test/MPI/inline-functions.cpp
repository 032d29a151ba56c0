// The linker may pick another file's build of an inline function. That may free
// a persistent request, but must not make one.
// RUN: env OMPI_CXX=sluice-c++ mpicxx.openmpi -O1 -c %s -o %t.o \
// RUN:   -Rpass-missed=sluice-offload 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not='call of'

#include <mpi.h>

inline void makeHere(MPI_Request &request, float *row) {
  MPI_Recv_init(row, 64, MPI_FLOAT, 0, 0, MPI_COMM_WORLD, &request);
}
[[gnu::noinline]] inline void make(MPI_Request &request, float *row) { makeHere(request, row); }
[[gnu::noinline]] inline void drop(MPI_Request &request) { MPI_Request_free(&request); }

void solve(float *u, int n, int steps) {
  MPI_Request known, unknown;
  makeHere(known, u);
  make(unknown, u + 64);
#pragma spd region
  for (int t = 0; t < steps; t++) {
#pragma spd offload
    for (int i = 0; i < n; i++)
      u[i] += 1;
    MPI_Start(&known);
    MPI_Wait(&known, MPI_STATUS_IGNORE);
    // CHECK: :[[#@LINE+1]]:{{.*}} this call of 'MPI_Start' may touch any array
    MPI_Start(&unknown);
    MPI_Wait(&unknown, MPI_STATUS_IGNORE);
  }
  drop(known);
  drop(unknown);
}
