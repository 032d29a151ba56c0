// A link may inline the program's own allocator. Two arrays then lie in one block in
// turn, with other members at the same bytes, and with no call in between.
// RUN: clang++ -O3 -flto=thin -DALLOCATOR -c %s -o %t.o
// RUN: %S/Inputs/same-output %t %s %t.o -O3 -flto=thin -fuse-ld=lld --sluice-split-force | FileCheck %s
// RUN: clang++ -O3 -flto -DALLOCATOR -c %s -o %t.o
// RUN: %S/Inputs/same-output %t %s %t.o -O3 -flto -fuse-ld=lld --sluice-split-force | FileCheck %s
// CHECK-COUNT-2: heap array of struct Pair split

#include <cstddef>
#include <cstdio>

#ifdef ALLOCATOR
alignas(16) static char pool[4096];
static size_t top, last;

void *operator new[](size_t size) {
  last = top;
  top += size;
  return pool + last;
}
void operator delete[](void *) noexcept { top = last; }
#else
struct Pair {
  float x, y;
};
static volatile int one = 1;

[[gnu::noinline]] void reuse(int i, int j, int k, float *__restrict out) {
  Pair *first = new Pair[64 * one];
  for (int at = 0; at < 64; at++)
    first[at].x = float(at + k), first[at].y = float(at);
  const float a = first[i].x, b = first[i + 1].x, c = first[i + 2].x, d = first[i + 3].x;
  out[4] = first[k].y;
  delete[] first;
  Pair *second = new Pair[4 * one];
  second[j].y = 3;
  const float scale = second[k].y;
  out[0] = a * scale, out[1] = b * scale, out[2] = c * scale, out[3] = d * scale;
  second[j].x = 4;
  out[5] = second[k].x;
  delete[] second;
}

int main() {
  static float results[2][6];
  float *out = results[one];
  reuse(5 * one, one, one, out);
  std::printf("%g %g %g %g %g %g\n", out[0], out[1], out[2], out[3], out[4], out[5]);
}
#endif
