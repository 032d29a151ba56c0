/* Arrays of varied numbers, and a hash to compare them by. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static inline float next(uint32_t *state) {
  *state = *state * 1664525u + 1013904223u;
  return 1.0f + (float)(*state >> 8) / 16777216.0f;
}

static inline float *floats(size_t count, uint32_t seed) {
  float *p = malloc(count * sizeof *p);
  for (size_t i = 0; i < count; i++)
    p[i] = next(&seed);
  return p;
}

static inline double *doubles(size_t count, uint32_t seed) {
  double *p = malloc(count * sizeof *p);
  for (size_t i = 0; i < count; i++)
    p[i] = next(&seed) / 3.0;
  return p;
}

static inline uint64_t hash(const void *p, size_t bytes) {
  uint64_t h = 0;
  for (size_t i = 0; i < bytes; i++)
    h = (h ^ ((const unsigned char *)p)[i]) * 0x100000001b3u + 1;
  return h;
}

#define SHOW(array, count)                                                                         \
  printf(#array " %016llx\n", (unsigned long long)hash(array, (count) * sizeof *(array)))
