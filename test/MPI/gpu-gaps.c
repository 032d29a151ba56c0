// A launch that waits for a GPU may run after the host has announced a store,
// and before it has made it. The device must not keep the old bytes.
// RUN: rm -rf %t.code && %mpi-build openmpi %t %s --sluice-targets=cuda \
// RUN:   --sluice-unroll=4 --sluice-emit-dir=%t.code
// RUN: export SLUICE_DEVICE=cuda STANDIN_CODE=%t.code
// RUN: %mpi-compare openmpi 1 %t

#include "Inputs/plate.h"

/// Its launch waits for the device, and will take the first columns along.
static inline void middle(double *u) {
#pragma spd offload
  for (int i = 1; i <= N; i++)
    for (int j = 4; j < N - 1; j++)
      u[i * W + j] = u[i * W + j] * 0.5 + 1;
}

/// The buffer makes that launch run, between the status's touch and its store.
static inline void status(double *u) {
  static double cell;
  middle(u);
  MPI_Sendrecv(u + W + 8, 1, MPI_DOUBLE, 0, 0, &cell, 1, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, (MPI_Status *)(u + 5 * W));
}

/// So does the touch that is one too many.
static inline void many_loops(double *u) {
  middle(u);
  for (int k = 0; k < 20; k++) {
    for (int i = 0; i <= size; i++)
      u[(1 + 2 * k + i) * W] += k;
    MPI_Wtime();
  }
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  join();
  double *grids = malloc(sizeof *grids * 2 * W * W);
  SOLVE(status);
  SOLVE(many_loops);
  free(grids);
  MPI_Finalize();
}
