// Arrays for the CPU tests. Each ends, or starts, at a page that may not be
// touched, and is printed as a hash when its case is over.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef GUARD
#define GUARD PROT_NONE
#endif

static struct {
  char *Mapping, *Data;
  size_t Mapped, Bytes;
} Arrays[16];
static int NumArrays, AtStart;
static uint32_t Seed = 1;

static uint32_t randomBits(void) { return (Seed = Seed * 1664525u + 1013904223u) >> 8; }

static void *guarded(size_t Bytes) {
  size_t Page = getpagesize(), Inside = (Bytes + Page - 1) / Page * Page;
  char *Mapping = mmap(0, Inside + 2 * Page, GUARD, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (Mapping == MAP_FAILED || mprotect(Mapping + Page, Inside, PROT_READ | PROT_WRITE))
    abort();
  Arrays[NumArrays].Mapping = Mapping;
  Arrays[NumArrays].Mapped = Inside + 2 * Page;
  Arrays[NumArrays].Bytes = Bytes;
  return Arrays[NumArrays++].Data = Mapping + Page + (AtStart ? 0 : Inside - Bytes);
}

// Count values in [0, Limit).
#define ARRAY(Type, Count, Limit) ({                          \
    size_t Length = (Count);                                  \
    Type *Array = guarded(Length * sizeof(Type));             \
    for (size_t I = 0; I < Length; I++)                       \
      Array[I] = (Type)(randomBits() / 16777216.0 * (Limit)); \
    Array; })

static void finish(const char *Name, int Rows, int Columns) {
  uint64_t Hash = 0;
  while (NumArrays) {
    --NumArrays;
    for (size_t I = 0; I < Arrays[NumArrays].Bytes; I++)
      Hash = Hash * 1099511628211u + (unsigned char)Arrays[NumArrays].Data[I];
    munmap(Arrays[NumArrays].Mapping, Arrays[NumArrays].Mapped);
  }
  printf("%s %dx%d %016llx\n", Name, Rows, Columns, (unsigned long long)Hash);
}

// Calls Case(rows, columns, steps) at sizes on both sides of every seam.
#define RUN(Case) runCase(#Case, Case)
static void runCase(const char *Name, void (*Case)(int, int, int)) {
  static const int Sizes[][3] = {{3, 3, 2},   {4, 17, 3},    {19, 5, 7},   {13, 64, 4},
                                 {37, 99, 9}, {50, 211, 13}, {29, 130, 1}, {66, 300, 26}};
  for (unsigned I = 0; I < 2 * sizeof Sizes / sizeof *Sizes; I++) {
    AtStart = I % 2;
    Case(Sizes[I / 2][0], Sizes[I / 2][1], Sizes[I / 2][2]);
    finish(Name, Sizes[I / 2][0], Sizes[I / 2][1]);
  }
}

#define SWAP(A, B) do { __typeof__(A) First = A; A = B; B = First; } while (0)
#define STEPS _Pragma("spd region") for (int t = 0; t < steps; t++)
#define NEST(I0, I1, J0, J1) \
  _Pragma("spd offload") for (int i = I0; i < I1; i++) for (int j = J0; j < J1; j++)
#define AT(DI, DJ) [(i + (DI)) * m + j + (DJ)]
