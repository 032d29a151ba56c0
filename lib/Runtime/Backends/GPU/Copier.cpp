// The host keeps the two queues in order: it waits for the kernels before a
// transfer, and for the transfer before it goes on.

#include "Copier.h"
#include "Stopwatch.h"

using namespace sluice::gpu;

/// A GPU goes through this share of its memory in under a millisecond. A mark
/// costs it a microsecond.
static constexpr double PeriodInShares = 1.0 / 64;
static constexpr size_t MaxUses = 1024;
static constexpr int64_t PreparedAtOnceInBytes = 32 << 20;

static unsigned markOf(uint64_t Period) {
  return Device::NumMarks + Period % Device::NumMoreMarks;
}

void Copier::noteUse(Range Bytes, bool Writes) {
  if (!Beside)
    return;
  if (Uses.size() == MaxUses) {
    Uses.clear();
    Forgotten = Current;
  }
  LastUse &Last = Uses[{Bytes.First, Bytes.End}];
  Last.Any = Current;
  if (Writes)
    Last.Write = Current;
}

void Copier::noteStarted() {
  // A mark among small launches would cut their graph.
  const double Ample = PeriodInShares * Owner.MemoryInBytes;
  TrafficInBytes += LatestInBytes;
  if (16 * std::exchange(LatestInBytes, 0) < Ample || TrafficInBytes < Ample ||
      !Beside)
    return;
  D.mark(markOf(Current));
  ++Current;
  TrafficInBytes = 0;
}

Copier::Period Copier::lastUseOf(Range Bytes, Period LastUse::*Kind) const {
  Period Last = Forgotten;
  for (const auto &[Used, When] : Uses)
    if (!Bytes.intersect({Used.first, Used.second}).empty())
      Last = std::max(Last, When.*Kind);
  return Last;
}

void Copier::await(Period P) {
  if (P == Current)
    D.finish();
  // A mark that has been used again is later.
  else if (P)
    D.waitFor(markOf(std::max(P + Device::NumMoreMarks, Current) -
                     Device::NumMoreMarks));
}

Staging *Copier::besideFor(const Transfers &All) {
  if (!Owner.HasSecondQueue || Staging::sizeOf(All) < Staging::LargeInBytes)
    return nullptr;
  if (!std::exchange(HasTriedSecond, true))
    try {
      // No use has been noted so far, and a cascade's earlier jobs have yet to
      // be started.
      D.finish();
      if (LatestInBytes)
        Forgotten = Current;
      Stopwatch Timed(SetupSeconds);
      Second = Owner.open();
      Beside.emplace(*Second, Staging::LargeInBytes);
    } catch (const Failure &) {
      Second.reset();
    }
  return Beside ? &*Beside : nullptr;
}

/// There may be one for each row of a grid.
static Range hullOf(const Copier::Transfers &All, size_t &Next) {
  Range Hull = All[Next].Bytes;
  while (++Next != All.size() && All[Next].Offset == All[Next - 1].Offset)
    Hull = Hull.hull(All[Next].Bytes);
  return Hull;
}

void Copier::upload(const Transfers &All, const Staging::Handler &Fill) {
  Staging *Through = besideFor(All);
  Period Last = 0;
  for (size_t Next = 0; Next != All.size();)
    if (Range Hull = hullOf(All, Next); Through)
      Last = std::max(Last, lastUseOf(Hull, &LastUse::Any));
    else
      noteUse(Hull, /*Writes=*/true);
  await(Last);
  (Through ? *Through : Bus).upload(All, Fill);
}

static void prepareWhileBusy(Device &D, const Copier::Transfers &All,
                             const std::function<void(Range)> &Prepare) {
  for (auto [Bytes, Offset] : All)
    for (; Bytes.size() >= PageInBytes; Bytes.First += PreparedAtOnceInBytes) {
      if (D.isIdle())
        return;
      forEachShare(
          Bytes.intersect({Bytes.First, Bytes.First + PreparedAtOnceInBytes}),
          Prepare);
    }
}

void Copier::download(const Transfers &All, const Staging::Handler &Deliver,
                      const std::function<void(Range)> &Prepare) {
  Staging *Through = besideFor(All);
  if (!Through)
    return Bus.download(All, Deliver);
  std::map<Period, Transfers> Ready;
  for (size_t Next = 0; Next != All.size();) {
    auto First = All.begin() + Next;
    Transfers &Then = Ready[lastUseOf(hullOf(All, Next), &LastUse::Write)];
    Then.insert(Then.end(), First, All.begin() + Next);
  }
  for (const auto &[P, Some] : Ready) {
    if (P == Ready.rbegin()->first)
      prepareWhileBusy(D, Some, Prepare);
    await(P);
    Through->download(Some, Deliver);
  }
}

void Copier::reset() {
  if (!Beside)
    return;
  try {
    D.finish();
  } catch (const Failure &) {
    // The host has all results, and the next job will be told.
    return;
  }
  Uses.clear();
  Forgotten = 0;
}
