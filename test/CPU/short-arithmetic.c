// Arithmetic on bytes and shorts runs in 16-bit lanes wherever its values fit them, and integers
// are divided in vectors.
//
// RUN: clang -w -O2 -fwrapv -march=native %s -o %t.plain && %t.plain > %t.expected
// RUN: sluice-cc -Werror=pass-failed -fverify-intermediate-code -O2 -fwrapv -march=native %s -o %t
// RUN: env SLUICE_OFFLOAD=mandatory %offloaded %t.expected %t
// RUN: %if x86_64-host %{ sluice-cc -Werror=pass-failed -fverify-intermediate-code -O2 -fwrapv -march=native -mno-avx512f %s -o %t %}
// RUN: env SLUICE_DEVICE=cpu %t | diff %t.expected -
// RUN: %if x86_64-host %{ sluice-cc -fverify-intermediate-code -O1 -march=x86-64-v4 -c %s -o %t.o %}
// RUN: %if x86_64-host %{ sluice-cc -O0 -mavx2 -S -emit-llvm %s -o - | FileCheck %s %}

#include "Inputs/grids.h"

#define CASE(Name, Type, Value)                                                       \
  static void Name(int n, int m, int steps) {                                         \
    Type *a = (Type *)ARRAY(uint8_t, n * m * sizeof(Type), 256);                      \
    Type *b = (Type *)ARRAY(uint8_t, n * m * sizeof(Type), 256);                      \
    STEPS NEST(1, n, 1, m) {                                                          \
      const int x = a AT(0, 0), y = a AT(-1, 0), z = a AT(0, -1), old = b AT(0, 0);   \
      b AT(0, 0) = (Type)(Value);                                                     \
    }                                                                                 \
  }
#define CLAMP(X) ((X) < 0 ? 0 : (X) > 255 ? 255 : (X))

// CHECK: define {{.*}} @sluice.run.short_arithmetic_[[#@LINE+3]].{{[0-9]+}}(
// CHECK-NOT: div <{{[0-9]+}} x i32>
// CHECK: udiv <32 x i16>
CASE(mean, uint8_t, (x + 2 * y + z + old + 2) / 5)
// CHECK: define {{.*}} @sluice.run.short_arithmetic_[[#@LINE+2]].{{[0-9]+}}(
// CHECK: sdiv <32 x i16>
CASE(sharpen, uint8_t, CLAMP((9 * x - 2 * y - 2 * z - old) / 3))
// Each of these needs all 16 bits, without a sign.
CASE(products, uint8_t, (x * y > z * old ? x * y / 251 : z * old % 257) + (x * z >> 8))
// One side has a sign and the other the top bit, so no 16 bits hold both.
CASE(mixedSigns, uint8_t, (x * y > z - old) + (x - y < z * old ? 2 : 4) + (x * y + z * 3) / 300)
CASE(unsignedOfNegative, int8_t, (unsigned)(x + y) / 7 + ((unsigned)(z - old) >> 13) + ((unsigned)x < (unsigned)y))
CASE(shorts, int16_t, (x > y ? x : y) / 3 + z % 10 + ((x + old) >> 1) + (-z > y))
CASE(unsignedShorts, uint16_t, (x > y ? x : y) / 3 + (z >> 15) + (x + old) / 2 + (z - old < 5))

// The mask is bit 16 of a product.
static void oneBit(int n, int m, int steps) {
  uint8_t *a = ARRAY(uint8_t, n * m, 256), *b = ARRAY(uint8_t, n * m, 256);
  NEST(1, n, 1, m) {
    const unsigned _BitInt(1) Bit = ((a AT(0, 0) * a AT(-1, 0) * a AT(0, -1) >> 8) + 3) >> 8;
    if (Bit)
      b AT(0, 0) = 1;
  }
}

// CHECK: define {{.*}} @sluice.run.short_arithmetic_[[#@LINE+3]].{{[0-9]+}}(
// CHECK: fdiv <8 x double>
#define DIVISOR (t % 4 ? (y & 0x7fffffff) >> i % 31 | 1 : y / 2 | 2)
CASE(quotients, int, x / DIVISOR + 3 * (z % DIVISOR) + (x & 1 ? 1 : 2) * (j % 5 ? old / (j % 5) : 7))
CASE(unsignedQuotients, unsigned, ((unsigned)x >> t % 2) / (unsigned)DIVISOR + (unsigned)z % (t + 1))

// CHECK: define {{.*}} @sluice.run.short_arithmetic_[[#@LINE+2]].{{[0-9]+}}(
// CHECK: sdiv <4 x i32>
CASE(longQuotients, int64_t,
     (i % 2 ? x : x & 0x7fffffffL) % 3 + ((uint64_t)y >> t % 2 * 34) / (j + 1UL) + (z & 255L) / -7)

int main(void) {
  RUN(mean);
  RUN(sharpen);
  RUN(products);
  RUN(mixedSigns);
  RUN(unsignedOfNegative);
  RUN(shorts);
  RUN(unsignedShorts);
  RUN(oneBit);
  RUN(quotients);
  RUN(unsignedQuotients);
  RUN(longQuotients);
}
