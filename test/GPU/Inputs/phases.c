/* Large sums in source order, and recurrences. The argument is the length of a row. */
#include "grids.h"
#include <math.h>

static long rows, columns, cells;

static void dot(const char *what, double sum, const double *x, const double *y) {
#pragma spd offload
  for (long i = 0; i < cells; i++)
    sum += x[i] * y[i];
  printf("%s %a\n", what, isnan(sum) ? NAN : sum);
}

static void total(const char *what, float sum, const float *x) {
#pragma spd offload
  for (long i = 0; i < cells; i++)
    sum += x[i];
  printf("%s %a\n", what, sum);
}

static void sums(void) {
  double *x = doubles(cells, 1), *y = doubles(cells, 2);
  float *f = floats(cells, 3);
  dot("grows", 0, x, y);
  dot("changes sign", -0.1 * cells, x, y);
  for (long i = 0; i < cells; i++)
    y[i] = i < cells / 2 ? -0.0 : ldexp(1, (int)(i * 2100 / cells) - 2100);
  dot("starts late", -0.0, x, y);
  for (long i = 0; i < cells; i++)
    y[i] = x[(i * 7 + 1) % cells] - 0.5;
  dot("cancels", 0, x, y);
  y[cells / 3] = INFINITY, y[cells - 9] = -INFINITY;
  dot("overflows", 0, x, y);
  total("drifts", 0x1p24f - cells, f);
  for (long i = 0; i < cells; i++)
    f[i] = (int)(f[i] * 4) % 4;
  total("has ties", 0x1p24f + 2, f);
  for (long i = 0; i < cells; i++)
    f[i] = 1;
  total("stalls", 0x1p24f - 999, f);
}

/* Terms that are stored, overwritten or skipped, beside accumulators that need no order. */
static void several(void) {
  double *u = doubles(cells, 4), *r = doubles(cells, 5), norm = 0, rest = 1e9, most = 0;
  long count = 0, m = columns;
#pragma spd offload
  for (long i = 1; i < rows; i++)
    for (long j = 1; j < m; j++) {
      double old = r[i * m + j];
      double now = r[i * m + j] = old - 0.5 * u[(i - 1) * m + j];
      norm += now * now;
      rest -= old;
      if (old > 0.5)
        rest += 1 / (old - 0.4);
      most = fmax(most, fabs(now));
      count += now > 0.25;
    }
  printf("%a %a %a %ld\n", norm, rest, most, count);
  SHOW(r, cells);
}

static void sweeps(void) {
  double *a = doubles(cells, 6), change = 0, most = 0;
  long m = columns;
#pragma spd offload
  for (long i = 1; i < rows - 1; i++)
    for (long j = 2; j < m - 2; j++)
      a[i * m + j] = 0.3 * (a[(i - 1) * m + j + 2] + a[i * m + j - 1] + a[(i + 1) * m + j - 1]);
#pragma spd offload
  for (long i = 1; i < rows - 1; i++)
    for (long j = 1; j < m - 1; j++) {
      double step = 0.4 * (a[(i - 1) * m + j] + a[i * m + j - 1]) - a[i * m + j];
      a[i * m + j] += step;
      change += step * step;
      most = fmax(most, fabs(step));
    }
  printf("%a %a\n", change, most);
  long n = (long)cbrt(cells);
#pragma spd offload
  for (long i = 1; i < n; i++)
    for (long j = 1; j < n - 1; j++)
      for (long k = 1; k < n - 1; k++)
        a[(i * n + j) * n + k] =
            0.3 * (a[((i - 1) * n + j + 1) * n + k + 1] + a[(i * n + j - 1) * n + k + 1] + a[(i * n + j) * n + k - 1]);
  SHOW(a, cells);
}

/* Sums that pass one power of two or many in a tile, upward and downward, from inexact guesses. */
static void climbs(void) {
  double *x = doubles(cells, 7), *y = doubles(cells, 8);
  for (int span = 30; span < 600; span *= 2) {
    for (long i = 0; i < cells; i++)
      y[i] = exp2((double)i * span / cells);
    dot("climbs", 1, x, y);
  }
  for (long i = 0; i < cells; i++)
    y[i] = sin(i / 90.0) + 0.01;
  dot("swings", -300, x, y);
}

int main(int count, char **words) {
  columns = count > 1 ? atol(words[1]) : 211;
  rows = columns * 3 / 4;
  cells = rows * columns;
  sums();
  several();
  sweeps();
  climbs();
}
