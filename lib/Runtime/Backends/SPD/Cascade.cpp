// A design computes each buffer as an array of its own. So jobs share a cascade
// only while their real addresses keep the buffers apart wherever one is
// written.

#include "Cascade.h"
#include "Geometry/Aliases.h"
#include "Geometry/Arguments.h"
#include <set>
#include <utility>

using namespace sluice;
using namespace sluice::spd;

Cascade spd::planJob(const Interface &Host, const sluice_job &Job) {
  Cascade C{1, std::vector<HostBuffer>(Host.NumBuffers)};
  // Each stream has a buffer of its own, so it fits.
  C.Launches = {*Launch::fit(Host, 0, Job, C.Buffers)};
  C.Bounds = C.Launches[0].bounds();
  for (const Launch::Access &A : C.Launches[0].Accesses)
    C.Buffers[A.Buffer].use(A.Cells, A.Flags);
  return C;
}

bool spd::gridFits(const Interface &Host, const sluice_job &Job,
                   std::string &Why) {
  Box Bounds = Host.hasRecurrence() ? planJob(Host, Job).Bounds : Box();
  if (Host.holds(Bounds))
    return true;
  Why = "a recurrence cannot go through in strips, and the grid is wider than "
        "the design; compile it with -sluice-pitch=" +
        std::to_string(Bounds.Hi[2] - Bounds.Lo[2]);
  if (Host.Rank == NumDims)
    Why += "," + std::to_string(Bounds.Hi[1] - Bounds.Lo[1]);
  return false;
}

namespace {

class Planner {
public:
  Planner(const Interface &Host, const sluice_batch &Batch, uint32_t First)
      : Host(Host), Jobs(Batch.Jobs + First),
        DepthIsChosen(Batch.Region->Unroll) {
    auto Runs = [&](size_t Stage, const sluice_job &Job) {
      const spd::Stage &S = Host.Stages[Stage];
      return S.Copies ? isBlockCopy(*Job.Kernel)
                      : Batch.Region->Calls[S.Call].Kernel == Job.Kernel;
    };
    unsigned Stage = 0, End = Host.Stages.size();
    while (First + StagesOf.size() < Batch.NumJobs) {
      const sluice_job &Job = Jobs[StagesOf.size()];
      if (rt::isHostStatement(*Job.Kernel) && !Job.Kernel->Rank) {
        StagesOf.emplace_back();
        continue;
      }
      while (Stage < End && !Runs(Stage, Job))
        ++Stage;
      if (Stage == End)
        break;
      const spd::Stage &Part = Host.Stages[Stage];
      StagesOf.emplace_back();
      while (Stage < End && Host.Stages[Stage].Step == Part.Step &&
             Host.Stages[Stage].Call == Part.Call)
        StagesOf.back().push_back(Stage++);
    }
  }

  Cascade run() {
    for (Count = StagesOf.size();;) {
      while (Count && StagesOf[Count - 1].empty())
        --Count;
      C = {Count, std::vector<HostBuffer>(Host.NumBuffers)};
      Tables.clear();
      if (!Count ||
          (fitLaunches() && keepsPartsApart() && isCompact() && closeTorus() &&
           keepsBuffersApart() && placeStatements() && findZones()))
        return std::move(C);
    }
  }

private:
  /// The next try has only the jobs before this one.
  bool stopAt(const sluice_job *Job) {
    Count = Job - Jobs;
    return false;
  }

  /// Nests over the whole grid come first, and show where it is.
  bool fitLaunches() {
    for (bool Placed : {false, true}) {
      Box Grid = C.Bounds;
      for (uint32_t J = 0; J < Count; ++J)
        for (unsigned Stage : StagesOf[J]) {
          if ((Host.Stages[Stage].Where || Host.Stages[Stage].Copies) != Placed)
            continue;
          std::optional<Launch> L =
              Launch::fit(Host, Stage, Jobs[J], C.Buffers, Grid);
          if (!L)
            return stopAt(Jobs + J);
          C.Bounds = C.Bounds.joined(L->bounds());
          C.Launches.push_back(std::move(*L));
        }
    }
    std::sort(
        C.Launches.begin(), C.Launches.end(),
        [](const Launch &A, const Launch &B) { return A.Stage < B.Stage; });
    return true;
  }

