// Moves parts of rows between the program's arrays and a cascade's own.

#ifndef SLUICE_LIB_RUNTIME_CPU_ROWCOPIES_H
#define SLUICE_LIB_RUNTIME_CPU_ROWCOPIES_H

#include "CPU/Cascade.h"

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

/// As memcpy.
void copyBytes(char *To, const char *From, int64_t Size);

void copyRow(const PlaneView &To, const PlaneView &From, int64_t Y,
             Range Columns);

/// Stores only to the cells in which From differs from Old. Both are dense.
void copyChanges(const PlaneView &To, const PlaneView &From,
                 const PlaneView &Old, int64_t Y, Range Columns);

} // namespace sluice::rt

#endif
