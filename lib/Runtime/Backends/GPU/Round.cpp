// Checks that a cascade is right for the real buffers, and finds its zones.

#include "Round.h"
#include <set>

using namespace sluice;
using namespace sluice::gpu;
using namespace sluice::rt;

/// Cells and strides must fit 32 bits, with room to spare.
static constexpr int64_t MaxExtent = 1 << 30;
static constexpr size_t MaxZones = 64;

static sluice_footprint footprintOf(const sluice_view &View, const Box &Cells,
                                    int64_t SizeInBytes) {
  uint64_t First = View.Base, End = First + SizeInBytes;
  for (unsigned D = 0; D < NumDims; ++D) {
    bool Rises = View.Stride[D] >= 0;
    First += uint64_t(View.Stride[D]) * (Rises ? Cells.Lo[D] : Cells.Hi[D] - 1);
    End += uint64_t(View.Stride[D]) * (Rises ? Cells.Hi[D] - 1 : Cells.Lo[D]);
  }
  return {View, Cells, SizeInBytes, int64_t(First), int64_t(End)};
}

sluice_footprint BufferUse::footprint(const Box &Cells) const {
  return footprintOf(View, Cells, ElementSizeInBytes);
}

Box gpu::widened(Box B, const int32_t (&By)[NumDims], int64_t Times) {
  for (unsigned D = 0; D < NumDims; ++D) {
    B.Lo[D] -= By[D] * Times;
    B.Hi[D] += By[D] * Times;
  }
  return B;
}

/// The cells that an access reaches from these iterations; perhaps none.
static Box cellsOf(const sluice_job &Job, const sluice_access &Access,
                   const Box &Iterations) {
  Box Cells = intersect(windowOf(*Job.Kernel, Access, Job.Args), Iterations);
  for (unsigned D = 0; D < NumDims; ++D) {
    Cells.Lo[D] += Access.Tap[D];
    Cells.Hi[D] += Access.Tap[D];
  }
  return Cells;
}

Round::Round(const sluice_batch &Batch, const sluice_match &Match,
             std::vector<Pass> Given)
    : Batch(Batch), Match(Match), Passes(std::move(Given)),
      FirstStep(Passes.front().FirstStep),
      EndStep(Passes.back().FirstStep + Passes.back().Code->Plan.Depth),
      FirstJob(Match.Jobs[FirstStep * Batch.Region->NumCalls]),
      EndJob(Match.Jobs[EndStep * Batch.Region->NumCalls - 1] + 1),
      Stages(EndJob - FirstJob) {}

bool Round::findBuffers() {
  for (const Pass &P : Passes) {
    std::map<uint32_t, bool> Written;
    for (uint32_t I = 0; I < P.Code->Plan.NumBuffers; ++I) {
      const BufferPlan &Plan = P.Code->Buffers[I];
      uint32_t Id = bufferOf(P, Plan);
      auto [Before, IsNew] = Written.emplace(Id, Plan.IsWritten);
      if (!IsNew && (Before->second || Plan.IsWritten))
        return false;
      BufferUse &Use =
          Buffers
              .emplace(Id, BufferUse{Match.Buffers[Id].View,
                                     Plan.ElementSizeInBytes, true})
              .first->second;
      Use.IsGrid &= bool(Plan.IsGrid);
      Use.IsWritten |= bool(Plan.IsWritten);
      // Loads may leave the cells that have been checked.
      if (Use.View.Base % Use.ElementSizeInBytes)
        return false;
      for (int64_t Stride : Use.View.Stride)
        if (Stride > INT32_MAX || Stride < INT32_MIN ||
            Stride % Use.ElementSizeInBytes)
          return false;
    }
  }
  return true;
}

bool Round::findReach() {
  const sluice_region &Region = *Batch.Region;
  Domains.resize(Region.NumCalls);
  double Largest = 0;
  for (uint32_t Call = 0; Call < Region.NumCalls; ++Call) {
    const CallPlan &Plan = Passes.front().Code->Calls[Call];
    if (!Plan.IsStage)
      continue;
    const sluice_kernel &K = *Region.Calls[Call].Kernel;
    sluice_access InsideCuts = {0, 0, {}, 0, Plan.LowCuts, Plan.HighCuts};
    Domains[Call] = windowOf(K, InsideCuts, job(FirstStep, Call).Args);
    if (isEmpty(Domains[Call]))
      return false;
    Whole = hull(Whole, Domains[Call]);
    Largest = std::max(Largest, volumeOf(Domains[Call]));
    for (uint32_t Step = FirstStep; Step < EndStep; ++Step) {
      const sluice_job &Job = job(Step, Call);
      Stages[&Job - Batch.Jobs - FirstJob] = true;
      for (const sluice_access *A = K.Accesses; A != K.Accesses + K.NumAccesses;
           ++A) {
        auto It =
            Buffers.find(Match.Roles[Step * Region.NumArrays +
                                     Region.Calls[Call].Arrays[A->Stream]]);
        if (It == Buffers.end())
          continue;
        Box Cells = cellsOf(Job, *A, Domains[Call]);
        It->second.Reached = hull(It->second.Reached, Cells);
        Whole = hull(Whole, Cells);
      }
      // An inspection may give each step another range.
      for (uint32_t I = 0; I < Job.NumFootprints; ++I)
        if (const sluice_footprint &F = Job.Footprints[I];
            F.Flags & SLUICE_FOOTPRINT_TABLE &&
            std::none_of(Tables.begin(), Tables.end(), [&](const auto &T) {
              return T.First <= F.First && T.End >= F.End;
            }))
          Tables.push_back(F);
    }
  }
  for (unsigned D = 0; D < NumDims; ++D)
    if (uint64_t(extentOf(Whole, D)) > MaxExtent)
      return false;
  // Every tile of the whole box runs, even between far-apart domains.
  return volumeOf(Whole) <= 8 * Largest + (1 << 16);
}