  /// A nest's loads see the arrays as they were before any of its parts.
  bool keepsPartsApart() {
    for (auto L = C.Launches.begin(); L != C.Launches.end(); ++L)
      for (auto Later = L + 1;
           Later != C.Launches.end() && Later->Job == L->Job; ++Later)
        if (L->writesWhatIsRead(*Later))
          return stopAt(L->Job);
    return true;
  }

  bool closeTorus() {
    C.Shape.Origin = C.Bounds.Lo;
    for (const Launch &L : C.Launches)
      for (const Point &Shift : L.Shifts)
        if (!C.Shape.addPeriods(Shift) || !fitsTorus())
          return stopAt(L.Job);
    for (unsigned D = 0; D < NumDims; ++D)
      if (C.Shape.Period[D])
        C.Bounds.Hi[D] = C.Bounds.Lo[D] + C.Shape.Period[D];
    return true;
  }

  /// A halo must end, and a core counts only one image on either side.
  bool fitsTorus() const {
    for (unsigned D = 0; D < NumDims; ++D)
      if (int64_t Period = C.Shape.Period[D];
          Period && (!Host.Periodic[D] || Host.Uncut[D] ||
                     Period < std::max({C.Bounds.Hi[D] - C.Bounds.Lo[D],
                                        Host.HaloLo[D], Host.HaloHi[D]})))
        return false;
    return true;
  }

  /// Whether the launches lie close enough together to share one stream.
  bool isCompact() {
    double Apart = 0;
    for (const Launch &L : C.Launches)
      Apart += L.bounds().volume();
    return (C.Bounds.volume() <= 4 * Apart && Host.holds(C.Bounds)) ||
           stopAt(Jobs + Count / 2);
  }

  bool keepsBuffersApart() {
    for (const Launch &L : C.Launches) {
      rt::addTables(Tables, *L.Job);
      for (const Launch::Access &A : L.Accesses)
        C.Buffers[A.Buffer].use(A.Cells, A.Flags);
      if (rt::markAliases(C.Buffers, Tables, rt::writesOntoItself))
        return stopAt(L.Job);
    }
    return true;
  }

  /// Fails if the access is anything but one cell of one buffer, or memory that
  /// the launches have no part in.
  bool placeAccess(HostStatement &S, const sluice_footprint &F) {
    if (rt::conflict(Tables, F))
      return false;
    bool Found = false;
    for (HostBuffer &B : C.Buffers) {
      if (!rt::conflict(B, F))
        continue;
      std::optional<rt::Footprint> Starts =
          rt::footprintOf(B.View, B.Reached, 1);
      std::optional<Point> At =
          Starts ? rt::cellAt(*Starts, F.First) : std::nullopt;
      if (std::exchange(Found, true) || !At ||
          F.SizeInBytes != B.ElementSizeInBytes || rt::overlapsItself(B))
        return false;
      B.use(Box::around(*At), F.Flags);
      S.Cells.push_back({F.Source, unsigned(&B - C.Buffers.data()), *At});
    }
    return true;
  }

  bool placeStatements() {
    size_t After = 0;
    for (uint32_t J = 0; J < Count; After += StagesOf[J++].size())
      if (StagesOf[J].empty())
        C.Statements.push_back({Jobs + J, After});
    // A load counts only if something writes there, so the stores come first.
    for (uint32_t Kind : {uint32_t(SLUICE_ACCESS_WRITES), 0U})
      for (HostStatement &S : C.Statements)
        for (uint32_t I = 0; I < S.Job->NumFootprints; ++I)
          if (const sluice_footprint &F = S.Job->Footprints[I];
              (F.Flags & SLUICE_ACCESS_WRITES) == Kind && !placeAccess(S, F))
            return stopAt(S.Job);
    return true;
  }

  Box widened(const Box &B, const Point &Below, const Point &Above) const {
    Box Wide = frameBox(rt::widened(runtimeBox(B), Below, Above));
    return C.Shape.mixed(Wide, Wide.intersected(C.Bounds));
  }

