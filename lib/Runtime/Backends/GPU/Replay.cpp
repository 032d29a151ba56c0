// A long run ends where its first function comes again. So a loop is soon cut
// at the same places in each trip.

#include "Replay.h"
#include "Geometry/Overlap.h"
#include "Graph.h"
#include <algorithm>

using namespace sluice;
using namespace sluice::gpu;

/// Of a run: for a graph to pay; before it ends at its first function; and
/// before it ends anyway, so that the GPU does not wait for the host.
static constexpr size_t LeastLaunches = 3, AmpleLaunches = 24, MaxLaunches = 96;
/// Making a graph takes as long as starting its launches twice.
static constexpr unsigned TimesBeforeGraph = 3;
/// A driver that refuses a function does so at first, while the CPU can still
/// take over.
static constexpr unsigned TimesBeforeHolding = 4;
/// A launch with more rounds of blocks hides the start of the next.
static constexpr uint32_t MaxRounds = 2;
/// A nest with more is rarely independent of its neighbours.
static constexpr size_t MaxFootprints = 16;
static constexpr size_t MaxRuns = 512;

template <typename T>
static void appendBytes(std::string &To, const T *First, size_t Count) {
  To.append(reinterpret_cast<const char *>(First), Count * sizeof(T));
}

/// Makes sure that adding this many cannot fail.
template <typename T> static void makeRoom(std::vector<T> &In, size_t Count) {
  if (In.size() + Count > In.capacity())
    In.reserve(2 * (In.size() + Count));
}

void Replay::List::makeRoom(size_t NumLaunches, size_t NumWords,
                            size_t NumFootprints) {
  ::makeRoom(Launches, NumLaunches);
  ::makeRoom(Words, NumWords);
  ::makeRoom(Footprints, NumFootprints);
}

void Replay::List::add(const Command &Launch, const sluice_footprint *First,
                       size_t Count) {
  makeRoom(1, Launch.NumWords, Count);
  Launches.push_back({Launch, Words.size(), Footprints.size(), Count});
  Words.insert(Words.end(), Launch.Words, Launch.Words + Launch.NumWords);
  Footprints.insert(Footprints.end(), First, First + Count);
}

Command Replay::List::commandOf(const Held &H) const {
  Command Launch = H.Launch;
  Launch.Words = &Words[H.FirstWord];
  return Launch;
}

void Replay::List::clear() {
  Launches.clear();
  Words.clear();
  Footprints.clear();
}

void Replay::setMerger(const Function &F, const Entry &E) {
  const MergerWords Nothing = {};
  Inner->launch(F, E, 1, Nothing.data(), Nothing.size());
  MergerFunction = &F;
  MergerEntry = E;
}

void Replay::offer(const Command &Launch, const sluice_job *Job, bool IsFirst,
                   const std::vector<Slot> &AsSlots) {
  const Function &F = *Launch.F;
  FollowsSlots = !AsSlots.empty();
  const bool IsSimple = FollowsSlots && MergerFunction;
  const bool IsHeld =
      IsSimple || (HasGraphs && Launch.Blocks <= MaxRounds * F.ResidentBlocks);
  if (!IsHeld || Launched[&F] < TimesBeforeHolding) {
    unsigned &Times = Launched[&F];
    launch(F, *Launch.E, Launch.Blocks, Launch.Words, Launch.NumWords);
    Times = std::min(Times + 1, TimesBeforeHolding);
    return;
  }
  if (!IsSimple || Simple.Launches.size() == MaxLaunches)
    merge();
  if (Simple.Launches.empty() &&
      (NumOffered >= MaxLaunches ||
       (NumOffered >= AmpleLaunches && IsFirst && FirstOffered == &F)))
    flushed();
  // A probe's cell moves on in each step.
  const size_t Count =
      Job && Job->Kernel->Rank && Job->NumFootprints <= MaxFootprints
          ? Job->NumFootprints
          : 0;
  makeRoom(Slots, AsSlots.size());
  (IsSimple ? Simple : Run).add(Launch, Job ? Job->Footprints : nullptr, Count);
  if (IsSimple)
    for (const Slot &S : AsSlots)
      Slots.emplace_back(S)[FirstBlockWord] = Simple.Launches.size() - 1;
  if (!NumOffered++)
    FirstOffered = &F;
}

