// An address that initialises a number escapes, even if only another file reads that number.
// RUN: clang -O2 -DOTHER -c %s -o %t.o
// RUN: %S/Inputs/same-output %t %s %t.o -O2 | FileCheck %s
// RUN: %S/Inputs/same-output %t %s %t.o -O2 -flto -fuse-ld=lld --sluice-split-force | FileCheck %s

#include <stdint.h>
#include <stdio.h>

enum { N = 100000 };
struct cell {
  int hot, warm, cold[14];
};
int peek(int i);

#ifdef OTHER
extern uintptr_t start, tagged;
int peek(int i) { return ((struct cell *)start)[i].warm + ((struct cell *)(tagged - 1))[i].warm; }
#else
// CHECK-DAG: 'plain' not split: {{.*}}[AddressAsInteger]
// CHECK-DAG: 'moved' not split: {{.*}}[AddressAsInteger]
// CHECK-DAG: 'hidden' split
static struct cell plain[N], moved[N], hidden[N];
uintptr_t start = (uintptr_t)plain, tagged = (uintptr_t)moved + 1;
volatile int three = 3;

int main(void) {
  plain[three].warm = moved[three].warm = hidden[three].warm = 7;
  long sum = 0;
  for (int round = 0; round < 20; round++)
    for (int i = 0; i < N; i++)
      sum += (plain[i].hot += i) + (moved[i].hot += i) + (hidden[i].hot += i);
  printf("%ld %d %d\n", sum, peek(three), plain[three].warm + moved[three].warm + hidden[three].warm);
}
#endif
