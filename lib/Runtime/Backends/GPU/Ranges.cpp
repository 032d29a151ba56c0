// Sets of host addresses.

#include "Ranges.h"
#include <tuple>

using namespace sluice;
using namespace sluice::gpu;

RangeSet::Map::const_iterator
RangeSet::firstEndingAfter(int64_t Address) const {
  auto It = Ends.upper_bound(Address);
  return It != Ends.begin() && std::prev(It)->second > Address ? std::prev(It)
                                                               : It;
}

void RangeSet::add(Range R) {
  if (contains(R))
    return;
  auto From = firstEndingAfter(R.First - 1), To = From;
  for (; To != Ends.end() && To->first <= R.End; ++To)
    R = R.hull({To->first, To->second});
  // Allocating comes first, so that running out of memory loses nothing.
  Ends[R.First] = R.End;
  Ends.erase(Ends.upper_bound(R.First), To);
}

void RangeSet::remove(Range R) {
  if (R.empty())
    return;
  for (auto It = firstEndingAfter(R.First);
       It != Ends.end() && It->first < R.End;) {
    auto [First, End] = *It;
    if (End > R.End)
      Ends.emplace(R.End, End);
    if (First < R.First) {
      Ends[First] = R.First;
      ++It;
    } else {
      It = Ends.erase(It);
    }
  }
}

bool RangeSet::contains(Range R) const {
  auto It = firstEndingAfter(R.First);
  return R.empty() ||
         (It != Ends.end() && It->first <= R.First && It->second >= R.End);
}

bool RangeSet::meets(Range R) const {
  auto It = firstEndingAfter(R.First);
  return !R.empty() && It != Ends.end() && It->first < R.End;
}

std::vector<Range> RangeSet::within(Range R) const {
  std::vector<Range> Parts;
  forEachWithin(R, [&](Range Part) { Parts.push_back(Part); });
  return Parts;
}

std::vector<Range> RangeSet::missingFrom(Range R) const {
  std::vector<Range> Parts;
  for (auto It = firstEndingAfter(R.First);
       It != Ends.end() && It->first < R.End; ++It) {
    if (It->first > R.First)
      Parts.push_back({R.First, It->first});
    R.First = It->second;
  }
  if (!R.empty())
    Parts.push_back(R);
  return Parts;
}

ByteRuns::ByteRuns(const sluice_footprint &F)
    : First(F.First), Run(F.SizeInBytes) {
  for (unsigned Dim = 0; Dim < SLUICE_DIMS; ++Dim) {
    int64_t Count = F.Box.Hi[Dim] - F.Box.Lo[Dim];
    if (Count > 1 && F.View.Stride[Dim])
      Repeats[NumLevels++] = {std::abs(F.View.Stride[Dim]), Count};
  }
  std::sort(Repeats.begin(), Repeats.begin() + NumLevels);
  fillGapsBelow(1);
}

int64_t ByteRuns::extent(unsigned Levels) const {
  int64_t Extent = Run;
  for (unsigned Level = 0; Level < Levels; ++Level)
    Extent += Repeats[Level].first * (Repeats[Level].second - 1);
  return Extent;
}

void ByteRuns::fillGapsBelow(int64_t Limit) {
  while (NumLevels && Repeats[0].first - Run < Limit) {
    Run = extent(1);
    Repeats = {Repeats[1], Repeats[2], {}};
    --NumLevels;
  }
}

ByteRuns ByteRuns::cover(int64_t GapInBytes) const {
  ByteRuns Filled = *this;
  Filled.fillGapsBelow(GapInBytes);
  return Filled;
}

bool ByteRuns::contains(const ByteRuns &Other) const {
  if (Other.First < First || Other.hull().End > hull().End)
    return false;
  // Where the first run of Other may start, if all its repeats are to fit.
  rt::Footprint Corners = {{First}, rt::UnitBox, Run - Other.Run + 1};
  for (unsigned Level = 0; Level < rt::NumDims; ++Level) {
    auto [Stride, Count] = Repeats[Level];
    if (Other.Repeats[Level].first != Stride ||
        Other.Repeats[Level].second > Count)
      return false;
    Corners.View.Stride[Level] = Stride;
    Corners.Box.Hi[Level] += Count - Other.Repeats[Level].second;
  }
  return rt::setBounds(Corners) && rt::cellAt(Corners, Other.First);
}

bool ByteRuns::operator<(const ByteRuns &Other) const {
  return std::tie(First, Run, Repeats) <
         std::tie(Other.First, Other.Run, Other.Repeats);
}
