#include "CPU/Cone.h"
#include "CPU/Graph.h"
#include "CPU/SingleLaunch.h"
#include "Profile.h"

using namespace sluice::rt;

/// A shorter row takes as long as this one, as it misses the caches.
constexpr int64_t CellsInShortRow = 32;

const std::vector<Meeting> &Cone::meetings(const LaunchGeometry &From,
                                           const LaunchGeometry &To) {
  constexpr size_t Capacity = 4096;
  auto Found = Known.find({From.Id, To.Id});
  if (Found != Known.end())
    return Found->second;
  if (Known.size() == Capacity)
    Known.clear();
  std::vector<Meeting> New = findDependences(From.Footprints, To.Footprints);
  return Known[{From.Id, To.Id}] = std::move(New);
}

/// The iterations that some of To depend on.
static Box sources(const Meeting &M, Box To) {
  To = intersect(To, M.To);
  if (isEmpty(To))
    return {};
  for (unsigned D = 0; D != NumDims; ++D) {
    To.Lo[D] -= M.Distance.Hi[D] - 1;
    To.Hi[D] -= M.Distance.Lo[D];
  }
  return intersect(To, M.From);
}

/// Adds what a job's own dependences put before these iterations.
static Box withOwnSources(Box B, const LaunchGeometry &S) {
  for (unsigned D = 0; D != NumDims; ++D) {
    if (S.Ordering[D] != Order::Free)
      B.Lo[D] = S.Domain.Lo[D];
    if (S.Ordering[D] == Order::Tangled)
      B.Hi[D] = S.Domain.Hi[D];
  }
  return B;
}

/// F on every row of Array between its own. The solver cannot tell the column
/// of an access that skips rows, as one colour of a face does.
static Footprint onEveryRow(Footprint F, const Footprint &Array) {
  for (unsigned D = 0; D != NumDims; ++D) {
    int64_t Pitch = 0, &Stride = F.View.Stride[D];
    for (int64_t Own : Array.View.Stride)
      if (Own > Pitch && Stride % Own == 0)
        Pitch = Own;
    if (!Pitch || Stride <= Pitch || F.Box.Lo[D])
      continue;
    F.Box.Hi[D] = (F.Box.Hi[D] - 1) * (Stride / Pitch) + 1;
    Stride = Pitch;
  }
  return F;
}

static void addCellsMeeting(std::vector<Box> &Cells, const Footprint &Array,
                            const Footprint &F) {
  if (!boundsMeet(Array, F))
    return;
  const Box Bounds = volumeOf(F.Box) > 1
                         ? cellsMeeting(Array, onEveryRow(F, Array))
                         : Array.Box;
  anyMeeting(Array, F, [&](const Meeting &M) {
    Cells.push_back(intersect(M.From, Bounds));
    return false;
  });
}

static double costOf(const Box &B) {
  double Length = extentOf(B, InnerDim);
  return volumeOf(B) * std::max(1.0, CellsInShortRow / Length);
}

/// The cheapest slab at a face of Core that holds Need, and what it leaves.
static std::pair<Box, Box> peel(const Box &Core, const Box &Need) {
  std::pair<Box, Box> Best = {Core, {}};
  for (unsigned D = 0; D != NumDims; ++D) {
    std::pair<Box, Box> Low = {Core, Core}, High = Low;
    Low.first.Hi[D] = Low.second.Lo[D] = Need.Hi[D];
    High.first.Lo[D] = High.second.Hi[D] = Need.Lo[D];
    for (const auto &Cut : {Low, High})
      if (costOf(Cut.first) < costOf(Best.first))
        Best = Cut;
  }
  return Best;
}

/// Adds Need to what will have run. A job that depends on itself has no rim, as
/// its slabs would have to run in a certain order.
static void include(Progress &Goal, Box Need, const LaunchGeometry &S,
                    Cone::Extent Wanted) {
  Need = intersect(Need, Goal.Core);
  if (isEmpty(Need) || (!isEmpty(Goal.Hole) && contains(Goal.Hole, Need)))
    return;
  const Box Hole = withOwnSources(hull(Goal.Hole, Need), S);
  const auto [Slab, Core] = peel(Goal.Core, Need);
  constexpr double ThinShare = 0.125;
  const double Affordable =
      std::max(volumeOf(Hole) - volumeOf(Goal.Hole),
               Wanted == Cone::Faces ? ThinShare * volumeOf(S.Domain) : 0);
  if (isOrdered(S.Ordering) || S.SlabLength || volumeOf(Slab) > Affordable)
    Goal.Hole = Hole;
  else
    Goal = {Core, intersect(Goal.Hole, Core)};
  if (isEmpty(Goal.Core) ||
      (!isEmpty(Goal.Hole) && contains(Goal.Hole, Goal.Core)))
    Goal = {{}, {}};
}

/// Visits what Goal has beyond Done.
template <typename Function>
static void forEachNew(const Progress &Done, const Progress &Goal,
                       const Box &Domain, Function Visit) {
  forEachSlab(Domain, intersect(Goal.Core, Domain),
              [&](const Box &Slab) { Done.forEachLeft(Slab, Visit); });
  Done.forEachLeft(Goal.Hole, Visit);
}

std::vector<Cone::Family>::iterator Cone::familyOf(const LaunchGeometry *S) {
  return std::find_if(Families.begin(), Families.end(),
                      [&](const Family &F) { return F.Geometry == S; });
}