void Replay::merge() {
  if (Slots.empty())
    return;
  const std::vector<Group> &All = Groups.groupsOf(Slots);
  Run.makeRoom(All.size(), Simple.Words.size() + All.size() * NumMergerWords,
               Simple.Footprints.size());
  for (const Group &G : All) {
    if (G.Launches.size() == 1) {
      const Held &H = Simple.Launches[G.Launches.front()];
      Run.add(Simple.commandOf(H), Simple.Footprints.data() + H.FirstFootprint,
              H.NumFootprints);
      continue;
    }
    MergerWords Words;
    const uint32_t Blocks = pack(G, Slots, MergerEntry.ThreadsPerBlock, Words);
    Run.add({MergerFunction, &MergerEntry, Blocks, Words.data(), Words.size()},
            nullptr, 0);
    NumMerged += G.Launches.size();
    ++NumMergers;
  }
  Simple.clear();
  Slots.clear();
}

void Replay::report() {
  for (auto [Name, Count] : {std::pair("graph_kernels", &NumReplayed),
                             {"merged_launches", &NumMerged},
                             {"merged_kernels", &NumMergers}})
    if (*Count)
      services().Count(Name, std::exchange(*Count, 0), SLUICE_COUNT_SUM);
}

bool Replay::conflict(const Held &A, const Held &B) const {
  for (size_t I = 0; I != A.NumFootprints; ++I)
    for (size_t J = 0; J != B.NumFootprints; ++J)
      if (rt::conflict(Run.Footprints[A.FirstFootprint + I],
                       Run.Footprints[B.FirstFootprint + J]))
        return true;
  return !A.NumFootprints || !B.NumFootprints;
}

void Replay::forgetOld() {
  for (auto It = Runs.begin(); It != Runs.end();)
    It = std::exchange(It->second.IsRecent, false) ? std::next(It)
                                                   : Runs.erase(It);
}

bool Replay::replay() {
  Key.clear();
  for (const Held &H : Run.Launches) {
    const size_t Shape[] = {reinterpret_cast<size_t>(H.Launch.F),
                            H.Launch.Blocks, H.NumFootprints};
    appendBytes(Key, Shape, std::size(Shape));
    appendBytes(Key, Run.Footprints.data() + H.FirstFootprint, H.NumFootprints);
  }
  while (Runs.size() >= MaxRuns && !Runs.count(Key))
    forgetOld();
  Known &Same = Runs[Key];
  if (!Same.Made) {
    if (++Same.TimesSeen < TimesBeforeGraph)
      return false;
    std::vector<Command> Launches;
    Launches.reserve(Run.Launches.size());
    for (const Held &H : Run.Launches)
      Launches.push_back(H.Launch);
    Same.Words = Run.Words;
    Same.Made = Inner->makeGraph(
        Launches, orderLaunches(Run.Launches.size(), [&](size_t A, size_t B) {
          return conflict(Run.Launches[A], Run.Launches[B]);
        }));
  }
  Same.IsRecent = true;
  for (size_t I = 0; I != Run.Launches.size(); ++I) {
    const Command &Launch = Run.Launches[I].Launch;
    int64_t *Old = &Same.Words[Run.Launches[I].FirstWord];
    if (std::equal(Launch.Words, Launch.Words + Launch.NumWords, Old))
      continue;
    Same.Made->update(I, Launch);
    std::copy_n(Launch.Words, Launch.NumWords, Old);
  }
  Same.Made->start();
  NumReplayed += Run.Launches.size();
  return true;
}

Device &Replay::flushed() {
  if (!Lost.empty())
    throw Loss(Lost);
  merge();
  if (Run.Launches.empty())
    return *Inner;
  for (Held &H : Run.Launches)
    H.Launch = Run.commandOf(H);
  try {
    if (HasGraphs && Run.Launches.size() >= LeastLaunches && replay())
      Run.clear();
  } catch (const std::exception &) {
    // The launches can go one by one.
    HasGraphs = false;
  }
  try {
    for (const Held &H : Run.Launches)
      Inner->launch(*H.Launch.F, *H.Launch.E, H.Launch.Blocks, H.Launch.Words,
                    H.Launch.NumWords);
  } catch (const Failure &Why) {
    Lost = Why.what();
    throw Loss(Lost);
  }
  Run.clear();
  NumOffered = 0;
  return *Inner;
}
