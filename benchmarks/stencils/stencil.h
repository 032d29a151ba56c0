/* What the stencil benchmarks share. Each takes a size and a number of steps, prints a hash of
   its arrays to stdout, and its rate to stderr. -DREAL chooses float or double. */
#ifndef BENCHMARKS_STENCIL_H
#define BENCHMARKS_STENCIL_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifndef REAL
#define REAL float
#endif
typedef REAL real;

/* Marks a nest whose iterations are independent. */
#ifdef _OPENMP
#define NEST _Pragma("omp parallel for")
#else
#define NEST _Pragma("spd offload")
#endif

#define SWAP(a, b)                                                                                 \
  do {                                                                                             \
    __typeof__(a) first = a;                                                                       \
    a = b;                                                                                         \
    b = first;                                                                                     \
  } while (0)

static uint64_t hash;
static double started, seconds;

static inline int argument(int argc, char **argv, int index) {
  const int value = argc == 3 ? atoi(argv[index]) : 0;
  if (value < 1) {
    fprintf(stderr, "usage: %s SIZE STEPS\n", argv[0]);
    exit(2);
  }
  return value;
}

static inline void *allocate(size_t count, size_t size) {
  void *memory = calloc(count, size);
  if (!memory) {
    fprintf(stderr, "out of memory\n");
    exit(2);
  }
  return memory;
}

/* The next of a fixed sequence of numbers in [1, 2). */
static inline real uniform(void) {
  static uint32_t state = 1;
  state = state * 1664525u + 1013904223u;
  return 1 + (real)(state >> 9) / 8388608;
}

static inline real *filled(size_t count, real scale) {
  real *array = allocate(count, sizeof *array);
  for (size_t i = 0; i < count; i++)
    array[i] = scale * uniform();
  return array;
}

static inline double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return (double)t.tv_sec + 1e-9 * (double)t.tv_nsec;
}

static inline void start(void) { started = now(); }
static inline void stop(void) { seconds = now() - started; }

/* Adds an array to the hash, and frees it. */
static inline void finish(void *array, size_t count) {
  uint64_t h = hash;
  for (size_t i = 0; i < count; i++) {
    uint64_t bits = 0;
    memcpy(&bits, (real *)array + i, sizeof(real));
    h = h * 31 + bits;
  }
  hash = h;
  free(array);
}

static inline void report(size_t cells, int steps) {
  printf("%016llx\n", (unsigned long long)hash);
  fprintf(stderr, "%.5f GCell/s\n", 1e-9 * (double)cells * steps / seconds);
}

#endif
