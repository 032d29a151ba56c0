// Tracks which bytes are current where. Stale always lies inside Present, so
// any stale range can be fetched, and any byte outside it is right on the host.

#include "Residency.h"
#include "Geometry/Arguments.h"
#include "Geometry/Liveness.h"
#include "HostMemory.h"
#include "Stopwatch.h"

using namespace sluice;
using namespace sluice::gpu;
using namespace sluice::rt;

/// Applying changes takes time for each shape, so they are fetched at this
/// many.
static constexpr size_t MaxPatterns = 512;
/// A sync keeps this much memory for the next region.
static constexpr size_t KeptInBytes = 64 << 20;
/// A source or probe misses a few times in a step, and gets just its bytes. A
/// host loop goes on missing, and gets ever more of their surroundings.
static constexpr int64_t ExactMisses = 16, MaxReadAheadLog2 = 22;
/// The bus moves about this much in the time of one touch.
static constexpr int64_t TouchInBytes = 512, MinTouchesForSync = 1 << 16;
/// And this much in the time that it takes to start a transfer.
static constexpr int64_t PieceInBytes = 64 << 10;
static constexpr size_t ManyPieces = 256;

static bool isConditional(const sluice_footprint &F) {
  return F.Flags & SLUICE_ACCESS_CONDITIONAL;
}

static bool writesEveryByte(const sluice_footprint &F) {
  return isSureStore(F.Flags) && !isTable(F);
}

std::vector<Range> gpu::hullsOfSources(const sluice_job &Job) {
  std::vector<Range> Hulls(Job.Kernel->NumStreams + Job.Kernel->NumTables);
  for (uint32_t I = 0; I < Job.NumFootprints; ++I) {
    const sluice_footprint &F = Job.Footprints[I];
    bool IsTable = isTable(F);
    Range &Hull = Hulls[F.Source + (IsTable ? Job.Kernel->NumStreams : 0)];
    Hull = Hull.hull({F.First, F.End});
  }
  return Hulls;
}

double gpu::trafficOf(const sluice_job &Job, Range Hull) {
  return std::min<double>(Hull.size(),
                          SectorInBytes * volumeOf(domainOf(Job.Args)));
}

void Residency::reserve(const sluice_job *Jobs, size_t NumJobs,
                        std::vector<Range> More) {
  Bus.noteStarted();
  for (size_t I = 0; I < NumJobs; ++I)
    for (Range Hull : hullsOfSources(Jobs[I]))
      if (!Hull.empty())
        More.push_back(Hull);
  Place.reserve(More);
  if (Written.numPatterns() > MaxPatterns)
    download(RangeSet(Stale));
}

std::vector<Staging::Transfer>
Residency::transfersOf(const RangeSet &Bytes) const {
  std::vector<Staging::Transfer> Transfers;
  for (Range R : Bytes.all())
    for (Range Part : Place.split(R))
      Transfers.push_back({Part, Place.offsetAt(Part.First)});
  return Transfers;
}

void Residency::wake(RangeSet &Bytes, void (*Read)(char *, Range)) {
  std::vector<Range> Parts;
  for (Range R : Bytes.all())
    Dormant.forEachWithin(R, [&](Range Part) { Parts.push_back(Part); });
  for (Range Part : Parts) {
    std::optional<Stopwatch> Timed;
    if (Part.size() >= Staging::LargeInBytes)
      Timed.emplace(TransferSeconds);
    auto PieceOf = [&](int64_t Number) {
      const int64_t First = Part.First + Number * PieceInBytes;
      return Part.intersect({First, First + PieceInBytes});
    };
    // Each piece goes with the share that it starts in.
    std::vector<char> IsSame(divideUp(Part.size(), PieceInBytes));
    forEachShare({0, Part.size()}, [&](Range Share) {
      for (int64_t Number = divideUp(Share.First, PieceInBytes);
           Number * PieceInBytes < Share.End; ++Number)
        IsSame[Number] = Written.isAsAgreed(PieceOf(Number), Read);
    });
    Dormant.remove(Part);
    for (size_t Number = 0; Number != IsSame.size(); ++Number)
      if (IsSame[Number]) {
        Present.add(PieceOf(Number));
        Bytes.remove(PieceOf(Number));
        UploadedInBytes += PieceOf(Number).size();
      }
  }
}

