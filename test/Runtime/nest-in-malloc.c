// The runtime calls malloc and free, so nests within the program's own run as written.
//
// RUN: sluice-cc -O1 -Rpass=sluice-offload %s -o %t 2>&1 | FileCheck %s
// RUN: env SLUICE_DEVICE=cpu %t

#include <stddef.h>

void *__libc_malloc(size_t);
void __libc_free(void *);

static void poison(unsigned char *bytes, size_t size) {
#pragma spd offload
  for (size_t i = 0; i < size; i++)
    bytes[i] = i ^ 0xa5;
}

// CHECK-COUNT-2: warning: {{.*}} needs a function that the program's malloc and free do not use
void *malloc(size_t size) {
  void *block = __libc_malloc(size);
  poison(block, block ? size : 0);
  return block;
}

static void release(void *block) {
  unsigned char *bytes = block;
#pragma spd offload
  for (int i = 0; i < (block ? 8 : 0); i++)
    bytes[i] = i;
  __libc_free(block);
}

void free(void *) __attribute__((alias("release")));

int main(void) {
  void *(*volatile allocate)(size_t) = malloc;
  unsigned char *bytes = allocate(100000);
  // CHECK: remark: nest offloaded
#pragma spd offload
  for (int i = 0; i < 100000; i++)
    bytes[i] += 2;
  return bytes[1] != 0xa6;
}
