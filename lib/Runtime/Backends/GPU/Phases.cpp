// Counts the waves and the tiles of a job, and repeats rounds until its sums
// are complete.

#include "Phases.h"
#include "Estimate.h"
#include "Launcher.h"

using namespace sluice;
using namespace sluice::gpu;
using namespace sluice::rt;

/// Each block of Guess reads all estimates before its own in the window.
static constexpr int64_t MaxWindow = 1 << 17;
/// A round takes about as long as this many tiles in order.
static constexpr int64_t FirstPatience = 32;
static constexpr double RoundSeconds = 8 * LaunchSeconds;
/// Long columns load fewer cells twice, and many blocks end together. With
/// fewer than the least, some units of a large GPU would be idle.
static constexpr int64_t MaxPlanes = 32, MinPlanes = 8;
static constexpr int64_t AmpleBlocks = 2048, LeastBlocks = 256;

PhasedRun::PhasedRun(const Routine &Any, const sluice_job &Job)
    : Job(Job), Box(domainOf(Job.Args)),
      Plan(*Any.plan<PhasePlan>(Job.Kernel->NumTables * sizeof(TablePlan))),
      HasWaves(Job.Kernel->Flags & SLUICE_KERNEL_ORDERED),
      HasColumns(phaseOf(Any.Info.Kind) == Phase::Columns) {
  if (HasColumns)
    planColumns();
  int64_t Last[NumDims];
  for (unsigned Dim = 0; HasWaves && Dim < NumDims; ++Dim) {
    Last[Dim] = extentOf(Box, Dim) - 1;
    for (unsigned Outer = 0; Outer < Dim; ++Outer)
      Last[Dim] += Plan.Skew[Dim][Outer] * Last[Outer];
    WaveTiles[Dim] = Last[Dim] / Plan.WaveTile[Dim] + 1;
  }
  if (Job.Kernel->NumAccumulators)
    NumTiles = divideUp(int64_t(volumeOf(Box)), Plan.TileSize);
}

void PhasedRun::planColumns() {
  // Tiles start at a cache line, in the first row that is written.
  constexpr int64_t LineInBytes = 4 * SectorInBytes;
  const sluice_footprint *End = Job.Footprints + Job.NumFootprints;
  if (const sluice_footprint *F = std::find_if(Job.Footprints, End, writes);
      F != End && F->View.Stride[InnerDim] == F->SizeInBytes &&
      F->View.Stride[1] % LineInBytes == 0)
    Lead = F->First % LineInBytes / F->SizeInBytes % Plan.WaveTile[InnerDim];
  WaveTiles[1] = divideUp(extentOf(Box, 1), Plan.WaveTile[1]);
  WaveTiles[2] = divideUp(extentOf(Box, 2) + Lead, Plan.WaveTile[2]);
  for (Planes = MaxPlanes;; Planes /= 2) {
    WaveTiles[0] = divideUp(extentOf(Box, 0), Planes);
    if (Planes == MinPlanes || numBlocks() >= AmpleBlocks)
      return;
  }
}

int64_t PhasedRun::numWaves() const {
  return HasWaves ? WaveTiles[0] + WaveTiles[1] + WaveTiles[2] - 2 : 0;
}

double PhasedRun::serialSeconds() const {
  const uint32_t *Size = Plan.WaveTile;
  double Wave = LaunchSeconds + (Size[0] + Size[1] + Size[2]) * InOrderSeconds;
  return numWaves() * Wave + (NumTiles ? RoundSeconds : 0);
}

bool PhasedRun::paysOff() const {
  if (HasColumns)
    return numBlocks() >= LeastBlocks && numBlocks() < INT32_MAX &&
           2 * volumeOf(Box) >=
               numBlocks() * Planes * Plan.WaveTile[1] * Plan.WaveTile[2];
  if (!HasWaves)
    return serialSeconds() < volumeOf(Box) * FoldSeconds;
  return keepsDistances(Job) &&
         double(WaveTiles[0]) * WaveTiles[1] + numWaves() < INT32_MAX &&
         serialSeconds() <
             serialIterations(Job, /*Inspects=*/false) * InOrderSeconds;
}

