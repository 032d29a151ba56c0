// Decides whether queued steps go through the region's fused code, how many at
// a time, and how the grid is cut. Lags, halos and line buffers are the
// schedule's; this only fits them to the grid, the caches and the threads.

#include "CPU/FusedSteps.h"
#include "CPU/Cascade.h"
#include "CPU/Machine.h"
#include "CPU/ReadableRows.h"
#include "CPU/SingleLaunch.h"
#include "Devices/Services.h"
#include "Geometry/Arguments.h"
#include <cmath>
#include <optional>

using namespace sluice::rt;

/// Several passes are queued together, so that they can be equally deep.
constexpr uint32_t MinDepth = 4, MaxDepth = 64, StepsInBatch = 3 * MaxDepth;
/// Below these, the edges and the copies cost more than the cascade gains.
constexpr int64_t MinVectorsInRow = 48, MinRows = 64, MinCells = 1 << 19;

static const sluice_cascade *codeOf(const sluice_region &Region) {
  const sluice_image *Image =
      sluice_find_image(Region.Images, Region.NumImages, "cpu");
  if (!Image)
    return nullptr;
  const auto *List = static_cast<const sluice_cascade *>(Image->Data);
  for (size_t I = 0; I != Image->SizeInBytes / sizeof *List; ++I)
    if (List->Version == SLUICE_CPU_VERSION && List[I].Isa <= sluice_cpu_isa)
      return &List[I];
  return nullptr;
}

/// Whether the user has chosen the shape, so that our costs do not matter.
static bool isForced(const sluice_region &Region) { return Region.Tile[0]; }

/// The code for steps that start with this job, unless the grid is too small.
static const sluice_cascade *codeFor(const sluice_region &Region,
                                     const sluice_job &Job) {
  Box Domain = domainOf(Job.Args);
  if (!isForced(Region) && volumeOf(Domain) < MinCells)
    return nullptr;
  const sluice_cascade *Code = codeOf(Region);
  if (!Code || isForced(Region))
    return Code;
  bool Gains = (Job.Kernel->Rank == 1 || extentOf(Domain, RowDim) >= MinRows) &&
               extentOf(Domain, InnerDim) >= MinVectorsInRow * Code->Lanes;
  return Gains ? Code : nullptr;
}

static bool anyContains(const std::vector<Box> &List, const Box &Part) {
  return std::any_of(List.begin(), List.end(),
                     [&](const Box &B) { return contains(B, Part); });
}

/// Keeps a list in which no box contains another.
static void addBox(std::vector<Box> &List, const Box &New) {
  if (isEmpty(New) || anyContains(List, New))
    return;
  List.erase(std::remove_if(List.begin(), List.end(),
                            [&](const Box &B) { return contains(New, B); }),
             List.end());
  List.push_back(New);
}

static Box interiorOf(const sluice_job &Job, const uint64_t *Cuts) {
  const sluice_kernel &K = *Job.Kernel;
  sluice_access Sides = {};
  Sides.CutsPassed = Cuts[0];
  Sides.CutsAhead = Cuts[1];
  Box Iterations = windowOf(K, Sides, Job.Args), Interior = Iterations;
  for (uint32_t A = 0; A != K.NumAccesses; ++A)
    if (K.Accesses[A].Flags & SLUICE_ACCESS_WRITES)
      Interior = intersect(Interior, shifted(Iterations, K.Accesses[A].Tap));
  return Interior;
}

namespace {
/// What the matched steps do with one buffer.
struct Use {
  std::vector<Box> Reached, Written, MaybeWritten;
  /// Of all accesses, and of those that always happen.
  AccessBounds All, Always;
  /// Around the cells of all conditional accesses.
  Box Unsure = {};

  bool isValid(const sluice_buffer &B) const {
    return All.First == Always.First && All.End == Always.End &&
           Always.hasReadableRows(B, Unsure);
  }
};
} // namespace

