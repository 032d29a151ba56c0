// A step whose first nests are fast, and whose later ones are slow, starts the GPU before it ends.
// RUN: sluice-cc -O1 --sluice-targets=cpu,cuda %s -o %t
// RUN: rm -f %t.mark && env STANDIN_ARCH=none STANDIN_SLOW=%t.mark OMP_NUM_THREADS=1 %t %t.mark

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum { NESTS = 16, CELLS = 1 << 20, PAGE = 4096 };
static float (*u)[CELLS];
static const char *mark;

// The sixth nest is slow. The last waits for the driver to start.
static void admit(int number) {
  static int calls;
  if (!calls++) {
    usleep(300000);
    mprotect(u[5], PAGE, PROT_READ | PROT_WRITE);
    return;
  }
  for (int tries = 0; tries < 3000 && access(mark, F_OK); tries++)
    usleep(10000);
  _exit(access(mark, F_OK) != 0);
}

static void nest(float *row) {
#pragma spd offload
  for (int i = 0; i < CELLS; i++)
    row[i] = ((((((row[i] + 1) * 3 + 2) * 5 + 3) * 7 + 4) * 9 + 5) * 11 + 6) / (row[i] + 7);
}

#define FOUR(k) nest(grid[k]), nest(grid[(k) + 1]), nest(grid[(k) + 2]), nest(grid[(k) + 3])

int main(int argc, char **argv) {
  mark = argv[1];
  u = mmap(0, NESTS * sizeof *u, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  float (*const grid)[CELLS] = u;
  mprotect(u[5], PAGE, PROT_NONE);
  mprotect(u[NESTS - 1], PAGE, PROT_NONE);
  signal(SIGSEGV, admit);
#pragma spd region
  for (int t = 0; t < 8; t++) {
    FOUR(0), FOUR(4), FOUR(8), FOUR(12);
  }
  return 2;
}
