// Runs each TEST(name) { ... } of a file on fresh grids of n x m cells, and
// prints a hash of all the grids after it.
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PARAMETERS                                                             \
  int n, int m, int steps, float *a, float *b, float *c, double *x, double *y, \
      unsigned char *id
#define TEST(name)                                                             \
  static void name(PARAMETERS);                                                \
  __attribute__((constructor)) static void add_##name(void) {                  \
    names[count] = #name, tests[count++] = name;                               \
  }                                                                            \
  __attribute__((noinline)) static void name(PARAMETERS)

static void (*tests[64])(PARAMETERS);
static const char *names[64];
static int count;

static void show(const void *data, size_t bytes) {
  uint64_t hash = 0xcbf29ce484222325u;
  for (size_t i = 0; i < bytes; i++)
    hash = (hash ^ ((const unsigned char *)data)[i]) * 0x100000001b3u;
  printf(" %016llx", (unsigned long long)hash);
}

int main(int argc, char **argv) {
  int n = atoi(argv[1]), m = n + 5, steps = atoi(argv[2]);
  // Room for a third dimension of 8, and for a margin before each grid.
  size_t margin = 2 * m + 8, cells = margin + 8 * (size_t)(n + 4) * (m + 4) + 512;
  float *f = (float *)malloc(3 * cells * sizeof *f);
  double *d = (double *)malloc(2 * cells * sizeof *d);
  unsigned char *id = (unsigned char *)malloc(cells);
  for (int test = 0; test < count; test++) {
    uint32_t seed = 1;
    for (size_t i = 0; i < 3 * cells; i++) {
      seed = seed * 1664525u + 1013904223u;
      f[i] = (float)(seed >> 8) / 16777216.0f + 0.25f;
      d[i % (2 * cells)] = f[i] / 3.0;
      id[i % cells] = (unsigned char)(seed >> 30);
    }
    printf("%s", names[test]);
    tests[test](n, m, steps, f + margin, f + cells + margin, f + 2 * cells + margin, d + margin, d + cells + margin,
                id + margin);
    show(f, 3 * cells * sizeof *f);
    show(d, 2 * cells * sizeof *d);
    show(id, cells);
    printf("\n");
  }
  free(f), free(d), free(id);
}
