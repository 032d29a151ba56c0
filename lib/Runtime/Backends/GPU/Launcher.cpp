// Turns a job into the words and the grid of its device functions.

#include "Launcher.h"
#include "HostMemory.h"
#include "LaunchGrid.h"

using namespace sluice;
using namespace sluice::gpu;
using namespace sluice::rt;

static constexpr double MaxThreads = INT32_MAX;
/// A constant, so that the tree of a sum depends only on its domain.
static constexpr int64_t MaxFoldBlocks = 1024;
static constexpr size_t KeptInBytes = 16 << 20;
static constexpr uint64_t NeighboursBeforeMerging = 16;

/// Bit d: a written stream has a stride of 0 in dimension d.
static unsigned ignoredDims(const sluice_job &Job) {
  const sluice_kernel &K = *Job.Kernel;
  unsigned Ignored = 0;
  for (const sluice_access *A = K.Accesses; A != K.Accesses + K.NumAccesses;
       ++A)
    for (unsigned Dim = 0; Dim < SLUICE_DIMS; ++Dim)
      if (A->Flags & SLUICE_ACCESS_WRITES &&
          !viewOf(Job.Args, A->Stream).Stride[Dim])
        Ignored |= 1 << Dim;
  return Ignored;
}

bool gpu::keepsDistances(const sluice_job &Job) {
  return ignoredDims(Job) == (1U << (SLUICE_DIMS - Job.Kernel->Rank)) - 1;
}

unsigned gpu::parallelDims(const sluice_job &Job, bool Inspects) {
  const sluice_kernel &K = *Job.Kernel;
  bool Scatters = std::any_of(K.Tables, K.Tables + K.NumTables, [](auto &T) {
    return T.Flags & SLUICE_ACCESS_WRITES;
  });
  if (K.NumAccumulators || (Scatters && !Inspects))
    return 0;
  const sluice_access *End = K.Accesses + K.NumAccesses;
  constexpr unsigned All = (1 << SLUICE_DIMS) - 1;
  unsigned Stated = K.Flags / SLUICE_KERNEL_CARRIES & All, OfTaps = 0;
  for (const sluice_access *Write = K.Accesses; Write != End; ++Write) {
    if (!(Write->Flags & SLUICE_ACCESS_WRITES))
      continue;
    for (const sluice_access *Other = K.Accesses; Other != End; ++Other)
      for (unsigned Dim = 0; Dim < SLUICE_DIMS; ++Dim)
        if (Other->Stream == Write->Stream)
          OfTaps |= (Other->Tap[Dim] != Write->Tap[Dim]) << Dim;
  }
  // Not all distances are stated.
  return All & ~ignoredDims(Job) &
         ~(Stated && keepsDistances(Job) ? Stated : OfTaps);
}

/// The granules of a written table that a job may reach.
static Range granulesOf(const sluice_job &Job, unsigned Table,
                        const TablePlan &Plan) {
  Range Hull = hullsOfSources(Job)[Job.Kernel->NumStreams + Table];
  if (!Plan.GranuleInBytes || Hull.empty())
    return {};
  ArgumentLayout Layout(*Job.Kernel);
  int Shift = __builtin_ctz(Plan.GranuleInBytes);
  int64_t Base = Job.Args[Layout.Tables + Table];
  return {(Hull.First - Base) >> Shift, ((Hull.End - 1 - Base) >> Shift) + 1};
}

Launcher::Launcher(Replay &D, Staging &Bus, Programs &Shared, Residency &Data)
    : D(D), Bus(Bus), Shared(Shared), Data(Data), Flags(D, sizeof(Status)) {
  D.clear(Flags.address(), sizeof(Status) / sizeof(uint32_t));
}

Routine *Launcher::Kernel::find(EntryKind Kind) {
  for (Routine &R : Routines)
    if (R.Info.Kind == Kind)
      return &R;
  return nullptr;
}

Launcher::Kernel &Launcher::kernelOf(const sluice_job &Job) {
  auto It = Kernels.find(Job.KernelId);
  if (It != Kernels.end())
    return It->second;
  const sluice_image *Image =
      findImage(Job.Kernel->Images, Job.Kernel->NumImages);
  if (!Image)
    throw Failure(std::string("the nest has no code for ") + platform().Name +
                  "; add that to -sluice-targets, or see the build's warning");
  Kernel Fresh;
  Fresh.Trailer = trailerOf(*Image);
  for (const Routine &R : Shared.choose(*Image))
    if (isPhase(R.Info.Kind))
      Fresh.Phases.emplace(phaseOf(R.Info.Kind), R);
    else
      Shared.load(Job.KernelId, Fresh.Routines.emplace_back(R));
  return Kernels.emplace(Job.KernelId, std::move(Fresh)).first->second;
}