static void addUses(std::vector<Use> &Uses, const sluice_job &Job,
                    const uint32_t *Arrays, const uint32_t *Roles) {
  const sluice_kernel &K = *Job.Kernel;
  for (uint32_t A = 0; A != K.NumAccesses; ++A) {
    const sluice_access &Access = K.Accesses[A];
    Use &U = Uses[Roles[Arrays[Access.Stream]]];
    Box Cells = cellsOf(Job, Access);
    addBox(U.Reached, Cells);
    if (Access.Flags & SLUICE_ACCESS_CONDITIONAL)
      U.Unsure = hull(U.Unsure, Cells);
    else
      U.Always.addSure(Cells);
    if (Access.Flags & SLUICE_ACCESS_WRITES)
      addBox(Access.Flags & SLUICE_ACCESS_CONDITIONAL ? U.MaybeWritten
                                                      : U.Written,
             Cells);
  }
  for (uint32_t I = 0; I != Job.NumFootprints; ++I) {
    const sluice_footprint &F = Job.Footprints[I];
    if (isTable(F))
      continue;
    Use &U = Uses[Roles[Arrays[F.Source]]];
    U.All.add(F);
    if (!(F.Flags & SLUICE_ACCESS_CONDITIONAL))
      U.Always.add(F);
  }
}

static PlaneView planeOf(const sluice_buffer &B) {
  return {B.View.Base, B.View.Stride[RowDim], B.View.Stride[InnerDim],
          B.ElementSizeInBytes};
}

/// Adds cells of F's target that the steps write under a condition.
static void addMaybeWritten(const Cascade &C, Field &F, const Box &Cells,
                            size_t LoadedBy) {
  // Such a field is not loaded in the interior, where the condition holds.
  if (C.Fields[LoadedBy].Overwritten)
    addBox(F.Written, intersect(Cells, C.Interior));
  if (anyContains(F.Written, Cells))
    return;
  F.MaybeWritten.push_back(Cells);
  F.LoadedBy = LoadedBy;
}

/// Fills in the fields of C. Returns false if its code cannot run these arrays.
static bool bindArrays(Cascade &C, const sluice_batch &Batch,
                       const sluice_match &M) {
  const sluice_region &Region = *Batch.Region;
  // By then each buffer has had every role that it will have.
  std::vector<Use> Uses(M.NumBuffers);
  for (uint32_t Step = 0; Step != std::min(M.NumSteps, Region.NumArrays);
       ++Step)
    for (uint32_t Call = 0; Call != Region.NumCalls; ++Call)
      addUses(Uses, Batch.Jobs[M.Jobs[Step * Region.NumCalls + Call]],
              Region.Calls[Call].Arrays, M.Roles + Step * Region.NumArrays);

  const uint32_t *LastRoles = M.Roles + (M.NumSteps - 1) * Region.NumArrays;
  std::vector<uint32_t> Sources, Targets;
  for (uint32_t A = 0; A != Region.NumArrays; ++A) {
    uint32_t Source = M.Roles[A], Target = LastRoles[Region.Next[A]];
    PlaneView From = planeOf(M.Buffers[Source]);
    uint8_t Kind = C.Code->Arrays[A];
    if (Kind == SLUICE_ARRAY_DENSE && From.Stride != From.SizeInBytes)
      return false;
    if (Kind < SLUICE_ARRAY_FIELD) {
      if (From.RowStride || extentOf(C.Interior, RowDim) == 1)
        C.InPlace.push_back(From);
      continue;
    }
    if (M.Buffers[Source].Aliased || !Uses[Source].isValid(M.Buffers[Source]))
      return false;
    C.Fields.push_back({From, Uses[Source].Reached, planeOf(M.Buffers[Target]),
                        Uses[Target].Written,
                        Kind == SLUICE_ARRAY_OVERWRITTEN});
    for (const Box &B : Uses[Source].Reached)
      C.Extent = hull(C.Extent, B);
    Sources.push_back(Source);
    Targets.push_back(Target);
  }
  for (size_t F = 0; F != Targets.size(); ++F) {
    size_t Loader =
        std::find(Sources.begin(), Sources.end(), Targets[F]) - Sources.begin();
    for (const Box &Cells : Uses[Targets[F]].MaybeWritten) {
      if (Loader == Sources.size())
        return false;
      addMaybeWritten(C, C.Fields[F], Cells, Loader);
    }
  }
  return !isEmpty(C.Extent);
}

