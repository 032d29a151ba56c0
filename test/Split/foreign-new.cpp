// An operator new in another file is asked for the sizes that the source asks for.
// RUN: clang++ -O2 -DOTHER -c %s -o %t.o
// RUN: %S/Inputs/same-output %t %s %t.o -O2 --sluice-split-force | FileCheck %s

#include <cstdio>
#include <cstdlib>

#ifdef OTHER
void *operator new[](size_t bytes) {
  std::printf("new %zu\n", bytes);
  return std::malloc(bytes);
}
void operator delete[](void *block) noexcept { std::free(block); }
#else
#define NOINLINE __attribute__((noinline))
#define BODY long id = 0, weight = 1, spare = 2;
static volatile long unknown = 100;
static long total;

template <typename T> static NOINLINE void use(T *&items, long n) {
  for (long i = 0; i < n; i++)
    items[i * 7 % n].id = i;
  for (long i = 0; i < n; i++)
    total += items[i].id * items[i].weight + items[i].spare;
}

// CHECK-DAG: heap array of struct Exact split
struct Exact {
  BODY
};
template <typename T> NOINLINE void once(long n) {
  T *items = new T[n];
  use(items, n);
  delete[] items;
}

// Each block would have to record its length, as the owner is too large to note it.
// CHECK-DAG: heap array of struct Listed not split: {{.*}}[BlockWouldGrow]
struct Listed {
  BODY
};
static Listed *lists[300];

int main() {
  once<Exact>(unknown);
  for (long i = 0; i < unknown % 97; i++)
    lists[i] = new Listed[unknown + i];
  for (long i = 0; i < unknown % 97; i++)
    use(lists[i], unknown + i);
  std::printf("%ld\n", total);
}
#endif
