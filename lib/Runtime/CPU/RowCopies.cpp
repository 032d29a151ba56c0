// Copies of rows, by whole cache lines where the cells are neighbours.

#include "CPU/RowCopies.h"
#include <cstring>

using namespace sluice::rt;

template <size_t Size>
static void copyEach(char *To, int64_t ToStride, const char *From,
                     int64_t FromStride, int64_t Count) {
  for (int64_t I = 0; I != Count; ++I)
    std::memcpy(To + I * ToStride, From + I * FromStride, Size);
}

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
  (Size == 8   ? copyEach<8>
   : Size == 4 ? copyEach<4>
   : Size == 2 ? copyEach<2>
               : copyEach<1>)(Into, To.Stride, OutOf, From.Stride, Count);
}

template <size_t Size>
static void copyEachChange(char *To, int64_t ToStride, const char *From,
                           const char *Old, int64_t Count) {
  // A branch would be hard to predict.
  char Unwanted[Size];
  for (int64_t I = 0; I < Count; ++I, From += Size, Old += Size)
    std::memcpy(std::memcmp(From, Old, Size) != 0 ? To + I * ToStride
                                                  : Unwanted,
                From, Size);
}

void sluice::rt::copyChanges(const PlaneView &To, const PlaneView &From,
                             const PlaneView &Old, int64_t Y, Range Columns) {
  int64_t Size = To.SizeInBytes;
  (Size == 8   ? copyEachChange<8>
   : Size == 4 ? copyEachChange<4>
   : Size == 2 ? copyEachChange<2>
               : copyEachChange<1>)(To.at(Y, Columns.Lo), To.Stride,
                                    From.at(Y, Columns.Lo),
                                    Old.at(Y, Columns.Lo),
                                    Columns.Hi - Columns.Lo);
}