/// Asks the jobs before this one for what Part depends on. It is enough to ask
/// the last of each family, as an iteration also waits for the same one of the
/// job before it.
void Cone::passOn(const Box &Part, uint32_t Job, Family &Own) {
  Own.Needs.push_back(Part);
  for (Family &Source : Families) {
    if (Source.FirstJob >= Job)
      break;
    for (const Meeting &M : meetings(*Source.Geometry, *Own.Geometry)) {
      if (Box Need = sources(M, Part); !isEmpty(Need))
        Source.Needs.push_back(Need);
      ++NumMeetings;
    }
  }
}

uint32_t Cone::find(const Queue &Waiting, const Footprint *Accesses,
                    size_t Count, Extent Wanted) {
  Families.clear();
  NumFootprints = NumMeetings = 0;
  double GreatestWork = 0;
  for (uint32_t J = 0; J != Waiting.size(); ++J) {
    const LaunchGeometry *S = Waiting.geometries()[J];
    if (Waiting.done()[J].isFinished() || familyOf(S) != Families.end())
      continue;
    constexpr size_t MaxFamilies = 128;
    if (Families.size() == MaxFamilies)
      return Waiting.size();
    GreatestWork = std::max(GreatestWork, S->Work);
    NumFootprints += S->Footprints.size();
    Families.push_back({S, J, {}});
    for (const Footprint &Own : S->Footprints)
      for (const Footprint *F = Accesses; F != Accesses + Count; ++F)
        if (writes(Own) || writes(*F))
          addCellsMeeting(Families.back().Needs, Own, *F);
  }

  Goals.assign(Waiting.done(), Waiting.done() + Waiting.size());
  for (uint32_t J = Waiting.size(); J--;) {
    const LaunchGeometry &S = *Waiting.geometries()[J];
    Progress &Goal = Goals[J];
    if (Goal.isFinished())
      continue;
    Family &Own = *familyOf(&S);
    if (Own.Needs.empty())
      continue;
    Goal.Core = intersect(Goal.Core, S.Domain);
    for (const Box &Need : Own.Needs)
      include(Goal, Need, S, Wanted);
    Own.Needs.clear();
    double NewCells = 0;
    forEachNew(Waiting.done()[J], Goal, S.Domain, [&](const Box &Part) {
      NewCells += volumeOf(Part);
      passOn(Part, J, Own);
    });
    // Rims come bit by bit, and may take more of a job than a hole.
    const double AllCells = volumeOf(S.Domain),
                 RimCells = AllCells - volumeOf(Goal.Core);
    if (NewCells && std::max({NewCells, volumeOf(Goal.Hole), RimCells / 3}) *
                            S.Work / AllCells >
                        GreatestWork / 4)
      return J + 1;
  }
  return 0;
}

uint32_t Cone::costInTouches() const {
  constexpr size_t Least = 16, ForFootprint = 4, MeetingsInTouch = 4;
  // A cone that grows by a column misses the cache in each row of each job.
  constexpr double RowsInTouch = 2, MostForRows = 1 << 24;
  return std::max({Least,
                   ForFootprint * NumFootprints + NumMeetings / MeetingsInTouch,
                   size_t(std::min(NumRows / RowsInTouch, MostForRows))});
}

bool Cone::run(Queue &Waiting, Record *Report) {
  const sluice_job *Jobs = Waiting.jobs();
  NumRows = 0;
  for (uint32_t J = 0; J != Waiting.size(); ++J) {
    const LaunchGeometry &S = *Waiting.geometries()[J];
    const Progress Done = Waiting.done()[J];
    forEachNew(Done, Goals[J], S.Domain, [&](const Box &Part) {
      const double Start = Report ? nowInSeconds() : 0;
      runOnThreads(Jobs[J], S, Part, {});
      if (Report)
        countTimeOfPart(*Report, Jobs[J], Start);
      NumRows += volumeOf(Part) / extentOf(Part, InnerDim);
      Waiting.markDone(J, Goals[J]);
    });
  }
  return NumRows;
}

uint32_t Cone::depthForFaces(const Queue &Waiting) {
  const LaunchGeometry *const *Geometries = Waiting.geometries();
  double Greatest = 0;
  for (uint32_t J = 0; J != Waiting.size(); ++J)
    Greatest = std::max(Greatest, volumeOf(Geometries[J]->Domain));
  // The share of a sweep by which a rim grows in each step.
  std::array<double, NumDims> Growth = {};
  for (uint32_t J = 0; J != Waiting.size(); ++J) {
    const Box &Domain = Geometries[J]->Domain,
              Core = intersect(Waiting.done()[J].Core, Domain);
    if (isEmpty(Core) || volumeOf(Domain) < Greatest / 4)
      continue;
    for (unsigned D = 0; D != NumDims; ++D) {
      double Cells = divideUp(
          std::max(Core.Lo[D] - Domain.Lo[D], Domain.Hi[D] - Core.Hi[D]),
          Waiting.numSteps());
      if (D == InnerDim && outerDimOf(Domain) != InnerDim)
        Cells *= CellsInShortRow;
      Growth[D] = std::max(Growth[D], Cells / extentOf(Domain, D));
    }
  }
  const double Share = Growth[0] + Growth[1] + Growth[2];
  if (!Share)
    return 0;
  // Two faces cost Depth * Depth * Share in all. A threshold of 1 would part
  // the ranks that have 255 rows from those that have 256.
  constexpr double Trip = 1.44;
  constexpr uint32_t MostSteps = 32;
  uint32_t Depth = MostSteps;
  while (Depth > 2 && Depth * Depth * Share > Trip)
    Depth /= 2;
  return Depth;
}
