// An owner that is made larger is not taken to have its old size, and does not fill the stack.
// RUN: %S/Inputs/same-output %t %s -O2 --sluice-split-force | FileCheck %s

#include <cstdio>
#include <cstdlib>

#define NOINLINE __attribute__((noinline))
static volatile int length = 700;

namespace {
template <typename T> NOINLINE T *make(int n) {
  T *rows = new T[n];
  for (int i = 0; i < n; i++)
    rows[i].x = i, rows[i].key = 3 * i;
  return rows;
}
template <typename Owner> NOINLINE void print(const Owner &own) {
  double sum = 0;
  for (int i = 0; i < length; i++)
    sum += own.rows[i].x * own.rows[i].key;
  printf("%g\n", sum);
}

// A function that is called through a pointer keeps its sret parameter.
// CHECK-DAG: struct {{.*}}Returned split
struct Returned {
  double x;
  int key;
};
struct Handle {
  Returned *rows;
  ~Handle() { delete[] rows; }
};
Handle exact(int n) { return {make<Returned>(n)}; }
Handle ample(int n) { return {make<Returned>(2 * n)}; }
NOINLINE void handles() {
  Handle a = (length ? exact : ample)(length);
  Handle b = (length ? ample : exact)(length);
  print(a), print(b);
}

// CHECK-DAG: struct {{.*}}Boxed split
struct Boxed {
  double x;
  int key;
};
struct Box {
  Boxed *rows;
};
NOINLINE __attribute__((malloc, alloc_size(1))) Box *box(size_t bytes) {
  if (bytes > sizeof(Box))
    abort();
  Box *made = static_cast<Box *>(malloc(sizeof(Box)));
  made->rows = make<Boxed>(length);
  return made;
}
NOINLINE void boxes() {
  Box *a = box(length / 100), *b = box(sizeof(Box));
  delete[] b->rows;
  b->rows = make<Boxed>(2 * length);
  print(*b), print(*a);
  free(a), free(b);
}

// Each frame would grow by twice the size of a world.
// CHECK-DAG: struct {{.*}}Deep not split: {{.*}}the stack of a recursion
struct Deep {
  double x;
  int key;
};
struct Cursor {
  Deep *rows;
};
struct World {
  Deep *rows;
  char notes[500];
};
NOINLINE int descend(const Cursor &from, int depth) {
  Cursor own{from.rows + (depth & 1 ? 1 : -1)};
  return depth ? descend(own, depth - 1) % 99 + own.rows->key : 0;
}
NOINLINE void worlds() {
  World all[2];
  for (int i = 0; i < length / 350; i++) {
    all[i].rows = make<Deep>(length + i);
    print(all[i]);
  }
  printf("%d\n", descend({all[length / 999].rows + 9}, 20 * length));
}
} // namespace

int main() {
  handles(), handles();
  boxes(), boxes();
  worlds(), worlds();
}
