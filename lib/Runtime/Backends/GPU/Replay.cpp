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

void Replay::offer(const Command &Launch, const sluice_job *Job, bool IsFirst) {
  const Function &F = *Launch.F;
  if (!HasGraphs || Launch.Blocks > MaxRounds * F.ResidentBlocks ||
      Launched[&F] < TimesBeforeHolding) {
    unsigned &Times = Launched[&F];
    launch(F, *Launch.E, Launch.Blocks, Launch.Words, Launch.NumWords);
    Times = std::min(Times + 1, TimesBeforeHolding);
    return;
  }
  if (Run.size() == MaxLaunches ||
      (Run.size() >= AmpleLaunches && IsFirst && Run.front().Launch.F == &F))
    flushed();
  // A probe's cell moves on in each step.
  const size_t Count =
      Job && Job->Kernel->Rank && Job->NumFootprints <= MaxFootprints
          ? Job->NumFootprints
          : 0;
  makeRoom(Words, Launch.NumWords);
  makeRoom(Footprints, Count);
  Run.push_back({Launch, Words.size(), Footprints.size(), Count});
  Words.insert(Words.end(), Launch.Words, Launch.Words + Launch.NumWords);
  if (Count)
    Footprints.insert(Footprints.end(), Job->Footprints,
                      Job->Footprints + Count);
}

bool Replay::conflict(const Held &A, const Held &B) const {
  for (size_t I = 0; I != A.NumFootprints; ++I)
    for (size_t J = 0; J != B.NumFootprints; ++J)
      if (rt::conflict(Footprints[A.FirstFootprint + I],
                       Footprints[B.FirstFootprint + J]))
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
  for (const Held &H : Run) {
    const size_t Shape[] = {reinterpret_cast<size_t>(H.Launch.F),
                            H.Launch.Blocks, H.NumFootprints};
    appendBytes(Key, Shape, std::size(Shape));
    appendBytes(Key, Footprints.data() + H.FirstFootprint, H.NumFootprints);
  }
  while (Runs.size() >= MaxRuns && !Runs.count(Key))
    forgetOld();
  Known &Same = Runs[Key];
  if (!Same.Made) {
    if (++Same.TimesSeen < TimesBeforeGraph)
      return false;
    std::vector<Command> Launches;
    Launches.reserve(Run.size());
    for (const Held &H : Run)
      Launches.push_back(H.Launch);
    Same.Words = Words;
    Same.Made = Inner->makeGraph(
        Launches, orderLaunches(Run.size(), [&](size_t A, size_t B) {
          return conflict(Run[A], Run[B]);
        }));
  }
  Same.IsRecent = true;
  for (size_t I = 0; I != Run.size(); ++I) {
    const Command &Launch = Run[I].Launch;
    int64_t *Old = &Same.Words[Run[I].FirstWord];
    if (std::equal(Launch.Words, Launch.Words + Launch.NumWords, Old))
      continue;
    Same.Made->update(I, Launch);
    std::copy_n(Launch.Words, Launch.NumWords, Old);
  }
  Same.Made->start();
  NumReplayed += Run.size();
  return true;
}

Device &Replay::flushed() {
  if (!Lost.empty())
    throw Loss(Lost);
  if (Run.empty())
    return *Inner;
  for (Held &H : Run)
    H.Launch.Words = &Words[H.FirstWord];
  try {
    if (Run.size() >= LeastLaunches && replay())
      Run.clear();
  } catch (const std::exception &) {
    // The launches can go one by one.
    HasGraphs = false;
  }
  try {
    for (const Held &H : Run)
      Inner->launch(*H.Launch.F, *H.Launch.E, H.Launch.Blocks, H.Launch.Words,
                    H.Launch.NumWords);
  } catch (const Failure &Why) {
    Lost = Why.what();
    throw Loss(Lost);
  }
  Run.clear();
  Words.clear();
  Footprints.clear();
  return *Inner;
}
