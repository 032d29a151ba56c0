// Cuts matched steps into cascades, and runs those.

#include "Cascader.h"
#include "Estimate.h"
#include "PassWords.h"
#include <optional>

using namespace sluice;
using namespace sluice::gpu;
using namespace sluice::rt;

static constexpr int64_t MaxCopyBlocks = 1 << 20;

uint32_t gpu::cascadeDepthOf(const sluice_region &Region) {
  const sluice_image *Image = findImage(Region.Images, Region.NumImages);
  if (!Image)
    return 0;
  Routine Deepest(static_cast<const char *>(Image->Data),
                  entriesOf(*Image).front());
  return Deepest.plan<PipelinePlan>()->Depth;
}

/// A CPU's compiler turns the branches between a work-group's barriers into
/// masks, and the result loses to the nests by far.
static bool isSlowOn(const Driver &Owner, const PipelinePlan &Plan) {
  return Owner.IsProcessor && Plan.RowsPerBlock;
}

Cascader::Code &Cascader::codeOf(const sluice_batch &Batch) {
  auto [It, IsNew] = Regions.try_emplace(Batch.RegionId);
  const sluice_region &Region = *Batch.Region;
  const sluice_image *Image = findImage(Region.Images, Region.NumImages);
  if (!IsNew || !Image)
    return It->second;
  try {
    for (const Routine &Any : Shared.choose(*Image))
      if (Any.Info.Kind != EntryKind::Pipeline)
        It->second.Copiers.push_back(Any);
      else if (Region.Unroll || !isSlowOn(Owner, *Any.plan<PipelinePlan>()))
        It->second.Pipelines.emplace_back(Any, Region.NumCalls);
  } catch (const Failure &) {
    // The nests have code of their own.
  }
  return It->second;
}

/// Lays Cells out densely at Used, which it advances, and gives their view.
static sluice_view layOut(const Box &Cells, int64_t ElementSize,
                          int64_t RowMultiple, size_t &Used) {
  sluice_view View = {int64_t(Used)};
  int64_t Size = ElementSize;
  for (unsigned D = NumDims; D-- > 0;) {
    View.Stride[D] = Size;
    View.Base -= Size * Cells.Lo[D];
    Size *= extentOf(Cells, D);
    Size = divideUp(Size, RowMultiple) * RowMultiple;
  }
  Used += divideUp(Size, 256) * 256;
  return View;
}

/// Visits each written buffer's part of each zone, with its place in Saved.
template <typename Fn>
size_t Cascader::forEachSaved(const Cascade &C, Fn Visit) {
  size_t Used = 0;
  for (const auto &[Id, Use] : C.Buffers)
    for (const Box &Zone : C.Zones)
      if (Box Cells = intersect(Zone, Use.Reached);
          Use.IsWritten && !isEmpty(Cells)) {
        sluice_view View = layOut(relativeTo(Cells, C.Bounds),
                                  Use.ElementSizeInBytes, 1, Used);
        View.Base += Saved.address();
        Visit(Use, Where[Id].Home, View, Cells);
      }
  return Used;
}

void Cascader::allocate(const Cascade &C) {
  // Rows of tiles start at a sector, in the first written grid and in shadows.
  const BufferUse *Leader = nullptr;
  for (const auto &[Id, Use] : C.Buffers)
    if (Use.IsWritten && !Leader)
      Leader = &Use;
  FirstColumn = -((addressOf(Leader->View, C.Bounds.Lo) & (SectorInBytes - 1)) /
                  Leader->ElementSizeInBytes);
  Box Padded = C.Bounds;
  Padded.Lo[InnerDim] += FirstColumn;
  int32_t Rows[NumDims] = {};
  int64_t Cells = 0;
  for (const Pass &P : C.Passes) {
    Cells = std::max<int64_t>(Cells, P.Code->Plan.CellsPerLane - 1);
    Rows[1] = std::max<int32_t>(Rows[1], P.Code->Plan.RowsPerThread - 1);
  }
  Padded = widened(Padded, Rows);
  Padded.Hi[InnerDim] += Cells;

  Where.clear();
  std::vector<Range> Needed = tableRangesOf(C);
  size_t Used = 0;
  for (const auto &[Id, Use] : C.Buffers) {
    std::optional<Footprint> F =
        footprintOf(Use.View, Padded, Use.ElementSizeInBytes);
    if (!F)
      throw OutOfMemory(SIZE_MAX);
    Needed.push_back(Where[Id].OnHost = {F->First, F->End});
    if (Use.IsWritten)
      Where[Id].Shadow =
          layOut(relativeTo(Padded, C.Bounds), Use.ElementSizeInBytes,
                 4 * SectorInBytes, Used);
  }
  if (Used >= TooLargeInBytes)
    throw OutOfMemory(Used);
  size_t WasTooLarge = std::exchange(TooLargeInBytes, Used);
  Data.reserve(C.Batch.Jobs + C.FirstJob, C.EndJob - C.FirstJob, Needed);
  Shadows.grow(D, Used);
  Saved.grow(D, forEachSaved(C, [](auto &&...) {}));
  for (uint32_t Job = C.FirstJob; Job < C.EndJob; ++Job)
    Jobs.prepare(C.Batch.Jobs[Job]);
  TooLargeInBytes = WasTooLarge;

  for (const auto &[Id, Use] : C.Buffers) {
    BufferViews &P = Where[Id];
    P.Home = rebased(Use.View, C.Bounds.Lo);
    P.Home.Base += Data.offsetAt(P.OnHost.First);
    P.Shadow.Base += Shadows.address();
    if (P.Shadow.Stride[C.Passes.front().Code->Plan.Rank == NumDims ? 0 : 1] >
        INT32_MAX)
      throw OutOfMemory(Used);
  }
}

