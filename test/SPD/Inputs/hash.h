#include <stddef.h>
#include <stdio.h>

static void hash(const char *name, const void *data, size_t size) {
  unsigned long long h = 0;
  for (size_t i = 0; i < size; i++)
    h = h * 1099511628211u + ((const unsigned char *)data)[i];
  printf("%s %016llx\n", name, h);
}
#define HASH(array) hash(#array, array, sizeof array)

// In [1, 2).
static double noise(void) {
  static unsigned seed = 1;
  seed = seed * 1664525u + 1013904223u;
  return 1 + (seed >> 8) / 16777216.0;
}
