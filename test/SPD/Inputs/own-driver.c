// Drives the core of laplace.c through its C header, as a user without Sluice's runtime would.
#if __has_include("laplace_12_core.h")
#include "laplace_12_core.h"
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

// Rows are longer than the grid's, and no array starts on a word of the bus.
enum { M = 30, N = 37, STRIDE = 41, MEMORY = 0x30000000, MAP = 1 << 20 };
static struct {
  float first, in[2][M][STRIDE], out[M][STRIDE];
} *memory, expected;
static laplace_12_core *core;

static uint64_t address(void *cell) { return MEMORY + (uint64_t)((char *)cell - (char *)memory); }

static void trip(const char *what) {
  core->status = 0;
  printf("%s: %u\n", what, laplace_12_core_run(core));
}

static void step(void) {
  float (*in)[STRIDE] = expected.in[0];
  for (int i = 1; i < M - 1; i++)
    for (int j = 1; j < N - 1; j++)
      expected.out[i][j] = (in[i][j - 1] + in[i][j + 1] + in[i - 1][j] + in[i + 1][j]) / 4.0f;
  for (int i = 0; i < M; i++)
    memcpy(in[i], expected.out[i], N * sizeof(float));
}

static void swap(int from) {
  laplace_12_core_set64(core->in_read_address, address(memory->in[from]));
  laplace_12_core_set64(core->in_write_address, address(memory->in[!from]));
}

static void compare(void) {
  const void *ours = memory->in[0], *theirs = expected.in[0];
  puts(memcmp(ours, theirs, sizeof expected.in[0]) ? "different" : "same");
}

int main(int argc, char **argv) {
  int device = open(argv[argc - 1], O_RDWR);
  core = mmap(NULL, MAP, PROT_READ | PROT_WRITE, MAP_SHARED, device, 0);
  memory = mmap(NULL, MAP, PROT_READ | PROT_WRITE, MAP_SHARED, device, sysconf(_SC_PAGESIZE));
  if (device < 0 || laplace_12_core_get64(core->id) != laplace_12_core_ID)
    return 1;
  for (int i = 0; i < M; i++)
    for (int j = 0; j < STRIDE; j++) {
      memory->in[0][i][j] = (float)(i * j % 11);
      memory->out[i][j] = (float)(i + j);
    }
  expected = *memory;
  trip("no size");

  core->size[0] = M;
  core->size[1] = N;
  core->in_read_stride = core->out_read_stride = core->in_write_stride = sizeof(float[STRIDE]);
  laplace_12_core_set64(core->out_read_address, address(memory->out));
  laplace_12_core_set_box(core->in_read, 0, M, 0, N);
  laplace_12_core_set_box(core->in_write, 0, M, 0, N);
  laplace_12_core_set_box(core->out_read, 0, M, 0, N);
  laplace_12_core_set_box(core->out_skip, 1, M - 1, 1, N - 1);
  laplace_12_core_set_box(core->step0_call0_domain, 1, M - 1, 1, N - 1);
  laplace_12_core_set_box(core->step0_call1_domain, 0, M, 0, N);
  laplace_12_core_set_box(core->step1_call0_domain, 1, M - 1, 1, N - 1);
  laplace_12_core_set_box(core->step1_call1_domain, 0, M, 0, N);
  swap(0);
  trip("two steps");

  swap(1);
  core->in_read[3] = 1 << 23;
  trip("too large");
  core->in_read[3] = N;
  core->in_read_address[0] += 2;
  trip("misaligned");
  laplace_12_core_set64(core->in_read_address, MEMORY - 8);
  trip("unreadable");
  compare();
  swap(1);
  laplace_12_core_set64(core->in_write_address, MEMORY + MAP - 64);
  trip("unwritable");

  swap(1);
  core->steps = 1;
  trip("one step");
  for (int t = 0; t < 3; t++)
    step();
  compare();
}
#endif
