// The values that each cell can have. C widens bytes to int before it computes,
// and hardware of that width would mostly move zeros.

#ifndef SLUICE_LIB_SPD_RANGES_H
#define SLUICE_LIB_SPD_RANGES_H

#include "sluice/SPD/Netlist.h"

namespace sluice::spd {

__extension__ using Integer = __int128;

/// A word is one of the numbers from Lo to Hi, modulo 2^Width.
struct Range {
  Integer Lo = 0, Hi = 0;

  /// The numbers that the words are, if read with a sign or without.
  Range readAs(bool Signed, unsigned Width) const;
  Range joined(const Range &Other) const;
  /// The greatest absolute value.
  Integer size() const { return std::max(-Lo, Hi); }
  Extent extent() const;
};

/// A list of cells that grows, with their ranges.
class RangedCells {
public:
  /// Its operands are in the list, unless it is a feedback.
  CellId add(Cell C);
  /// For what the caller knows better.
  void assume(CellId Id, const Range &Values);
  Range rangeOf(CellId Id, bool Signed) const {
    return Ranges[Id].readAs(Signed, Cells[Id].Width);
  }

  std::vector<Cell> Cells;

private:
  Range rangeOfResult(const Cell &C) const;
  Extent extentOfWork(const Cell &C) const;

  std::vector<Range> Ranges;
};

/// Adds cells that give what a division or a remainder would, and returns the
/// last. Its divisor is a constant other than 0.
CellId divideByConstant(const Cell &Division, RangedCells &Into);

} // namespace sluice::spd

#endif
