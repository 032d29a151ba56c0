/* Measures the machine's limits on all OpenMP threads, and prints two numbers: the bytes a second
   that a copy beyond the cache reads and writes, and the float operations a second, with a
   multiply-add as one. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef __AVX512F__
enum { LANES = 16, CHAINS = 10 };
#elif defined __AVX__
enum { LANES = 8, CHAINS = 7 };
#else
enum { LANES = 4, CHAINS = 7 };
#endif
enum { TRIES = 4, CELLS = 1 << 25, ROUNDS = 1 << 21 };
typedef float Vector __attribute__((ext_vector_type(LANES)));

static volatile float one = 1, sink;

static double bandwidth(float *a, float *b) {
  const float scale = one;
  const double start = omp_get_wtime();
#pragma omp parallel for
  for (int i = 0; i < CELLS; i++)
    b[i] = scale * a[i] + scale;
  return 2.0 * CELLS * sizeof *a / (omp_get_wtime() - start);
}

/* Sums beside multiply-adds, because some processors have separate units for them. */
__attribute__((min_vector_width(32 * LANES))) static float spin(Vector factor) {
  Vector products[CHAINS], sums[CHAINS], total = 0;
  for (int c = 0; c < CHAINS; c++)
    products[c] = one, sums[c] = one;
  for (int round = 0; round < ROUNDS; round++)
#pragma unroll
    for (int c = 0; c < CHAINS; c++) {
      products[c] = products[c] * factor + factor;
      sums[c] += factor;
    }
  for (int c = 0; c < CHAINS; c++)
    total += products[c] + sums[c];
  return __builtin_reduce_max(total);
}

static double arithmetic(void) {
  const double start = omp_get_wtime();
#pragma omp parallel
  sink = spin((Vector)one);
  return 2.0 * LANES * CHAINS * ROUNDS * omp_get_max_threads() / (omp_get_wtime() - start);
}

static double greater(double a, double b) { return a > b ? a : b; }

int main(void) {
  float *a = calloc(CELLS, sizeof *a), *b = calloc(CELLS, sizeof *b);
  if (!a || !b) {
    fprintf(stderr, "out of memory\n");
    return 2;
  }
  double bytes = 0, operations = 0;
  for (int i = 0; i < TRIES; i++) {
    bandwidth(a, b);
    bytes = greater(bytes, bandwidth(b, a));
    operations = greater(operations, arithmetic());
  }
  sink = a[CELLS / 2];
  printf("%g %g\n", bytes, operations);
  free(a), free(b);
}
