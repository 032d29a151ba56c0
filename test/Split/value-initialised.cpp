// The zeros of new T[n]() are a fill of whole elements.
// RUN: %S/Inputs/same-output %t %s -O2 --sluice-split-force | FileCheck %s
// CHECK-DAG: heap array of struct bare split
// CHECK-DAG: heap array of struct owned split
// CHECK-DAG: heap array of struct even split
// CHECK-DAG: heap array of struct wide split
// CHECK-DAG: heap array of 48-byte records split
#include <cstdio>
#include <memory>
#include <vector>

struct bare {
  long a, b, c;
};
struct owned {
  long a, b, c, d, e;
};
struct even {
  long a, b, c, d;
};
struct alignas(64) wide {
  long a, b, c;
};
struct walked {
  long a, b, rest[4];
};
static volatile int unknown = 50;

template <class T> static long use(T *p) {
  for (int i = 0; i < unknown; i += 2)
    p[i].a = i, p[i].b = 2L * i;
  long sum = 0;
  for (int i = 0; i < unknown; i++)
    sum += p[i].a * p[i].b + p[i].c;
  return sum;
}

int main() {
  bare *first = new bare[unknown]();
  auto second = std::make_unique<owned[]>(unknown);
  auto third = std::make_unique<even[]>(unknown);
  std::printf("%ld %ld %ld\n", use(first), use(second.get()), use(third.get()));
  delete[] first;
  if (wide *fourth = new (std::nothrow) wide[unknown]())
    std::printf("%ld\n", use(fourth));
  // Only the cursors tell how long an element is.
  std::vector<walked> fifth(unknown * 1024L);
  long sum = 0;
  for (walked &each : fifth)
    each.a = ++sum;
  for (walked &each : fifth)
    sum += each.a + each.b;
  std::printf("%ld\n", sum);
}