std::vector<Range> Residency::prepareTwins(const RangeSet &Bytes) {
  std::vector<Range> Again;
  if (Lent.empty() || Place.sizeInBytes() > MaxTwinsInBytes)
    return Again;
  for (Range R : Bytes.all())
    Lent.forEachWithin(
        R, [&](Range Part) { Written.prepareTwin(Again.emplace_back(Part)); });
  return Again;
}

void Residency::upload(RangeSet &Bytes, void (*Read)(char *, Range)) {
  if (Bytes.empty())
    return;
  wake(Bytes, Read);
  const std::vector<Range> Twinned = prepareTwins(Bytes);
  std::vector<Staging::Transfer> Transfers = transfersOf(Bytes);
  Bus.upload(Transfers, [&](Range Part, char *Staged) {
    Read(Staged, Part);
    Written.agree(Part, Staged);
  });
  for (const Staging::Transfer &T : Transfers) {
    Present.add(T.Bytes);
    UploadedInBytes += T.Bytes.size();
  }
  for (Range R : Twinned)
    Written.setTwinned(R);
}

void Residency::download(const RangeSet &Bytes) {
  Bus.download(
      transfersOf(Bytes),
      [&](Range Part, char *Staged) { Written.apply(Part, Staged); },
      [&](Range Part) { Written.prepareHost(Part); });
  for (Range R : Bytes.all()) {
    Stale.remove(R);
    Written.forget(R, Stale);
  }
  Settled.clear();
}

void Residency::fillSmallGaps(RangeSet &Bytes) const {
  std::vector<Range> Parts = Bytes.all();
  for (size_t I = 1; I < Parts.size(); ++I)
    if (Range Gap = {Parts[I - 1].End, Parts[I].First};
        Gap.size() < PageInBytes && !Stale.meets(Gap))
      Bytes.add(Gap);
}

void Residency::makeTwin(const ByteRuns &Cover) {
  RangeSet Missing;
  Cover.forEachRun(Cover.hull(), [&](Range Run) {
    for (Range Part : Written.prepareTwin(Run))
      Missing.add(Part);
  });
  Bus.download(
      transfersOf(Missing),
      [&](Range Part, char *Staged) { Written.agree(Part, Staged); },
      [](Range) {});
  for (Range Part : Missing.all())
    Written.setTwinned(Part);
}

void Residency::markWritten(const sluice_footprint &F) {
  ByteRuns Exact(F), Cover = Exact.cover();
  Dormant.remove(Cover.hull());
  if (writesEveryByte(F)) {
    Written.addCertain(Exact);
    if (Exact.isDense())
      Present.add(Exact.hull());
  } else {
    makeTwin(Cover);
    Written.addPossible(Exact);
  }
  if (!Stale.contains(Cover.hull()))
    Cover.forEachRun(Cover.hull(), [&](Range Run) { Stale.add(Run); });
}

void Residency::findMissing(const sluice_footprint &F, RangeSet &Valid,
                            RangeSet &Doubtful) const {
  std::vector<Range> Holes = Present.missingFrom({F.First, F.End});
  auto MissingOf = [&](const ByteRuns &Cover) {
    std::vector<Range> Runs;
    for (Range Hole : Holes)
      Cover.forEachRun(Hole, [&](Range Run) { Runs.push_back(Run); });
    return Runs;
  };
  std::vector<Range> Runs = MissingOf(ByteRuns(F).cover());
  bool MayBeUnmapped = isConditional(F);
  // A column of a grid goes faster with its rows than in a piece for each.
  if (Runs.size() >= ManyPieces && canReadUnmapped())
    if (std::vector<Range> Fewer = MissingOf(ByteRuns(F).cover(PieceInBytes));
        2 * Fewer.size() <= Runs.size()) {
      Runs = std::move(Fewer);
      MayBeUnmapped = true;
    }
  for (Range Run : Runs)
    (MayBeUnmapped ? Doubtful : Valid).add(Run);
}

