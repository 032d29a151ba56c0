// A GPU would keep its data while a log is flushed, so that does not count against it. Here it is started, though
// moving the data in each step would cost far more than the step.
// RUN: sluice-cc -O1 --sluice-targets=cpu,cuda %s -o %t
// DEFINE: %{run} = rm -f %t.mark && env STANDIN_ARCH=none STANDIN_SLOW=%t.mark OMP_NUM_THREADS=1 %t %t.log
// RUN: %{run} && test -s %t.mark
// RUN: %{run} text && test -s %t.mark

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ROWS = 32, COLUMNS = 1 << 14, PITCH = 1 << 22 };

void run(float *grid, FILE *log, const char *text) {
#pragma spd region
  while (clock() < CLOCKS_PER_SEC) {
#pragma spd offload
    for (long i = 0; i < ROWS; i++)
      for (long j = 0; j < COLUMNS; j++)
        grid[i * PITCH + j] = 1 / (1 + 2 / (1 + grid[i * PITCH + j]));
    if (text)
      fputs(text, log);
    fflush(log);
  }
}

int main(int argc, char **argv) { run(calloc((size_t)ROWS * PITCH, sizeof(float)), fopen(argv[1], "w"), argv[2]); }
