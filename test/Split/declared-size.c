// A block grows by the gaps between its columns, so its maker no longer says how large it is.
// RUN: sluice-cc -O2 --sluice-split-force -Rpass=sluice-split -S -emit-llvm %s -o - 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not='allocsize(0,1)'
// CHECK: struct row split into

#include <stdlib.h>

struct row {
  int x, y, z;
};
static volatile size_t count = 4096, size = sizeof(struct row);

static __attribute__((noinline, malloc, alloc_size(1, 2))) struct row *make(size_t rows, size_t each) {
  struct row *block = malloc(4096 * sizeof *block);
  for (size_t i = 0; i < rows; i++)
    block[i] = (struct row){i, 2 * i, each};
  return block;
}

int last(void) {
  struct row *row = make(count, size) + (count & 4095);
  return row->x + row->y + row->z;
}
