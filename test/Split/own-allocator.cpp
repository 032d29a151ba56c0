// A program's own operator new is asked for the sizes that the source asks for.
// RUN: %S/Inputs/same-output %t %s -O2 --sluice-split-force | FileCheck %s
// CHECK: heap array of struct Item split

#include <cstdio>
#include <cstdlib>

static unsigned long requested, destroyed;
[[gnu::noinline]] void *operator new[](size_t bytes) {
  requested += bytes;
  return std::malloc(bytes);
}
[[gnu::noinline]] void operator delete[](void *block) noexcept { std::free(block); }

struct Item {
  long id = 0, weight = 1, spare = 2, extra = 3;
  ~Item() { destroyed += id * weight + spare + extra; }
};

int main(int argc, char **) {
  Item *items = new Item[100 * argc];
  for (int i = 0; i < 100 * argc; i++)
    items[i * 7 % 100].id = i;
  delete[] items;
  std::printf("%lu %lu\n", requested, destroyed);
}
