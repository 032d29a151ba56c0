// What a launch needs on its way if it has index lists: their real ranges, and
// the runs that fit them into a cascade.

#include "Session.h"

using namespace sluice::rt;

/// Whether a step that waits has so many operations for each entry of a list.
static bool isShortBeside(const Queue &Waiting, const int64_t *Args,
                          double WorkForOneEntry) {
  return volumeOf(domainOf(Args)) * WorkForOneEntry * Waiting.numSteps() <
         Waiting.work();
}

void Session::findGeometry(Launch &L, bool FollowsParts) {
  const sluice_kernel &K = L.Kernel;
  LaunchGeometry &Loose = Geometries.get(L.Kernel, L.Args);
  L.Geometry = &Loose;
  if (!K.NumTables || !K.Inspect)
    return;
  bool Inspects = Loose.Failure.empty()
                      ? Loose.PrefersInspection ||
                            (L.Device != Cpu && Link.wantsExactTables())
                      : Loose.FailsOnTable;
  if (!Inspects)
    return;
  Inspection *Found = Ranges.find(Loose, K, L.Args);
  bool Reused = Found;
  if (Reused) {
    Loose.LaunchesSinceReuse = 0;
  } else {
    if (!canInspect(Loose, K, FollowsParts))
      return;
    for (const Footprint &F : Loose.Footprints)
      if (F.Flags & SLUICE_ACCESS_INDEXES)
        makeCurrent(F);
    Found = &Ranges.inspect(Loose, K, L.Args);
  }
  L.Known.TableRanges = Found->Ranges.data();
  L.Geometry = &Geometries.get(L.Kernel, L.Args, L.Known);

  // Runs cost a closer look at the list, which pays if it lasts or is short.
  constexpr double WorkForOneEntry = 1e4;
  if (L.Device != Cpu || !isList(K) || !L.Geometry->Failure.empty())
    return;
  if (!Found->Runs && (Reused || isTuned(*L.Region.Region) ||
                       isShortBeside(Waiting, L.Args, WorkForOneEntry)))
    if (std::optional<Planes> Grid = Waiting.planesAround(*L.Geometry))
      Found->Runs = findRuns(K, L.Args, L.Known.TableRanges, *Grid);
  if (Found->Runs && !Found->Runs->empty())
    L.Runs = &*Found->Runs;
}

/// Queues all runs of a list, or none.
bool Session::pushRuns(const Launch &L) {
  std::vector<int64_t> Args(L.Args, L.Args + ArgumentLayout(L.Kernel).NumWords);
  std::vector<LaunchGeometry *> Parts;
  auto PartFor = [&](const ListRun &Run) {
    Args[InnerDim] = Run.First;
    Args[NumDims + InnerDim] = Run.end();
    return Args.data();
  };
  for (const ListRun &Run : *L.Runs) {
    Parts.push_back(
        &Geometries.get(L.Kernel, PartFor(Run), {Run.Ranges.data(), 0, &Run}));
    if (!Parts.back()->Failure.empty())
      return false;
    for (size_t I = 0; I + 1 != Parts.size(); ++I)
      if ((*L.Runs)[I].end() > Run.First &&
          Parts[I]->conflictsWith(*Parts.back()))
        return false;
  }
  size_t NumFootprints = L.Kernel.NumAccesses + L.Kernel.NumTables;
  Waiting.reserve(Parts.size(), Parts.size() * Args.size(),
                  Parts.size() * NumFootprints);
  for (size_t I = 0; I != Parts.size(); ++I)
    Waiting.push(makeJob(L.Kernel, PartFor((*L.Runs)[I]), *Parts[I],
                         I ? JobContinues : 0, Step),
                 *Parts[I], 0);
  return true;
}

/// Whether a host loop should wait. Its kernel is no faster and may need an
/// inspection, and it would hide from the choice of a GPU what the host
/// touches.
bool Session::mayQueueLoop(const Launch &L) {
  constexpr double WorkForOneEntry = 1000;
  return !Waiting.empty() && Target == Cpu &&
         !isTimed(*Waiting.jobs()->Kernel) &&
         (isTuned(*L.Region.Region) ||
          isShortBeside(Waiting, L.Args, WorkForOneEntry));
}