std::optional<PhasedRun> Launcher::phasedRunOf(const sluice_job &Job) {
  std::map<Phase, Routine> &Phases = kernelOf(Job).Phases;
  if (Phases.empty())
    return std::nullopt;
  PhasedRun Run(Phases.begin()->second, Job);
  if (!Run.paysOff())
    return std::nullopt;
  for (auto &[Which, R] : Phases)
    Shared.load(Job.KernelId, R);
  return Run;
}

void Launcher::check(const sluice_job &Job) {
  const Routine &Main = kernelOf(Job).Routines.back();
  const sluice_kernel &K = *Job.Kernel;
  ArgumentLayout Layout(*Job.Kernel);
  if (volumeOf(domainOf(Job.Args)) >
      MaxThreads * Main.Info.IterationsPerThread / 2)
    throw Failure("the nest has too many iterations for one launch");
  for (uint32_t I = 0; I < Job.NumFootprints; ++I) {
    const sluice_footprint &F = Job.Footprints[I];
    bool IsTable = F.Flags & SLUICE_FOOTPRINT_TABLE;
    int64_t Bits = IsTable ? Job.Args[Layout.Tables + F.Source] : F.First;
    // Even one that is never stepped over: printed code counts it in elements.
    for (int64_t Stride : F.View.Stride)
      Bits |= Stride;
    if (Bits & ((IsTable ? Main.plan<TablePlan>()[F.Source].AlignmentInBytes
                         : F.SizeInBytes) -
                1))
      throw Failure(
          std::string("the device cannot reach the unaligned elements of '") +
          (IsTable ? K.Tables[F.Source].Name : K.Streams[F.Source].Name) + "'");
    if (F.Flags & SLUICE_ACCESS_CONDITIONAL && !canReadUnmapped())
      throw Failure("an access is conditional, and copying its data safely "
                    "needs process_vm_readv, which is not allowed here");
  }
  phasedRunOf(Job);
}

void Launcher::prepare(const sluice_job &Job) {
  Kernel &Code = kernelOf(Job);
  const Routine &Main = Code.Routines.back();
  if (Main.Info.NumWords > platform().DirectWords)
    LongWords.grow(D, Main.Info.NumWords * sizeof(int64_t));
  Results.grow(D,
               MaxFoldBlocks * Job.Kernel->NumAccumulators * sizeof(int64_t));
  if (std::optional<PhasedRun> Run = phasedRunOf(Job)) {
    Scratch.grow(D, Run->scratchInBytes());
    if (uint32_t Words = Main.Info.NumWords + NumPhaseWords;
        Words > platform().DirectWords)
      LongWords.grow(D, Words * sizeof(int64_t));
  }
  if (!Code.find(EntryKind::Claim))
    return;
  int64_t Granules = 1;
  for (unsigned Table = 0; Table < Job.Kernel->NumTables; ++Table)
    Granules += granulesOf(Job, Table, Main.plan<TablePlan>()[Table]).size();
  if (Granules * sizeof(uint32_t) > Owners.size())
    NextOwner = 0;
  Owners.grow(D, Granules * sizeof(uint32_t));
}

std::vector<int64_t> Launcher::wordsOf(const sluice_job &Job,
                                       const sluice_box &Box) {
  ArgumentLayout Layout(*Job.Kernel);
  unsigned NumStreams = Job.Kernel->NumStreams;
  std::vector<int64_t> Words(Job.Args, Job.Args + Layout.Watches);
  memcpy(Words.data(), &Box, sizeof Box);
  std::vector<Range> Hulls = hullsOfSources(Job);
  for (unsigned Source = 0; Source < Hulls.size(); ++Source) {
    if (Hulls[Source].empty())
      continue;
    int64_t &Base =
        Words[Source < NumStreams ? baseWordOf(Source)
                                  : Layout.Tables + (Source - NumStreams)];
    Base = uint64_t(Base) + Data.offsetAt(Hulls[Source].First);
  }
  Words.resize(Layout.Watches + OwnersWord + Job.Kernel->NumTables);
  Words[Layout.Watches + StatusWord] = statusFor(Job);
  Words[Layout.Watches + ResultsWord] = Results.address();
  return Words;
}