/// Whether each stride clears all that the later ones span, with these
/// dimensions in this order.
static bool strideNests(const BufferUse &B,
                        std::array<unsigned, NumDims> Order) {
  int64_t Span = B.ElementSizeInBytes;
  for (unsigned I = NumDims; I-- > 0;) {
    int64_t Steps = extentOf(B.Reached, Order[I]) - 1;
    int64_t Stride = std::abs(B.View.Stride[Order[I]]);
    if (Steps && Stride < Span)
      return false;
    Span += Steps * Stride;
  }
  return true;
}

/// A pass writes all the cells that are reached of a buffer that it writes.
bool Round::hasAliases() const {
  for (const auto &[Id, Use] : Buffers) {
    if (!Use.IsWritten || isEmpty(Use.Reached))
      continue;
    std::array<unsigned, NumDims> Order = {0, 1, 2};
    std::sort(Order.begin(), Order.end(), [&V = Use.View](auto A, auto B) {
      return std::abs(V.Stride[A]) > std::abs(V.Stride[B]);
    });
    if (!Use.IsGrid || !strideNests(Use, Order))
      return true;
    sluice_footprint Mine = Use.footprint(Use.Reached);
    for (const sluice_footprint &Table : Tables)
      if (services().Meet(&Mine, &Table))
        return true;
    for (const auto &[OtherId, Other] : Buffers)
      if (OtherId != Id && !isEmpty(Other.Reached))
        if (sluice_footprint Theirs = Other.footprint(Other.Reached);
            services().Meet(&Mine, &Theirs))
          return true;
  }
  return false;
}

/// A box that holds the reached cells of B that F may meet. It writes F's
/// corner and strides as digits of B's strides, which must fall outwards in.
static Box cellsMeeting(const sluice_footprint &F, const BufferUse &B) {
  int64_t Start = F.First - B.footprint(B.Reached).First;
  int64_t Steps[NumDims + 1] = {F.SizeInBytes - 1}, Times[NumDims + 1] = {1};
  for (unsigned D = 0; D < NumDims; ++D) {
    Steps[D + 1] = std::abs(F.View.Stride[D]);
    Times[D + 1] = extentOf(F.Box, D) - 1;
  }
  Box Cells = B.Reached;
  for (unsigned D = 0; D < NumDims; ++D) {
    int64_t Stride = B.View.Stride[D];
    if (extentOf(B.Reached, D) == 1)
      continue;
    int64_t First = divideDown(Start, Stride), Last = First;
    int64_t Rest = Start -= First * Stride;
    for (unsigned I = 0; I <= NumDims; ++I) {
      Last += Steps[I] / Stride * Times[I];
      Steps[I] %= Stride;
      Rest += Steps[I] * Times[I];
    }
    Cells.Lo[D] = B.Reached.Lo[D] + First;
    Cells.Hi[D] = B.Reached.Lo[D] + Last + Rest / Stride + 1;
    // After a carry, the lower digits can be anything.
    if (Rest >= Stride)
      break;
  }
  return intersect(Cells, B.Reached);
}

/// Joins boxes where that costs few more cells, as each one costs launches.
static void addBox(std::vector<Box> &Boxes, Box New) {
  if (isEmpty(New))
    return;
  for (size_t I = 0; I < Boxes.size(); ++I) {
    if (contains(Boxes[I], New))
      return;
    if (Box Both = hull(Boxes[I], New);
        volumeOf(Both) <= 1.5 * (volumeOf(Boxes[I]) + volumeOf(New))) {
      Boxes.erase(Boxes.begin() + I);
      return addBox(Boxes, Both);
    }
  }
  Boxes.push_back(New);
}

