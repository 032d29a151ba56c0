/* Every operation, on every pair of some values that are hard for it. */
#include "grids.h"
#include <math.h>
#include <string.h>

enum { VALUES = 16, N = VALUES * VALUES };

#define INTEGERS(T, U)                                                                             \
  static void test_##T(void) {                                                                     \
    enum { BITS = 8 * sizeof(T) };                                                                 \
    const U top = (U)1 << (BITS - 1);                                                              \
    const U values[VALUES] = {0, 1, 2, 3, 7, 100, -1, -2, -7, top, top - 1, top + 1, top / 2,      \
                              (U)0x5a5a5a5a5a5a5a5a, (U)0x1000001000001, (U)0xfedcba9876543211};   \
    static U x[N], y[N], r[14][N];                                                                 \
    static float f[2][N];                                                                          \
    static double d[2][N];                                                                         \
    for (int i = 0; i < N; i++)                                                                    \
      x[i] = values[i / VALUES], y[i] = values[i % VALUES];                                        \
    _Pragma("spd offload") for (int i = 0; i < N; i++) {                                           \
      U a = x[i], b = y[i];                                                                        \
      int divides = b && !(a == top && b == (U)-1);                                                \
      r[0][i] = (a + b) ^ (a - 5);                                                                 \
      r[1][i] = 1u * a * b - (a | b);                                                              \
      r[2][i] = divides ? (T)a / (T)b : 9;                                                         \
      r[3][i] = divides ? (T)a % (T)b : 9;                                                         \
      r[4][i] = b ? a / b : 9;                                                                     \
      r[5][i] = b ? a % b : 9;                                                                     \
      r[6][i] = (U)((T)a / 7) + (U)((T)a % -3) + a / 10;                                           \
      r[7][i] = 1u * a << b % BITS;                                                                \
      r[8][i] = a >> b % BITS;                                                                     \
      r[9][i] = (T)a >> b % BITS;                                                                  \
      r[10][i] = __builtin_elementwise_min((T)a, (T)b) ^ __builtin_elementwise_max(a, b);          \
      r[11][i] = __builtin_elementwise_max((T)a, (T)b) ^ __builtin_elementwise_min(a, b);          \
      r[12][i] = (a < b) | ((T)a < (T)b) << 1 | (a >= 7) << 2 | ((T)a > -2) << 3 | (a == b) << 4;  \
      r[13][i] = -(U)(a != b);                                                                     \
      f[0][i] = (T)a, f[1][i] = a, d[0][i] = (T)a, d[1][i] = a;                                    \
    }                                                                                              \
    SHOW(r, 14), SHOW(f, 2), SHOW(d, 2);                                                           \
  }

#define REALS(T, U, F, LEAST, MOST)                                                                \
  static void test_##T(void) {                                                                     \
    const T values[VALUES] = {0,     -0.0,      1,    -1,   2,        0.5,       -2.5, 1 / 3.0,    \
                              LEAST, 3 * LEAST, MOST, -128, INFINITY, -INFINITY, NAN,  0x1p31};    \
    static T x[N], y[N], r[12][N];                                                                 \
    static int64_t n[6][N];                                                                        \
    for (int i = 0; i < N; i++)                                                                    \
      x[i] = values[i / VALUES], y[i] = values[i % VALUES];                                        \
    _Pragma("spd offload") for (int i = 0; i < N; i++) {                                           \
      T a = x[i], b = y[i];                                                                        \
      U bits;                                                                                      \
      memcpy(&bits, &a, sizeof bits);                                                              \
      r[0][i] = a - (b - (T)0.1);                                                                  \
      r[1][i] = a / b;                                                                             \
      r[2][i] = sqrt##F(a);                                                                        \
      r[3][i] = fma##F(a, b, -(T)(1 / 9.0));                                                       \
      r[4][i] = a == b ? -a : fmin##F(a, b);                                                       \
      r[5][i] = a == b ? fabs##F(a) : fmax##F(a, b);                                               \
      r[6][i] = copysign##F(a, b) * (T)(5 * LEAST);                                                \
      r[7][i] = floor##F(a) + 4 * ceil##F(b);                                                      \
      r[8][i] = trunc##F(a);                                                                       \
      r[9][i] = round##F(a);                                                                       \
      r[10][i] = rint##F(a);                                                                       \
      r[11][i] = (float)((double)a * 0.3);                                                         \
      n[0][i] = (a < b) | !(a <= b) << 1 | (a != b) << 2 | isunordered(a, b) << 3 |                \
                islessgreater(a, b) << 4 | (a < INFINITY) << 5;                                    \
      n[1][i] = fabs##F(a) < 0x1p31 ? (int32_t)a : 9;                                              \
      n[2][i] = a > -1 && a < 0x1p32 ? (uint32_t)a : 9;                                            \
      n[3][i] = a >= -128 && a < 128 ? (int8_t)a : 9;                                              \
      n[4][i] = fabs##F(a) < 0x1p63 ? (int64_t)a : 9;                                              \
      n[5][i] = bits;                                                                              \
    }                                                                                              \
    for (int k = 0; k < 12; k++) {                                                                 \
      for (int i = 0; i < N; i++)                                                                  \
        r[k][i] = isnan(r[k][i]) ? NAN : r[k][i];                                                  \
      SHOW(r[k], N);                                                                               \
    }                                                                                              \
    SHOW(n, 6);                                                                                    \
  }

INTEGERS(int8_t, uint8_t)
INTEGERS(int16_t, uint16_t)
INTEGERS(int32_t, uint32_t)
INTEGERS(int64_t, uint64_t)
REALS(float, uint32_t, f, 0x1p-149f, 0x1.fffffep127f)
REALS(double, uint64_t, , 0x1p-1074, 0x1.fffffffffffffp1023)

/* Its arrays are too many for the parameters of a kernel, and have names of OpenCL C and C++. */
static void many(void) {
#define EACH(X)                                                                                    \
  X(class) X(new) X(local) X(kernel) X(global) X(item) X(args) X(words) X(queue) X(range) X(sycl)  \
  X(uint) X(half) X(float4) X(min) X(step) X(dot) X(t0) X(i_end) X(memory) X(M_PI_F) X(barrier)    \
  X(sluice) X(entry) X(build) X(_1)
#define MAKE(name) float *name = floats(N, seed++);
#define ADD(name) +name[i]
  int seed = 1;
  EACH(MAKE)
  float *total = floats(N, 0);
#pragma spd offload
  for (int i = 0; i < N; i++)
    total[i] = EACH(ADD);
  SHOW(total, N);
}

int main(void) {
  test_int8_t(), test_int16_t(), test_int32_t(), test_int64_t();
  test_float(), test_double();
  many();
}
