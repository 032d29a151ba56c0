// Sanitizers report what they would without Sluice.
// RUN: sluice-cc -O2 -g -fsanitize=address,undefined --sluice-split-force %s -o %t
// RUN: env ASAN_OPTIONS=detect_leaks=0 %t
// RUN: env ASAN_OPTIONS=symbolize=0 not %t past-the-end 2>&1 | FileCheck %s
// CHECK: heap-buffer-overflow

#include <stdlib.h>
struct pair {
  long key;
  int tag;
};
static volatile int count = 10;

int main(int argc, char **argv) {
  struct pair *a = calloc(count, sizeof *a);
  a[count - 2 + argc].key = 1;
  int result = a[count / 2].key + a[count / 2].tag;
  free(a);
  return result;
}
