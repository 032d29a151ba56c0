// On a GPU only the faces cross the bus, and each rank of a node takes another.
// RUN: rm -rf %t.code && %mpi-build openmpi %t %s --sluice-targets=cuda \
// RUN:   --sluice-emit-dir=%t.code
// RUN: export SLUICE_DEVICE=cuda STANDIN_CODE=%t.code STANDIN_GPUS=2
// RUN: %mpi-compare openmpi 3 %t 2> %t.log
// RUN: sort %t.log | FileCheck %s --check-prefix=TAKEN
// TAKEN-COUNT-2: stand-in: GPU 0
// TAKEN-NEXT: stand-in: GPU 1

// Ten further steps move two rows each way, ten times. Twice that is allowed.
// RUN: cp %t.report %t.short && %mpi-compare openmpi 3 %t longer
// RUN: python3 %S/Inputs/bytes.py %t.short %t.report $((2 * 10 * 2 * 48 * 8))

static int steps;
#define STEPS steps
#include "Inputs/plate.h"

static void rows(double *u) {
  shift(u, UP);
  shift(u, DOWN);
}

/// The interior takes the column's surroundings to the device, while MPI has yet
/// to fill it.
static void late_column(double *u, double *v) {
  MPI_Request request;
  MPI_Irecv(u + ghost[LEFT], 1, shape[LEFT], 0, 0, MPI_COMM_SELF, &request);
#pragma spd offload
  for (int i = 1; i <= N; i++)
    for (int j = 2; j < N; j++)
      v[i * W + j] = u[i * W + j - 1] + u[i * W + j + 1];
  static double column[N];
  column[steps++ % N] = 3;
  MPI_Send(column, N, MPI_DOUBLE, 0, 0, MPI_COMM_SELF);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  join();
  static double grids[2 * W * W];
  steps = argc > 1 ? 14 : 4;
  SOLVE(rows);

  steps = 0;
#pragma spd region
  while (steps < 4) {
    late_column(grids, grids + W * W);
    sweep(grids, grids + W * W);
#pragma spd offload
    for (int i = 1; i <= N; i++)
      grids[i * W + 1] += grids[W * W + i * W + 1];
  }
  show("late_column", grids);
  MPI_Finalize();
}
