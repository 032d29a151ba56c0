// A nest with a loop in its stub launches once in each round, as for each of
// several species. If no two rounds share memory, all waiting steps of the
// first can run before any of the second. Each round then cascades like a
// region of its own, and matches the predicted step.

#include "Session.h"
#include <numeric>
#include <tuple>

using namespace sluice::rt;

bool Queue::areRoundsApart() const {
  struct Range {
    int64_t First, End;
    uint32_t Round;
    bool Writes;
  };
  std::vector<Range> Ranges;
  for (uint32_t J = 0; J != size(); ++J)
    for (const Footprint &F : Geometries[J]->Footprints)
      Ranges.push_back({F.First, F.End, Storages[J].Round, writes(F)});
  std::sort(Ranges.begin(), Ranges.end(),
            [](const Range &A, const Range &B) { return A.First < B.First; });
  Range Joined = {INT64_MIN, INT64_MIN, 0, false};
  bool IsShared = false;
  for (const Range &R : Ranges) {
    if (R.First >= Joined.End) {
      Joined = R;
      IsShared = false;
    }
    Joined.End = std::max(Joined.End, R.End);
    Joined.Writes |= R.Writes;
    IsShared |= R.Round != Joined.Round;
    if (IsShared && Joined.Writes)
      return false;
  }
  return true;
}

template <typename Element>
static std::vector<Element> inOrder(const std::vector<Element> &Old,
                                    const std::vector<uint32_t> &Order) {
  std::vector<Element> New;
  New.reserve(Old.capacity());
  for (uint32_t Index : Order)
    New.push_back(Old[Index]);
  return New;
}

std::vector<uint32_t> Queue::sortByRounds() {
  if (NumSteps < 2 || RanAhead ||
      std::none_of(
          Storages.begin(), Storages.end(),
          [](const Storage &S) { return S.Round; }) ||
      Jobs.back().Kernel->NumAccumulators || !Jobs.back().Kernel->Run ||
      !areRoundsApart())
    return {};
  std::vector<uint32_t> Order(size()), Ends;
  std::iota(Order.begin(), Order.end(), 0);
  std::sort(Order.begin(), Order.end(), [&](uint32_t A, uint32_t B) {
    return std::pair(Storages[A].Round, A) < std::pair(Storages[B].Round, B);
  });
  for (uint32_t J = 1; J <= size(); ++J)
    if (J == size() || Storages[Order[J]].Round != Storages[Order[J - 1]].Round)
      Ends.push_back(J);
  // Nothing changes until nothing can fail.
  std::tie(Jobs, Geometries, Storages) =
      std::tuple(inOrder(Jobs, Order), inOrder(Geometries, Order),
                 inOrder(Storages, Order));
  return Ends;
}

bool Session::flushByRounds() {
  std::vector<uint32_t> Ends;
  try {
    Ends = Waiting.sortByRounds();
  } catch (const std::bad_alloc &) {
    return false;
  }
  bool OnDevice = Target != Cpu;
  uint32_t First = 0;
  for (uint32_t End : Ends) {
    if (OnDevice) {
      First += flushToDevice(waitingBatch(First, End));
      OnDevice = First == End;
    }
    if (First != End)
      flushToCpu(std::exchange(First, End), End);
  }
  if (!Ends.empty())
    Waiting.clear();
  return !Ends.empty();
}