void Launcher::considerMerger(const sluice_job &Job,
                              const MergingTrailer &Trailer) {
  if (!D.followsSlots() || ++NumNeighbours != NeighboursBeforeMerging)
    return;
  try {
    Routine Merger = Shared.choose({nullptr, Trailer.Merger}).front();
    D.setMerger(Shared.load(Job.KernelId, Merger), Merger.Info);
  } catch (const Failure &) {
    // The nests keep their own kernels.
    return;
  }
}

void Launcher::placeOwners(const sluice_job &Job, const Routine &R,
                           int64_t Threads, int64_t *Extra) {
  if (!NextOwner || NextOwner + Threads > UINT32_MAX) {
    D.clear(Owners.address(), Owners.size() / sizeof(uint32_t));
    D.clear(Flags.address() + offsetof(Status, Conflict), 1);
    NextOwner = 1;
  }
  Extra[FirstOwnerWord] = NextOwner;
  NextOwner += Threads;
  int64_t Used = 0;
  for (unsigned Table = 0; Table < Job.Kernel->NumTables; ++Table) {
    Range Granules = granulesOf(Job, Table, R.plan<TablePlan>()[Table]);
    Extra[OwnersWord + Table] =
        Owners.address() + (Used - Granules.First) * int64_t(sizeof(uint32_t));
    Used += Granules.size();
  }
}

void Launcher::runPhases(const sluice_job &Job, const PhasedRun &Run) {
  std::vector<int64_t> Words = wordsOf(Job, domainOf(Job.Args));
  Words[ArgumentLayout(*Job.Kernel).Watches + NumThreadsWord] =
      volumeOf(domainOf(Job.Args));
  Words.resize(Words.size() + NumPhaseWords);
  std::map<Phase, Routine> &Phases = kernelOf(Job).Phases;
  bool HasBegun = false;
  auto Start = [&](Phase Which, int64_t Blocks, const int64_t *Own) {
    Routine &R = Phases.at(Which);
    std::copy_n(Own, NumPhaseWords, Words.end() - NumPhaseWords);
    launch(Shared.load(Job.KernelId, R), R.Info, Blocks, Words, nullptr,
           !HasBegun);
    HasBegun = true;
  };
  try {
    Run.run(Scratch.address(), Start, [&](std::vector<int64_t> &Into) {
      Bus.read(Into.data(), Results.address(), Into.size() * sizeof(int64_t));
    });
  } catch (const std::exception &Why) {
    if (HasBegun)
      throw Loss(Why.what());
    throw;
  }
}

void Launcher::run(const sluice_job &Job, const sluice_box &Box) {
  if (std::optional<PhasedRun> Run = phasedRunOf(Job);
      Run && contains(Box, domainOf(Job.Args)))
    return runPhases(Job, *Run);
  const sluice_kernel &K = *Job.Kernel;
  Kernel &Code = kernelOf(Job);
  Routine &Main = Code.Routines.back();
  std::vector<int64_t> Words = wordsOf(Job, Box);
  if (Main.Info.Kind == EntryKind::Grid) {
    const Function &F = Shared.load(Job.KernelId, Main);
    return launch(F, chooseGrid(Box, K, F, Shared.driver()), Words);
  }
  int64_t *Extra = &Words[ArgumentLayout(*Job.Kernel).Watches];
  int64_t BlockSize = Main.Info.ThreadsPerBlock;

  bool Inspects = Code.find(EntryKind::Claim);
  unsigned Dims =
      Main.Info.Kind == EntryKind::InOrder ? parallelDims(Job, Inspects) : ~0U;
  int64_t Threads = 1;
  for (unsigned Dim = SLUICE_DIMS - K.Rank; Dim < SLUICE_DIMS; ++Dim) {
    int64_t Extent = Dims >> Dim & 1 ? Box.Hi[Dim] - Box.Lo[Dim] : 1;
    if (Dim == SLUICE_DIMS - K.Rank && Main.Info.Kind == EntryKind::Parallel) {
      int64_t Row = K.Rank == 1 ? BlockSize : 1;
      Extent = divideUp(Extent, Row * Main.Info.IterationsPerThread) * Row;
    }
    Threads *= Extent;
  }
  int64_t Blocks = divideUp(Threads, BlockSize);
  if (K.NumAccumulators)
    Blocks = Main.Info.Kind == EntryKind::Parallel
                 ? std::min(Blocks, MaxFoldBlocks)
                 : 1;
  Extra[NumThreadsWord] = Threads;
  Extra[GridSizeWord] = Blocks * BlockSize;
  Extra[ParallelDimsWord] = Dims;
  if (Inspects)
    placeOwners(Job, Main, Threads, Extra);

  std::vector<Slot> AsSlots;
  if (Code.Trailer && Words.size() <= platform().DirectWords)
    AsSlots = slotsOf(*Code.Trailer, K, Words.data());
  if (!AsSlots.empty())
    considerMerger(Job, *Code.Trailer);

  const bool UsesBuffers = Inspects || K.NumAccumulators;
  for (Routine &R : Code.Routines)
    launch(Shared.load(Job.KernelId, R), R.Info, Blocks, Words,
           UsesBuffers ? nullptr : &Job, &R == &Code.Routines.front(), AsSlots);
  if (!K.NumAccumulators)
    return;
  try {
    collect(Job, Main, Blocks);
  } catch (const std::exception &Why) {
    // The job has run, so the host cannot run it again.
    throw Loss(Why.what());
  }
}