int64_t PhasedRun::windowFrom(int64_t FirstTile) const {
  return divideUp(std::min(NumTiles - FirstTile, MaxWindow), Plan.GroupSize) *
         Plan.GroupSize;
}

DeviceAddress PhasedRun::layOut(DeviceAddress Scratch, int64_t *Words) const {
  constexpr int64_t Word = sizeof(int64_t), Alignment = 256;
  int64_t Places = windowFrom(0) * Plan.NumSums;
  const std::pair<PhaseWord, int64_t> Sizes[] = {
      {KeptWord, NumTiles * Plan.TileSize * Plan.KeptInBytes},
      {EstimatesWord, NumTiles * Job.Kernel->NumAccumulators * Word},
      {GuessesWord, Places * Word},
      {ShortcutsWord, Places * ShortcutWords * Word},
      {JoinedWord, Places * (JoinedWords + TableWords) * Word}};
  for (auto [Which, SizeInBytes] : Sizes) {
    Words[Which] = Scratch;
    Scratch += divideUp(SizeInBytes, Alignment) * Alignment;
  }
  return Scratch;
}

size_t PhasedRun::scratchInBytes() const {
  int64_t Words[NumPhaseWords];
  return HasColumns ? 0 : layOut(0, Words);
}

void PhasedRun::run(DeviceAddress Scratch, const Starter &Start,
                    const Reader &Read) const {
  int64_t Words[NumPhaseWords] = {};
  if (HasColumns) {
    Words[PlanesWord] = Planes;
    Words[TileRowsWord] = WaveTiles[1];
    Words[TileColumnsWord] = WaveTiles[2];
    Words[LeadWord] = Lead;
    return Start(Phase::Columns, numBlocks(), Words);
  }
  layOut(Scratch, Words);
  Words[WaveRowsWord] = WaveTiles[1];
  Words[WaveColumnsWord] = WaveTiles[2];
  Words[NumSumTilesWord] = NumTiles;
  for (int64_t &Wave = Words[WaveWord]; Wave < numWaves(); ++Wave)
    Start(Phase::Wave, WaveTiles[0] * WaveTiles[1], Words);
  if (!NumTiles)
    return;
  Start(Phase::Terms, NumTiles, Words);

  size_t Count = Job.Kernel->NumAccumulators;
  if (Count > Plan.NumSums)
    Start(Phase::Total, 1, Words);
  std::vector<int64_t> Results(Count + size_t(2) * Plan.NumSums);
  Words[PatienceWord] = FirstPatience;
  for (int64_t FirstTile = 0; FirstTile < NumTiles;) {
    Words[WindowWord] = windowFrom(FirstTile);
    if (int64_t Tiles = Words[WindowWord] * Plan.NumSums) {
      Start(Phase::Guess, Tiles / Plan.GroupSize, Words);
      Start(Phase::Try, Tiles, Words);
      Start(Phase::Join, Tiles / Plan.GroupSize, Words);
      Start(Phase::Walk, Plan.NumSums, Words);
    }
    Read(Results);
    int64_t Before = std::exchange(FirstTile, NumTiles);
    for (size_t Next = Count; Next < Results.size(); Next += 2)
      FirstTile = std::min(FirstTile, Results[Next]);
    if (FirstTile <= Before)
      throw Failure("the device's code for a sum makes no progress");
    // A sum that keeps passing through zero has no shortcuts in any round.
    Words[PatienceWord] = std::min(2 * Words[PatienceWord], MaxWindow);
  }
  std::copy_n(Results.begin(), Count,
              Job.Args + ArgumentLayout(*Job.Kernel).Accumulators);
}