/// At most MaxSteps steps from job First on, if the cascade should run them.
static std::optional<Cascade> matchCascade(const sluice_batch &Batch,
                                           uint32_t First, uint32_t MaxSteps) {
  const sluice_region &Region = *Batch.Region;
  Cascade C = {codeFor(Region, Batch.Jobs[First])};
  sluice_match M;
  if (!C.Code ||
      services().Match(&Batch, First, MaxSteps, SLUICE_MATCH_SAME_GEOMETRY,
                       &M) < (Region.Unroll || isForced(Region) ? 2 : MinDepth))
    return std::nullopt;
  C.NumSteps = M.NumSteps;
  C.SameScalars = true;
  C.Interior = domainOf(Batch.Jobs[First].Args);
  for (uint32_t I = 0; I != M.NumJobs; ++I) {
    const sluice_job &Job = Batch.Jobs[M.Jobs[I]];
    ArgumentLayout L(*Job.Kernel);
    C.Args.push_back(Job.Args);
    C.Work += workOf(*Job.Kernel, domainOf(Job.Args));
    C.SameScalars &= std::equal(Job.Args + L.Scalars, Job.Args + L.Accumulators,
                                C.Args[I % Region.NumCalls] + L.Scalars);
    if (I < Region.NumCalls)
      C.Interior = intersect(C.Interior, interiorOf(Job, C.Code->Cuts + 2 * I));
  }
  // Every cell of the extent runs, even between domains that lie far apart.
  constexpr double FewCells = 1 << 16;
  if (!bindArrays(C, Batch, M) || volumeOf(C.Extent) > C.Work + FewCells ||
      (!isForced(Region) && volumeOf(C.Interior) < 0.75 * volumeOf(C.Extent)))
    return std::nullopt;
  return C;
}

/// The columns that a strip reads but does not write, for each step.
static int64_t haloOf(const Cascade &C, unsigned Dim) {
  return C.Code->Back[Dim - RowDim] + C.Code->Lag[Dim - RowDim];
}

static double bytesInCell(const Cascade &C) {
  double Bytes = 0;
  for (const Field &F : C.Fields)
    Bytes += F.Source.SizeInBytes;
  return Bytes;
}

static double scratchAllowedInBytes(const Cascade &C) {
  constexpr double ShareOfArrays = 0.1, AlwaysAllowed = 256 << 10;
  return std::max(AlwaysAllowed,
                  ShareOfArrays * volumeOf(C.Extent) * bytesInCell(C));
}

/// One part for each thread, with the shortest seams between them.
static Partition cutIntoParts(const Cascade &C, const sluice_region &Region) {
  int64_t Rows = extentOf(C.Extent, RowDim);
  int64_t Columns = extentOf(C.Extent, InnerDim);
  int64_t MinCellsInPart = isForced(Region) ? 1 : MinCells / 4;
  unsigned Available =
      isForced(Region) ? availableThreads() : threadsFor(C.Work);
  Partition Best;
  for (int64_t Threads = std::clamp<double>(volumeOf(C.Extent) / MinCellsInPart,
                                            1, Available);
       Threads > 1 && Best.NumThreads == 1; --Threads) {
    double Shortest = HUGE_VAL;
    for (int64_t Down = 1; Down <= std::min(Threads, Rows); ++Down) {
      int64_t Across = Threads / Down;
      // Short rows also cost calls and cache lines.
      double Seams = double(Down) * Columns + 2.0 * Across * Rows;
      if (Down * Across == Threads && Across <= Columns && Seams < Shortest) {
        Shortest = Seams;
        Best = {Down, Across, 0, unsigned(Threads)};
      }
    }
  }
  if (Region.Tile[1]) {
    double InSeam = C.NumSteps * haloOf(C, RowDim) * Columns * bytesInCell(C);
    Best.PartsDown = std::max<double>(
        Best.PartsDown,
        std::min<double>(divideUp(Rows, Region.Tile[1]),
                         scratchAllowedInBytes(C) / (InSeam + 1)));
  }
  return Best;
}