bool Round::noteIrregular(const sluice_footprint &F, std::vector<Box> &Cells) {
  bool Writes = F.Flags & SLUICE_ACCESS_WRITES;
  for (const sluice_footprint &Table : Tables)
    if (Writes && services().Meet(&F, &Table))
      return false;
  for (const auto &[Id, Use] : Buffers) {
    if (isEmpty(Use.Reached) || !(Writes || Use.IsWritten))
      continue;
    sluice_footprint Theirs = Use.footprint(Use.Reached);
    if (F.First >= Theirs.End || F.End <= Theirs.First)
      continue;
    if (Use.IsGrid && strideNests(Use, {0, 1, 2}) &&
        *std::min_element(Use.View.Stride, Use.View.Stride + NumDims) >= 0)
      addBox(Cells, cellsMeeting(F, Use));
    else if (services().Meet(&F, &Theirs))
      return false;
  }
  return Cells.size() <= MaxZones;
}

bool Round::noteFrame(const sluice_job &Job, const Box &Inside,
                      std::vector<Box> &Cells) {
  const sluice_kernel &K = *Job.Kernel;
  bool Fits = true;
  forEachSlab(domainOf(Job.Args), Inside, [&](const Box &Slab) {
    HasIrregularJobs = true;
    addBox(Cells, widened(Slab, Passes.front().Code->Plan.StoreReach));
    for (const sluice_access *A = K.Accesses; A != K.Accesses + K.NumAccesses;
         ++A) {
      Box Reached = cellsOf(Job, *A, Slab);
      if (isEmpty(Reached))
        continue;
      sluice_footprint F = footprintOf(viewOf(Job.Args, A->Stream), Reached,
                                       K.Streams[A->Stream].ElementSizeInBytes);
      F.Flags = A->Flags;
      Fits = Fits && noteIrregular(F, Cells);
    }
  });
  return Fits;
}

bool Round::findZones() {
  std::vector<Box> Cells;
  for (uint32_t Index = FirstJob; Index < EndJob; ++Index) {
    const sluice_job &Job = Batch.Jobs[Index];
    if (isStage(Index))
      continue;
    HasIrregularJobs = true;
    if (Job.Kernel->NumAccumulators)
      return false;
    for (uint32_t I = 0; I < Job.NumFootprints; ++I)
      if (!noteIrregular(Job.Footprints[I], Cells))
        return false;
  }
  std::set<std::vector<int64_t>> Seen;
  for (uint32_t Call = 0; Call < Domains.size(); ++Call)
    for (uint32_t Step = FirstStep; Step < EndStep && !isEmpty(Domains[Call]);
         ++Step) {
      const sluice_job &Job = job(Step, Call);
      std::vector<int64_t> Views(Job.Args,
                                 Job.Args + ArgumentLayout(*Job.Kernel).Tables);
      Views.push_back(Call);
      if (Seen.insert(Views).second && !noteFrame(Job, Domains[Call], Cells))
        return false;
    }

  // An irregular cell's effect spreads by Reach in a pass, and so does the
  // garbage from where the jobs stop. The two must not meet.
  auto Spread = [&](Box B) {
    for (const Pass &P : Passes)
      B = widened(B, P.Code->Plan.Reach);
    return B;
  };
  for (const Box &B : Cells)
    addBox(Zones, Spread(B));
  for (const Box &Zone : Zones) {
    std::vector<Box> Fresh = {
        widened(Spread(Zone), Passes.front().Code->Plan.StoreReach)};
    for (const Box &Old : ZoneIterations)
      for (const Box &Part : std::exchange(Fresh, {}))
        forEachSlab(Part, intersect(Part, Old),
                    [&](const Box &Rest) { Fresh.push_back(Rest); });
    ZoneIterations.insert(ZoneIterations.end(), Fresh.begin(), Fresh.end());
  }
  return true;
}

bool Round::analyze() {
  if (!findBuffers() || !findReach() || hasAliases() || !findZones())
    return false;
  if (Zones.empty())
    return true;
  // The zones run at home after the first pass, and spoil what is around them.
  // So that pass must have taken away all that the second will read.
  std::set<uint32_t> Moved;
  const Pass &First = Passes.front();
  for (uint32_t I = 0; I < First.Code->Plan.NumBuffers; ++I)
    if (First.Code->Buffers[I].IsWritten)
      Moved.insert(bufferOf(First, First.Code->Buffers[I]));
  return First.Code->Plan.ToleratesGarbage &&
         std::all_of(Buffers.begin(), Buffers.end(), [&](const auto &B) {
           return !B.second.IsWritten || Moved.count(B.first);
         });
}

bool Round::paysOff(const Driver &Owner) const {
  double Cells = volumeOf(Whole), Again = 0;
  for (const Box &B : ZoneIterations)
    Again += volumeOf(intersect(B, Whole)) + Owner.LaunchInCells;
  return Cells >= Owner.MinCascadeCells && Again < Cells / 3;
}
