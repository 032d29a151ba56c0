// A link may inline the program's own allocator. Two static pointers then lead to
// one block in turn, with no call in between.
//
// RUN: clang++ -O3 -flto=thin -DALLOCATOR -c %s -o %t.o
// RUN: sluice-c++ -O3 -flto=thin -Werror=pass-failed %s %t.o -o %t && %t | FileCheck %s
// RUN: sluice-c++ -O3 -flto -S -emit-llvm %s -o - | not grep sluice.blocks
// RUN: sluice-c++ -O3 -flto -ffat-lto-objects -S -emit-llvm %s -o - | not grep sluice.blocks
// RUN: sluice-c++ -O3 -S -emit-llvm %s -o - | grep sluice.blocks
// RUN: sed '/^  delete/d' %s | sluice-c++ -O3 -flto -S -emit-llvm -x c++ - -o - | grep sluice.blocks

#include <cstddef>
#include <cstdio>

constexpr int Length = 64, Cells = 100000;

#ifdef ALLOCATOR
alignas(16) static char Pool[Cells];
static size_t Top, Last;

void *operator new[](size_t Size) {
  Last = Top;
  Top += Size;
  return Pool + Last;
}
void operator delete[](void *) noexcept { Top = Last; }
#else
static float *First, *Second;
static float Grid[Cells];

__attribute__((noinline)) void reuse(int I, int J, int K, float *__restrict Out) {
  First = new float[Length];
  for (int At = 0; At < Length; At++)
    First[At] = float(At + K);
  const float A = First[I], B = First[I + 1], C = First[I + 2], D = First[I + 3];
  delete[] First;
  Second = new float[Length];
  Second[J] = 3;
  const float Scale = Second[K];
  Out[0] = A * Scale, Out[1] = B * Scale, Out[2] = C * Scale, Out[3] = D * Scale;
  delete[] Second;
}

int main(int Count, char **) {
#pragma spd offload
  for (int I = 0; I < Cells; I++)
    Grid[I] = float(I);
  reuse(Count, Count, Count, Grid);
  // CHECK: 6 9 12 15
  std::printf("%g %g %g %g\n", Grid[0], Grid[1], Grid[2], Grid[3]);
}
#endif
