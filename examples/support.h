/* What the examples share: arguments, memory, a clock and a hash of the results. */
#ifndef EXAMPLES_SUPPORT_H
#define EXAMPLES_SUPPORT_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* The number that is argument `index`, or `fallback` if there are fewer arguments. */
static inline int argument(int argc, char **argv, int index, int fallback, int least) {
  if (index >= argc)
    return fallback;
  char *end;
  const long value = strtol(argv[index], &end, 10);
  if (end == argv[index] || *end || value < least || value > INT32_MAX) {
    fprintf(stderr, "%s: argument %d must be a number, at least %d\n", argv[0], index, least);
    exit(2);
  }
  return (int)value;
}

static inline void *zeroed(size_t count, size_t size) {
  void *memory = calloc(count ? count : 1, size);
  if (!memory) {
    fprintf(stderr, "out of memory\n");
    exit(2);
  }
  return memory;
}

/* The next of a fixed sequence of numbers in [0, 1). */
static inline float uniform(void) {
  static uint32_t state = 1;
  state = state * 1664525u + 1013904223u;
  return (float)(state >> 8) / 16777216.0f;
}

static inline double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return (double)t.tv_sec + 1e-9 * (double)t.tv_nsec;
}

/* Adds bytes to a running hash, which starts at 0. */
static inline uint64_t hash(uint64_t h, const void *data, size_t bytes) {
  for (size_t i = 0; i < bytes; i++)
    h = (h + ((const unsigned char *)data)[i]) * 0x9e3779b97f4a7c15u + 1;
  return h;
}

/* The hash goes to stdout, which is the same on every run, and the rate to stderr. */
static inline void report(uint64_t h, double updates, double seconds) {
  printf("%016llx\n", (unsigned long long)h);
  fprintf(stderr, "%.3f GCell/s\n", 1e-9 * updates / seconds);
}

#endif