void Cascader::copy(const Cascade &C, Code &Fused, const BufferUse &Use,
                    sluice_view From, sluice_view To, const Box &Cells) {
  Box Relative = relativeTo(Cells, C.Bounds);
  std::vector<int64_t> Words(NumCopyWords);
  putWords(Words, CopyFromWord, rebased(From, Relative.Lo));
  putWords(Words, CopyToWord, rebased(To, Relative.Lo));
  for (unsigned D = 0; D < NumDims; ++D)
    Words[CopyExtentWord + D] = extentOf(Cells, D);
  Routine &Copier = Fused.Copiers.front();
  int64_t Blocks = std::min(
      divideUp(volumeOf(Cells), Copier.Info.ThreadsPerBlock), MaxCopyBlocks);
  Words[CopyElementSizeWord] = Use.ElementSizeInBytes;
  Words[CopyGridSizeWord] = Blocks * Copier.Info.ThreadsPerBlock;
  Jobs.launch(Shared.load(C.Batch.RegionId, Copier), Copier.Info, Blocks,
              Words);
}

void Cascader::runPass(const Cascade &C, const Pass &P, bool KeepAll) {
  const Function &F = Shared.load(C.Batch.RegionId, P.Code->Code);
  PassWords Words(C, P, FirstColumn, KeepAll);
  bool WritesHome = false;
  for (uint32_t I = 0; I < P.Code->Plan.NumBuffers; ++I) {
    const BufferPlan &Plan = P.Code->Buffers[I];
    BufferViews &Now = Where[C.bufferOf(P, Plan)];
    Words.setBuffer(Plan, Now.IsHome ? Now.Home : Now.Shadow,
                    Now.IsHome ? Now.Shadow : Now.Home);
    WritesHome |= Plan.IsWritten && !Now.IsHome;
    Now.IsHome ^= Plan.IsWritten;
  }
  Words.setCalls(Data, Jobs);
  int64_t Blocks = Words.setTiles(F.ResidentBlocks);
  const Entry &Info = P.Code->Code.Info;
  if (uint64_t Rows = P.Code->Plan.RowsPerBlock)
    Jobs.launch(
        F, {{1, 1, uint64_t(Blocks)}, {1, Rows, Info.ThreadsPerBlock / Rows}},
        Words.Words);
  else
    Jobs.launch(F, Info, Blocks, Words.Words);
  HomeIsSpoilt |= WritesHome;
}

void Cascader::runZones(const Cascade &C) {
  for (uint32_t Index = C.FirstJob; Index < C.EndJob; ++Index) {
    const sluice_job &Job = C.Batch.Jobs[Index];
    std::vector<Box> Boxes = {domainOf(Job.Args)};
    for (const Box &Part : C.isStage(Index) ? C.ZoneIterations : Boxes)
      if (Box Iterations = intersect(Part, Boxes[0]); !isEmpty(Iterations)) {
        Jobs.run(Job, Iterations);
        HomeIsSpoilt = true;
      }
  }
}

void Cascader::runCascade(const Cascade &C, Code &Fused, bool KeepAll) {
  for (uint32_t Job = C.FirstJob; Job < C.EndJob; ++Job)
    Data.acquire(C.Batch.Jobs[Job]);
  for (const auto &[Id, Use] : C.Buffers)
    if (Use.IsWritten)
      Data.spoil(Where[Id].OnHost);
  HomeIsSpoilt = false;
  try {
    bool Twice = C.Passes.size() == 2;
    runPass(C, C.Passes.front(), KeepAll && !Twice);
    runZones(C);
    forEachSaved(C, [&](const BufferUse &Use, const sluice_view &Home,
                        const sluice_view &Aside, const Box &Cells) {
      copy(C, Fused, Use, Home, Aside, Cells);
    });
    if (Twice)
      runPass(C, C.Passes.back(), KeepAll);
    for (const auto &[Id, Use] : C.Buffers)
      if (const BufferViews &P = Where[Id];
          !P.IsHome && !isEmpty(Use.Reached)) {
        copy(C, Fused, Use, P.Shadow, P.Home, Use.Reached);
        HomeIsSpoilt = true;
      }
    forEachSaved(C, [&](const BufferUse &Use, const sluice_view &Home,
                        const sluice_view &Aside, const Box &Cells) {
      copy(C, Fused, Use, Aside, Home, Cells);
    });
  } catch (const std::exception &Why) {
    if (HomeIsSpoilt)
      throw Loss(Why.what());
    throw;
  }
}

