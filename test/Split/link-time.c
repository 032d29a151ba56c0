// With -flto an array is split across files, and its loop is vectorised afterwards.
// RUN: sluice-cc -O3 -flto -c -DKERNEL %s -o %t.kernel.o
// RUN: sluice-cc -O3 -flto -fuse-ld=lld %s %t.kernel.o -o %t -Rpass='sluice|loop-vectorize' 2>&1 | FileCheck %s
// RUN: %t | FileCheck %s --check-prefix=RESULT
//
// Options reach the link in the bitcode.
// RUN: sluice-cc -O3 -flto --sluice-split=off -c %s -o %t.off.o
// RUN: sluice-cc -O3 -flto -fuse-ld=lld %t.off.o %t.kernel.o -o %t -Rpass=sluice 2>&1 | count 0
//
// ThinLTO works file by file.
// RUN: sluice-cc -O3 -flto=thin -c -DKERNEL %s -o %t.thin.o
// RUN: sluice-cc -O3 -flto=thin -fuse-ld=lld %s %t.thin.o -o %t && %t | FileCheck %s --check-prefix=RESULT

// CHECK: heap array of struct body split
// CHECK: vectorized loop
// RESULT: 6000000

struct body {
  float x, v;
  double rest[7];
};
extern struct body *bodies;
void *allocate(unsigned long bytes), advance(int n);

#ifdef KERNEL
void *calloc(unsigned long, unsigned long);
struct body *bodies;
void *allocate(unsigned long bytes) { return calloc(1, bytes); }
void advance(int n) {
  for (int i = 0; i < n; i++)
    bodies[i].x += bodies[i].v;
}
#else
int printf(const char *, ...);
int main(int argc, char **argv) {
  int n = 100000 * argc, sum = 0;
  bodies = allocate(n * sizeof *bodies);
  for (int i = 0; i < n; i++)
    bodies[i].v = 2;
  for (int step = 0; step < 30; step++)
    advance(n);
  for (int i = 0; i < n; i++)
    sum += bodies[i].x + bodies[i].rest[i & 3];
  printf("%d\n", sum);
}
#endif