  /// Cuts the torus open in the widest gap between the changed cells, and moves
  /// them to their images after it. Fails if zones would meet across the cut.
  bool openTorus(unsigned Dim) {
    std::set<int64_t> Places;
    for (const HostStatement &S : C.Statements)
      for (const HostStatement::ChangedCell &Cell : S.Cells)
        Places.insert(Cell.At[Dim]);
    int64_t Before = *Places.rbegin() - C.Shape.Period[Dim], Gap = 0, Start = 0;
    for (int64_t Place : Places)
      if (int64_t Width = Place - std::exchange(Before, Place); Width > Gap)
        Gap = Width, Start = Place;
    for (HostStatement &S : C.Statements)
      for (HostStatement::ChangedCell &Cell : S.Cells)
        Cell.At[Dim] = Start + C.Shape.phaseOf(Dim, Cell.At[Dim], Start);
    return Gap > 2 * (Host.HaloLo[Dim] + Host.HaloHi[Dim]);
  }

  void addZone(const Point &Cell) {
    // A change spreads as far as the error at a strip's cut edge does.
    Strip New;
    New.Owned = widened(Box::around(Cell), Host.HaloHi, Host.HaloLo);
    New.Sent = widened(New.Owned, Host.HaloLo, Host.HaloHi);
    for (size_t I = 0; I < C.Zones.size();) {
      const Strip &Old = C.Zones[I++];
      if (Old.Sent.intersected(New.Sent).empty())
        continue;
      New = {Old.Sent.joined(New.Sent), Old.Owned.joined(New.Owned)};
      C.Zones.erase(C.Zones.begin() + (std::exchange(I, 0) - 1));
    }
    C.Zones.push_back(New);
  }

  double cyclesFor(const Box &Cells) const {
    double Cycles = 0;
    for (const Strip &S : Host.stripsOf(Cells))
      Cycles +=
          Host.lengthOf(S) + double(Host.offsetOf(Host.HaloHi)) / Host.Lanes;
    return Cycles;
  }

  bool findZones() {
    const HostStatement *First = nullptr, *Last = nullptr;
    unsigned NumBreaks = 0;
    for (const HostStatement &S : C.Statements) {
      if (S.Cells.empty())
        continue;
      NumBreaks += !Last || Last->After != S.After;
      First = First ? First : &S;
      Last = &S;
    }
    if (!First)
      return true;
    // A recurrence would carry a change out of any zone.
    if (Host.hasRecurrence())
      return stopAt(First->Job);
    for (unsigned D = 0; D < NumDims; ++D)
      if (C.Shape.Period[D] && !openTorus(D))
        return stopAt(First->Job);
    for (const HostStatement &S : C.Statements)
      for (const HostStatement::ChangedCell &Cell : S.Cells)
        addZone(Cell.At);
    // A zone replaces cells, but could not mend a result of the whole grid.
    for (size_t I = First->After; I < C.Launches.size(); ++I)
      if (const sluice_kernel &K = *C.Launches[I].Job->Kernel;
          K.NumAccumulators || K.Flags & SLUICE_KERNEL_SETS_ERRNO)
        return stopAt(C.Launches[I].Job);
    double InZones = 0;
    for (const Strip &Zone : C.Zones)
      InZones += cyclesFor(Zone.Sent);
    return DepthIsChosen ||
           (NumBreaks + 1) * InZones < NumBreaks * cyclesFor(C.Bounds) ||
           stopAt(First->Job);
  }

  const Interface &Host;
  const sluice_job *Jobs;
  /// By the user, so that it applies even where zones cost more than they save.
  bool DepthIsChosen;
  /// For each job that the design could take; none for a statement.
  std::vector<std::vector<unsigned>> StagesOf;
  uint32_t Count = 0;
  Cascade C;
  std::vector<rt::Footprint> Tables;
};

} // namespace

Cascade spd::planJobs(const Interface &Host, const sluice_batch &Batch,
                      uint32_t First) {
  return Planner(Host, Batch, First).run();
}
