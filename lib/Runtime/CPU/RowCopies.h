// Moves parts of rows between the program's arrays and a cascade's own.

#ifndef SLUICE_LIB_RUNTIME_CPU_ROWCOPIES_H
#define SLUICE_LIB_RUNTIME_CPU_ROWCOPIES_H

#include "CPU/Cascade.h"
#include <cstring>

namespace sluice::rt {

constexpr int64_t LineInBytes = 64;

struct Range {
  int64_t Lo, Hi;

  bool holds(int64_t I) const { return Lo <= I && I < Hi; }
  Range within(Range Other) const {
    return {std::max(Lo, Other.Lo), std::min(Hi, Other.Hi)};
  }
};

inline Range rangeOf(const Box &B, unsigned Dim) {
  return {B.Lo[Dim], B.Hi[Dim]};
}

inline bool holdsRow(const Box &B, const Point &At) {
  return rangeOf(B, 0).holds(At[0]) && rangeOf(B, RowDim).holds(At[RowDim]);
}

/// Calls Visit with an element size as a constant.
template <typename Function>
void withSize(int64_t SizeInBytes, Function Visit) {
  SizeInBytes == 8   ? Visit(std::integral_constant<int64_t, 8>())
  : SizeInBytes == 4 ? Visit(std::integral_constant<int64_t, 4>())
  : SizeInBytes == 2 ? Visit(std::integral_constant<int64_t, 2>())
                     : Visit(std::integral_constant<int64_t, 1>());
}

/// Stores a cell only if it differs from Old. It goes to Unwanted otherwise, as
/// a branch would be hard to predict.
inline void copyIfChanged(char *To, const char *From, const char *Old,
                          char *Unwanted, int64_t Size) {
  std::memcpy(std::memcmp(From, Old, Size) != 0 ? To : Unwanted, From, Size);
}

/// As memcpy.
void copyBytes(char *To, const char *From, int64_t Size);

void copyRow(const PlaneView &To, const PlaneView &From, int64_t Y,
             Range Columns);

/// Stores only to the cells in which From differs from Old. Both are dense.
void copyChanges(const PlaneView &To, const PlaneView &From,
                 const PlaneView &Old, int64_t Y, Range Columns);

} // namespace sluice::rt

#endif