bool Cascader::loadPipelines(const Cascade &C, Code &Fused) {
  for (const Pass &P : C.Passes)
    try {
      Shared.load(C.Batch.RegionId, P.Code->Code);
    } catch (const Failure &) {
      // A shallower one needs less shared memory, and fewer registers.
      Fused.Pipelines.remove_if([&](Pipeline &Any) { return &Any == P.Code; });
      return false;
    }
  return true;
}

/// How many steps of the match one kernel has the time for.
static double stepsInTime(const Driver &Owner, const sluice_batch &Batch,
                          const sluice_match &Match) {
  if (std::isinf(Owner.MaxKernelSeconds))
    return INFINITY;
  // Tiles compute their halos too.
  constexpr double Redundancy = 2;
  double Seconds = 0;
  for (uint32_t Call = 0; Call < Batch.Region->NumCalls; ++Call)
    Seconds += Redundancy * longestSecondsOf(Batch.Jobs[Match.Jobs[Call]]);
  return Owner.MaxKernelSeconds / Seconds;
}

/// The deepest passes that fit, in order.
static std::vector<Pass> passesFor(std::list<Pipeline> &Pipelines,
                                   uint32_t Step, uint32_t NumSteps,
                                   double MaxDepth) {
  std::vector<Pass> Passes;
  for (Pipeline &P : Pipelines)
    for (; Passes.size() < 2 && P.Plan.Depth <= MaxDepth &&
           Step + P.Plan.Depth <= NumSteps;
         Step += P.Plan.Depth)
      Passes.push_back({&P, Step});
  return Passes;
}

uint32_t Cascader::run(const sluice_batch &Batch, uint32_t &Done) {
  Code &Fused = codeOf(Batch);
  if (Fused.Pipelines.empty())
    return Batch.NumJobs;
  sluice_match Match;
  if (!services().Match(
          &Batch, Done, UINT32_MAX,
          SLUICE_MATCH_HOST_STATEMENTS | SLUICE_MATCH_SAME_GEOMETRY, &Match))
    return Done + 1;
  uint32_t End = Done + Match.NumJobs;
  bool Asked = Batch.Region->Unroll;
  double MaxDepth = stepsInTime(Owner, Batch, Match);
  for (uint32_t Step = 0;;) {
    std::optional<Cascade> C;
    for (std::vector<Pass> Passes =
             passesFor(Fused.Pipelines, Step, Match.NumSteps, MaxDepth);
         !C && !Passes.empty(); Passes.pop_back())
      if (!C.emplace(Batch, Match, Passes).analyze() ||
          !(Asked || C->paysOff(Owner)))
        C.reset();
    if (!C)
      return End;
    if (!loadPipelines(*C, Fused))
      continue;
    for (; Done < C->FirstJob; ++Done)
      Jobs.runWhole(Batch.Jobs[Done]);
    try {
      allocate(*C);
      if (C->Passes.size() == 1 || !C->Zones.empty())
        Shared.load(Batch.RegionId, Fused.Copiers.front());
    } catch (const Failure &) {
      // The jobs need less memory of every kind, and have code of their own.
      Shadows = Buffer();
      return End;
    }
    Step = C->EndStep;
    runCascade(*C, Fused,
               Step == Match.NumSteps || C->HasIrregularJobs ||
                   Match.NumStatements);
    Done = C->EndJob;
    const PipelinePlan &Plan = C->Passes.front().Code->Plan;
    services().Count("unroll", Plan.Depth, SLUICE_COUNT_MAX);
    services().Count("vector_length", Owner.Lanes * Plan.CellsPerLane,
                     SLUICE_COUNT_MAX);
    services().Count("fused_steps", C->EndStep - C->FirstStep,
                     SLUICE_COUNT_SUM);
  }
}

void Cascader::trim(size_t KeptInBytes) {
  TooLargeInBytes = SIZE_MAX;
  if (Shadows.size() + Saved.size() <= KeptInBytes)
    return;
  Shadows = Buffer();
  Saved = Buffer();
}
