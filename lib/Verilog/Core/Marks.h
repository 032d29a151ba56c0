// The part of a core's top level that says where each tick's cells lie: which
// boxes they are in, and what their attribute bits and counters are.

#ifndef SLUICE_LIB_VERILOG_CORE_MARKS_H
#define SLUICE_LIB_VERILOG_CORE_MARKS_H

#include "Text.h"
#include "sluice/Verilog/Core.h"

namespace sluice::verilog {

/// The first is the lowest. Verilog has no empty vector.
std::string concatenation(const std::vector<std::string> &Parts,
                          const std::string &IfEmpty = "1'b0");

/// The number keeps it from Verilog's keywords and from our own names.
inline std::string nameOf(const Register &R) {
  return R.Name + "_r" + std::to_string(R.OffsetInBytes);
}

class MarkPrinter {
protected:
  explicit MarkPrinter(const Core &C);

  std::string registerOf(Register::Kind What, unsigned Index) const;
  /// The lanes from a point of the walk on that are in a box, two cycles later.
  std::string inside(const std::string &Point, const std::string &Box);
  /// Returns what the feeder is to carry along with each tick, and its width.
  /// Out of that, the wire `marks`, come `attributes` and each `counterDIM`.
  std::pair<std::string, unsigned> printMarks();
  /// On a periodic grid the marks take two more cycles, and so must whatever
  /// else the feeder gets.
  std::string inTime(const std::string &Value, const std::string &Width);

  const Core &C;
  const spd::Interface &Host;
  unsigned Bits;
  /// Signals of which some bits may go unread.
  std::vector<std::string> Unused;
  std::ostringstream OS;

private:
  void printSkew();
  void printWraps();
  std::string test(const char *Module, unsigned Rank, const std::string &Points,
                   const std::string &Box);
  std::string insideGrid(const char *Point, const std::string &Box);
  std::string keepsStoresInStrip(const spd::Box &Stores);
  std::string printBit(unsigned Index);
  std::string coordinateIn(const std::string &Points, unsigned Lane,
                           unsigned Dim) const;

  unsigned NumBoxes = 0, NumDelays = 0;
};

} // namespace sluice::verilog

#endif