void Launcher::runWhole(const sluice_job &Job) {
  Data.reserve(&Job, 1);
  prepare(Job);
  Data.acquire(Job);
  run(Job, domainOf(Job.Args));
}

void Launcher::collect(const sluice_job &Job, const Routine &R,
                       int64_t Blocks) {
  unsigned Count = Job.Kernel->NumAccumulators;
  std::vector<int64_t> Partials(Blocks * Count);
  Bus.read(Partials.data(), Results.address(),
           Partials.size() * sizeof(int64_t));
  int64_t *Sums = Job.Args + ArgumentLayout(*Job.Kernel).Accumulators;
  if (R.Info.Kind != EntryKind::Parallel) {
    std::copy(Partials.begin(), Partials.end(), Sums);
    return;
  }
  for (int64_t Block = 0; Block < Blocks; ++Block)
    Job.Kernel->Combine(Sums, &Partials[Block * Count]);
}

const std::vector<int64_t> &
Launcher::parametersFor(const std::vector<int64_t> &Words) {
  if (Words.size() <= platform().DirectWords)
    return Words;
  LongWords.grow(D, Words.size() * sizeof(int64_t));
  Bus.write(LongWords.address(), Words.data(), Words.size() * sizeof(int64_t));
  return AddressOfWords = {LongWords.address()};
}

void Launcher::launch(const Function &F, const Entry &E, int64_t Blocks,
                      const std::vector<int64_t> &Words, const sluice_job *Job,
                      bool IsFirst, const std::vector<Slot> &AsSlots) {
  const std::vector<int64_t> &Parameters = parametersFor(Words);
  if (E.Kind == EntryKind::Pipeline)
    return D.launch(F, E, Blocks, Parameters.data(), Parameters.size());
  D.offer({&F, &E, uint32_t(Blocks), Parameters.data(), Parameters.size()}, Job,
          IsFirst, AsSlots);
}

void Launcher::launch(const Function &F, const LaunchGrid &G,
                      const std::vector<int64_t> &Words) {
  const std::vector<int64_t> &Parameters = parametersFor(Words);
  D.launchGrid(F, G, Parameters.data(), Parameters.size());
}

DeviceAddress Launcher::statusFor(const sluice_job &Job) {
  MayHaveDomainError |= bool(Job.Kernel->Flags & SLUICE_KERNEL_SETS_ERRNO);
  return Flags.address();
}

bool Launcher::takeDomainError() {
  uint32_t Happened = 0;
  DeviceAddress Flag = Flags.address() + offsetof(Status, DomainError);
  if (MayHaveDomainError)
    Bus.read(&Happened, Flag, sizeof Happened);
  if (Happened)
    D.clear(Flag, 1);
  MayHaveDomainError = false;
  return Happened;
}

void Launcher::trim() {
  for (Buffer *Each : {&Owners, &Scratch})
    if (Each->size() > KeptInBytes)
      *Each = Buffer();
}
