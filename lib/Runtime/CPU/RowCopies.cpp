// Copies of rows, by whole cache lines where the cells are neighbours.

#include "CPU/RowCopies.h"

using namespace sluice::rt;

/// For rows of a few kilobytes memcpy uses `rep movsb`, which some processors
/// run slowly unless both sides are aligned alike.
#ifdef __x86_64__
[[gnu::target_clones("avx512f", "avx", "default")]]
#endif
static void copyLines(char *To, const char *From, int64_t Size) {
  using Line
      [[gnu::vector_size(LineInBytes), gnu::aligned(1), gnu::may_alias]] =
          int32_t;
  auto CopyLine = [&](int64_t At) __attribute__((always_inline)) {
    *reinterpret_cast<Line *>(To + At) =
        *reinterpret_cast<const Line *>(From + At);
  };
  if (Size < LineInBytes) {
    std::memcpy(To, From, Size);
    return;
  }
  CopyLine(0);
  for (int64_t At = -uintptr_t(To) % LineInBytes; At < Size - LineInBytes;
       At += LineInBytes) {
    CopyLine(At);
    asm(""); // Or the compiler makes it a memcpy again.
  }
  CopyLine(Size - LineInBytes);
}

void sluice::rt::copyBytes(char *To, const char *From, int64_t Size) {
  copyLines(To, From, Size);
}

void sluice::rt::copyRow(const PlaneView &To, const PlaneView &From, int64_t Y,
                         Range Columns) {
  int64_t Count = Columns.Hi - Columns.Lo, Size = To.SizeInBytes;
  if (Count <= 0)
    return;
  char *Into = To.at(Y, Columns.Lo), *OutOf = From.at(Y, Columns.Lo);
  if (To.Stride == Size && From.Stride == Size) {
    copyLines(Into, OutOf, Count * Size);
    return;
  }
  withSize(Size,
           [=, ToStride = To.Stride, FromStride = From.Stride](auto Each) {
             for (int64_t I = 0; I != Count; ++I)
               std::memcpy(Into + I * ToStride, OutOf + I * FromStride, Each);
           });
}

void sluice::rt::copyChanges(const PlaneView &To, const PlaneView &From,
                             const PlaneView &Old, int64_t Y, Range Columns) {
  char *Into = To.at(Y, Columns.Lo), *New = From.at(Y, Columns.Lo),
       *Before = Old.at(Y, Columns.Lo);
  withSize(To.SizeInBytes, [=, Stride = To.Stride](auto Size) {
    char Unwanted[sizeof(int64_t)];
    for (int64_t I = 0; I < Columns.Hi - Columns.Lo; ++I)
      copyIfChanged(Into + I * Stride, New + I * Size, Before + I * Size,
                    Unwanted, Size);
  });
}