void Residency::acquire(const sluice_job &Job) {
  NumTouches = NumMisses = 0;
  std::vector<const sluice_footprint *> Open;
  RangeSet Valid, Doubtful;
  for (uint32_t I = 0; I < Job.NumFootprints; ++I) {
    const sluice_footprint &F = Job.Footprints[I];
    ByteRuns Exact(F), Cover = Exact.cover();
    if (!Cover.isDense() && Settled.count({Exact, F.Flags}))
      continue;
    Open.push_back(&F);
    if (writesEveryByte(F) && Exact.isDense())
      continue;
    findMissing(F, Valid, Doubtful);
  }
  fillSmallGaps(Valid);
  for (Range R : Valid.all())
    Doubtful.remove(R);
  upload(Valid, readMapped);
  upload(Doubtful, readWhatIsMapped);

  for (const sluice_footprint *F : Open) {
    if (writes(*F))
      markWritten(*F);
    if (ByteRuns Exact(*F); !Exact.cover().isDense())
      Settled.emplace(Exact, F->Flags);
  }
  for (Range Hull : hullsOfSources(Job))
    if (!Hull.empty()) {
      Bus.noteUse(Hull, /*Writes=*/false);
      Bus.noteTraffic(trafficOf(Job, Hull));
    }
  for (uint32_t I = 0; I < Job.NumFootprints; ++I)
    if (const sluice_footprint &F = Job.Footprints[I]; writes(F))
      Bus.noteUse({F.First, F.End}, /*Writes=*/true);
}

void Residency::spoil(Range R) {
  Dormant.remove(R);
  Bus.noteUse(R, /*Writes=*/true);
}

void Residency::touch(const sluice_footprint &F) {
  ++NumTouches;
  Range Hull = {F.First, F.End};
  if (!(writes(F) ? Present : Stale).meets(Hull))
    return;
  ByteRuns Cover = ByteRuns(F).cover();
  RangeSet Wanted;
  Stale.forEachWithin(Hull, [&](Range Part) {
    Cover.forEachRun(Part, [&](Range Run) { Wanted.add(Run); });
  });
  if (!Wanted.empty()) {
    if (++NumMisses > ExactMisses) {
      int64_t Ahead =
          int64_t(1) << std::min(NumMisses - ExactMisses + 8, MaxReadAheadLog2);
      Stale.forEachWithin({Hull.First - Ahead, Hull.End + Ahead},
                          [&](Range Part) { Wanted.add(Part); });
    }
    download(Wanted);
  }
  if (!writes(F))
    return;
  Cover.forEachRun(Hull, [&](Range Run) { Present.remove(Run); });
  Settled.clear();
}

bool Residency::isWorthSyncing() const {
  return NumTouches >
         std::max(MinTouchesForSync, UploadedInBytes / TouchInBytes);
}

void Residency::lend(const RangeSet &Kept, uint64_t TwinsInBytes) {
  auto Others = [&](RangeSet Bytes) {
    for (Range R : Kept.all())
      Bytes.remove(R);
    return Bytes;
  };
  download(Others(Stale));
  for (Range R : Others(Present).all()) {
    Present.remove(R);
    Lent.add(R);
    for (Range Part : Written.twinnedWithin(R))
      Dormant.add(Part);
  }
  MaxTwinsInBytes = TwinsInBytes;
  NumTouches = NumMisses = 0;
  if (holds())
    return;
  Bus.reset();
  UploadedInBytes = 0;
  if (MaxTwinsInBytes && Place.sizeInBytes() <= MaxTwinsInBytes)
    return;
  MaxTwinsInBytes = 0;
  Lent.clear();
  Dormant.clear();
  Written = Changes();
  if (Place.sizeInBytes() > KeptInBytes)
    Place.clear();
}

void Residency::evict() {
  lend({}, 0);
  Place.clear();
}