/// Of equal strips whose line buffers stay in the second-level cache, or whose
/// block stays in the first if there are none. Less than 1 if none fits.
static int64_t stripWidthFor(const Cascade &C, const Partition &Cut,
                             int64_t Depth, const sluice_region &Region) {
  const sluice_cascade &Code = *C.Code;
  int64_t Halo = Depth * haloOf(C, InnerDim), Widest = C.maxColumns() - Halo;
  if (isForced(Region))
    return std::min<int64_t>(Region.Tile[0], Widest);
  double InColumn = Code.NumRows * bytesInCell(C) +
                    double(Depth) * Code.LinesInBytes / Code.Lanes;
  for (const PlaneView &G : C.InPlace)
    InColumn += double(G.SizeInBytes) * (Code.NumRows + Depth * Code.Lag[0]);
  for (const Field &F : C.Fields)
    if (!F.MaybeWritten.empty())
      InColumn +=
          double(F.Target.SizeInBytes) * (Code.NumRows + Depth * Code.Lag[0]);
  double Room =
      Code.LinesInBytes ? 0.7 * caches().L2InBytes : caches().L1InBytes;
  // At a depth that the user asks for, a farther cache is better than all halo.
  Widest =
      std::min<int64_t>(Widest, std::max<double>(Room / InColumn - Halo,
                                                 Region.Unroll ? 4 * Halo : 0));
  int64_t Columns = divideUp(extentOf(C.Extent, InnerDim), Cut.PartsAcross);
  return Widest < 1 ? 0 : divideUp(Columns, divideUp(Columns, Widest));
}

/// How many steps share a trip. More of them divide its cost, but have narrower
/// strips and wider halos.
static int64_t stepsInTrip(const Cascade &C, const Partition &Cut,
                           const sluice_region &Region) {
  // In steps on one cell; and in vectors, for the calls on each row of a strip.
  constexpr double Trip = 6, Calls = 4;

  double Rows = extentOf(C.Extent, RowDim), Best = HUGE_VAL;
  double Columns = extentOf(C.Extent, InnerDim);
  int64_t BestDepth = MinDepth;
  for (int64_t Depth = MinDepth; Depth <= MaxDepth; Depth += MinDepth) {
    double Width = stripWidthFor(C, Cut, Depth, Region);
    double Across = Depth * haloOf(C, InnerDim),
           Down = Depth * haloOf(C, RowDim);
    double Scratch =
        Cut.NumThreads * Depth * (Width + Across) * C.Code->LinesInBytes /
            C.Code->Lanes +
        bytesInCell(C) *
            ((Cut.PartsDown - 1) * Down * Columns +
             (Cut.PartsAcross - (Width >= Columns ? 1 : 0.5)) * Across * Rows);
    if (Width < 1 || Scratch > scratchAllowedInBytes(C))
      break;
    double Time = (1 + (Across / 2 + Calls * C.Code->Lanes) / Width) *
                      (1 + Down / 2 * (Cut.PartsDown - 1) / Rows) +
                  Trip / Depth;
    if (Time < Best) {
      Best = Time;
      BestDepth = Depth;
    }
  }
  return BestDepth;
}

uint32_t sluice::rt::fusedDepth(const sluice_batch &Step) {
  return Step.NumJobs && codeFor(*Step.Region, Step.Jobs[0]) ? StepsInBatch : 0;
}

bool sluice::rt::startsFusedSteps(const sluice_batch &Batch, uint32_t First) {
  const sluice_region &Region = *Batch.Region;
  std::optional<Cascade> C = matchCascade(Batch, First, MinDepth);
  if (!C)
    return false;
  int64_t Depth = Region.Unroll ? Region.Unroll : MinDepth;
  return stripWidthFor(*C, {}, Depth, Region) >
         (isForced(Region) ? 0 : Depth * haloOf(*C, InnerDim));
}

uint32_t sluice::rt::runFusedSteps(const sluice_batch &Batch, uint32_t First) {
  const sluice_region &Region = *Batch.Region;
  std::optional<Cascade> C =
      matchCascade(Batch, First, Region.Unroll ? Region.Unroll : StepsInBatch);
  if (!C)
    return 0;
  Partition Cut = cutIntoParts(*C, Region);
  if (!Region.Unroll) {
    int64_t Passes = divideUp(C->NumSteps, stepsInTrip(*C, Cut, Region));
    C = matchCascade(
        Batch, First,
        std::max<int64_t>(MinDepth, divideUp(C->NumSteps, Passes)));
  }
  if (!C || (Cut.StripWidth = stripWidthFor(*C, Cut, C->NumSteps, Region)) < 1)
    return 0;
  runCascade(*C, Cut);
  services().Count("unroll", C->NumSteps, SLUICE_COUNT_MAX);
  services().Count("vector_length", C->Code->Lanes, SLUICE_COUNT_MAX);
  services().Count("fused_steps", C->NumSteps, SLUICE_COUNT_SUM);
  return C->Args.size();
}
