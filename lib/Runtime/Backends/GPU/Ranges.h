// Sets of host addresses: as ranges, and as the rows of a strided box.

#ifndef SLUICE_LIB_RUNTIME_BACKENDS_GPU_RANGES_H
#define SLUICE_LIB_RUNTIME_BACKENDS_GPU_RANGES_H

#include "Geometry/Overlap.h"
#include <algorithm>
#include <array>
#include <map>
#include <utility>
#include <vector>

namespace sluice::gpu {

/// Fewer bytes than this cannot hold a whole page. So a gap that short between
/// two valid bytes can be read.
constexpr int64_t PageInBytes = 4096;

struct Range {
  int64_t First = 0, End = 0;

  int64_t size() const { return End - First; }
  bool empty() const { return First >= End; }
  Range intersect(Range R) const {
    return {std::max(First, R.First), std::min(End, R.End)};
  }
  Range hull(Range R) const {
    return empty() ? R : Range{std::min(First, R.First), std::max(End, R.End)};
  }
};

class RangeSet {
public:
  bool empty() const { return Ends.empty(); }
  void clear() { Ends.clear(); }
  void add(Range R);
  void remove(Range R);
  bool contains(Range R) const;
  bool meets(Range R) const;

  /// The parts of R that are in the set, or that are not; in order.
  std::vector<Range> within(Range R) const;
  std::vector<Range> missingFrom(Range R) const;
  template <typename Fn> void forEachWithin(Range R, Fn &&Visit) const {
    for (auto It = firstEndingAfter(R.First);
         !R.empty() && It != Ends.end() && It->first < R.End; ++It)
      Visit(R.intersect({It->first, It->second}));
  }
  std::vector<Range> all() const { return within({INT64_MIN, INT64_MAX}); }

private:
  /// From the first address of each range to its end. No two touch.
  using Map = std::map<int64_t, int64_t>;
  Map::const_iterator firstEndingAfter(int64_t Address) const;

  Map Ends;
};

/// The bytes of a footprint: a run, repeated at up to three strides.
class ByteRuns {
public:
  explicit ByteRuns(const sluice_footprint &F);

  Range hull() const { return {First, First + extent(NumLevels)}; }
  bool isDense() const { return NumLevels == 0; }
  /// With the gaps that are shorter than this filled in.
  ByteRuns cover(int64_t GapInBytes = PageInBytes) const;
  /// May answer false wrongly.
  bool contains(const ByteRuns &Other) const;
  bool operator<(const ByteRuns &Other) const;

  /// Calls Visit with the part of each run that lies in Window.
  template <typename Fn> void forEachRun(Range Window, Fn &&Visit) const {
    visit(NumLevels, First, Window, Visit);
  }

private:
  int64_t extent(unsigned Levels) const;
  void fillGapsBelow(int64_t Limit);

  template <typename Fn>
  void visit(unsigned Levels, int64_t Start, Range Window, Fn &Visit) const {
    if (!Levels) {
      if (Range Part = Window.intersect({Start, Start + Run}); !Part.empty())
        Visit(Part);
      return;
    }
    auto [Stride, Count] = Repeats[Levels - 1];
    int64_t Before = Window.First - Start - extent(Levels - 1);
    for (int64_t I = Before < 0 ? 0 : Before / Stride + 1;
         I < Count && Start + I * Stride < Window.End; ++I)
      visit(Levels - 1, Start + I * Stride, Window, Visit);
  }

  int64_t First, Run;
  unsigned NumLevels = 0;
  /// Stride and count, by rising stride; zero past NumLevels.
  std::array<std::pair<int64_t, int64_t>, SLUICE_DIMS> Repeats = {};
};

} // namespace sluice::gpu

#endif
