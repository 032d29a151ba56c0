// What the ranks of a job share: a report, a trace, the processors and their
// fate.
// RUN: %mpi-build openmpi %t %s -O2
// RUN: export SLUICE_REPORT=%t.report SLUICE_TRACE=%t.trace

// A second job replaces the files of the first.
// RUN: %mpi-launch openmpi 3 %t && %mpi-launch openmpi 2 %t
// RUN: grep -o '"rank": [0-9]*' %t.report | sort | FileCheck %s --implicit-check-not=rank
// RUN: python3 -m json.tool %t.trace | grep '"rank"' | sort -u \
// RUN:   | FileCheck %s --implicit-check-not=rank
// CHECK: "rank": 0
// CHECK-NEXT: "rank": 1

// Rank 1 runs its queue early in step 3, and yet ends its later batches in the
// same steps as rank 0. Nobody races.
// RUN: env SLUICE_DEVICE= %mpi-launch openmpi 2 %t
// RUN: grep -o '"rank": .*"steps": [0-9]*' %t.trace | sed 's/,.*steps":/ steps/' \
// RUN:   | sort -s -k 2,2 | FileCheck %s --check-prefix=BATCH --match-full-lines
// BATCH-COUNT-4: "rank": 0 steps 4
// BATCH-NEXT: "rank": 0 steps 2
// BATCH-NEXT: "rank": 1 steps 3
// BATCH-NEXT: "rank": 1 steps 1
// BATCH-COUNT-3: "rank": 1 steps 4
// BATCH-NEXT: "rank": 1 steps 2

// With as many ranks on the node as processors, none starts a worker.
// RUN: env -u OMP_NUM_THREADS -u SLUICE_REPORT \
// RUN:   %mpi-launch openmpi 1 env OMPI_COMM_WORLD_LOCAL_SIZE=4096 %t threads \
// RUN:   | FileCheck %s --check-prefix=THREADS
// THREADS: 0 new threads

// A program without MPI is no rank.
// RUN: echo 'float a[9999]; int main() { _Pragma("spd offload") for (int i = 0; i < 9999; i++) a[i]++; }' \
// RUN:   | sluice-cc -O2 -xc - -o %t.alone
// RUN: %mpi-launch openmpi 1 %t.alone && grep launches %t.report && not grep '"rank"' %t.report

// One rank stops, and its exit handler would wait for the other.
// RUN: %mpi-launch openmpi 2 %t stop 2> %t.log; test $? = 1
// RUN: FileCheck %s --check-prefix=STOP < %t.log
// RUN: %mpi-build mpich %t %s -O2
// RUN: %mpi-launch mpich 2 %t stop 2> %t.log; test $? != 124
// RUN: FileCheck %s --check-prefix=STOP < %t.log
// RUN: grep '"rank": 1' %t.report
// STOP: sluice: error: {{.*}}SLUICE_OFFLOAD=mandatory

#define N 1200
#include "Inputs/plate.h"
#include <sys/stat.h>
#include <unistd.h>

static void leave(void) { MPI_Finalize(); }

static long threads(void) {
  struct stat tasks;
  stat("/proc/self/task", &tasks);
  return (long)tasks.st_nlink;
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  join();
  atexit(leave);
  const char *mode = argc > 1 ? argv[1] : "";
  const long before = threads();
  double *u = calloc(2L * W * W, sizeof *u), *v = u + W * W;
  if (*mode == 's') {
    setenv("SLUICE_OFFLOAD", "mandatory", 1);
    v = rank ? u + 1 : v;
  }
#pragma spd region
  for (int t = 0; t < (*mode == 't' ? 100 : 18); t++) {
    for (int d = 0; d < 4; d++)
      shift(u, d);
    sweep(u, v);
    if (rank == 1 && t == 2)
      usleep(1);
    double *old = u;
    u = v, v = old;
  }
  if (*mode == 't')
    printf("%ld new threads\n", threads() - before);
}
