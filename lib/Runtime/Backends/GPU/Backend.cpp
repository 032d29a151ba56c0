// The back-end table of a device with its own memory. Exceptions end here.

#include "Cascader.h"
#include "Estimate.h"
#include "Stopwatch.h"
#include "sluice/Runtime/Choice.h"
#include "sluice/Runtime/Lending.h"
#include "sluice/Runtime/Resets.h"
#include <atomic>
#include <cerrno>

using namespace sluice;
using namespace sluice::gpu;

/// The last pass of a batch stores more than the others.
static constexpr uint32_t StepsWithCascade = 96;
static constexpr size_t KeptShadowsInBytes = 64 << 20;
/// Where large transfers have pinned memory of their own.
static constexpr int64_t SmallSlotInBytes = 2 << 20;
/// With what it adds to the exit.
static constexpr double StartInSeconds = 0.4;

namespace {
/// What all threads share. It is never destroyed, as they may outlive main.
struct Process {
  explicit Process(std::unique_ptr<Driver> Started)
      : Owner(std::move(Started)), Shared(*Owner) {}

  std::unique_ptr<Driver> Owner;
  Programs Shared;
};

const sluice_services *Services;
const Platform *ThePlatform;
std::atomic<Process *> TheProcess;

/// One thread's use of the device.
class Context {
public:
  explicit Context(Process &P)
      : Owner(*P.Owner), D(Owner.open(), Owner.HasGraphs),
        Bus(D, Owner.HasSecondQueue ? SmallSlotInBytes : Staging::LargeInBytes),
        Data(Owner, D, Bus), Jobs(D, Bus, P.Shared, Data),
        Cascades(D, Owner, P.Shared, Data, Jobs) {}

  /// Whether it is a host statement that is better left to the host.
  bool isForHost(const sluice_job &Job) const;
  void accept(const sluice_job &Job);
  void run(const sluice_batch &Batch, uint32_t &Done);
  void touch(const sluice_footprint *Footprints, uint32_t Count);
  /// As Residency::lend.
  void lend(const RangeSet &Kept, uint64_t TwinsInBytes);
  bool holds() const { return Data.holds() || !Lost.empty(); }

private:
  void runJobs(const sluice_batch &Batch, uint32_t &Done);

  Driver &Owner;
  Replay D;
  Staging Bus;
  Residency Data;
  Launcher Jobs;
  Cascader Cascades;
  /// Why the device's results cannot be had.
  std::string Lost;
};
} // namespace

const Platform &gpu::platform() { return *ThePlatform; }
const sluice_services &gpu::services() { return *Services; }

/// In Stream IR every operation spells its type, and no name is a bare word.
static bool hasFloats(const sluice_kernel &K) {
  return strstr(K.Text, " f32 ");
}

bool Context::isForHost(const sluice_job &Job) const {
  return Job.Flags & SLUICE_JOB_INDEPENDENT &&
         std::none_of(Job.Footprints, Job.Footprints + Job.NumFootprints,
                      [&](const sluice_footprint &F) {
                        return Data.isStale({F.First, F.End});
                      });
}

void Context::accept(const sluice_job &Job) {
  Owner.checkIntact();
  for (Range R : hullsOfSources(Job))
    if (uint64_t(R.size()) > Owner.MemoryInBytes)
      throw OutOfMemory(R.size());
  if (!Owner.WhyNoFloats.empty() && hasFloats(*Job.Kernel))
    throw Failure(Owner.WhyNoFloats);
  Jobs.check(Job);
  if (std::isfinite(Owner.MaxKernelSeconds) &&
      longestSecondsOf(Job) > Owner.MaxKernelSeconds)
    throw Failure("the nest could outlast the time limit of a GPU that drives "
                  "a display; use another GPU, or turn that limit off");
  if (Job.Flags & SLUICE_JOB_OPTIONAL && Owner.Lanes > 1 &&
      !Owner.IsProcessor && isFasterOnCpu(Job, Data.sizeInBytes()))
    throw Failure(
        "the nest would run on few threads of the GPU, so the CPU is faster");
}

void Context::runJobs(const sluice_batch &Batch, uint32_t &Done) {
  for (uint32_t PlainUntil = 0; Done < Batch.NumJobs;) {
    if (Done >= PlainUntil) {
      PlainUntil = Cascades.run(Batch, Done);
      continue;
    }
    // Data that is on the device, or that a cascade will want, stays there.
    bool MayPipe = !Data.holds() && !cascadeDepthOf(*Batch.Region);
    try {
      if (!MayPipe || !D.pipe(Batch.Jobs[Done]))
        Jobs.runWhole(Batch.Jobs[Done]);
    } catch (const OutOfMemory &) {
      // It may still fit on its own.
      Cascades.trim(0);
      Data.evict();
      Jobs.runWhole(Batch.Jobs[Done]);
    }
    ++Done;
  }
}

void Context::run(const sluice_batch &Batch, uint32_t &Done) {
  services().Count("vector_length", Owner.Lanes, SLUICE_COUNT_MAX);
  services().Count("unroll", 1, SLUICE_COUNT_MAX);
  try {
    runJobs(Batch, Done);
  } catch (const Loss &Why) {
    Lost = Why.what();
    throw;
  }
  try {
    errno = Jobs.takeDomainError() ? EDOM : 0;
  } catch (const Failure &Why) {
    Lost = Why.what();
  }
}

void Context::touch(const sluice_footprint *Footprints, uint32_t Count) {
  if (!Lost.empty() || Data.isWorthSyncing())
    return lend({}, Data.maxTwinsInBytes());
  for (uint32_t I = 0; I < Count; ++I)
    Data.touch(Footprints[I]);
}

void Context::lend(const RangeSet &Kept, uint64_t TwinsInBytes) {
  if (!Lost.empty())
    throw Failure(Lost);
  // The code that runs now may want the GPU's memory too.
  Data.lend(Kept, std::min(TwinsInBytes, Owner.MemoryInBytes / 2));
  D.report();
  Cascades.trim(KeptShadowsInBytes);
  Jobs.trim();
  reportSeconds();
}

template <typename Fn> static int32_t attempt(sluice_message *Why, Fn Action) {
  try {
    Action();
    return 1;
  } catch (const std::bad_alloc &) {
    snprintf(Why->Text, sizeof Why->Text, "too little host memory");
  } catch (const std::exception &Error) {
    snprintf(Why->Text, sizeof Why->Text, "%s", Error.what());
  }
  errno = 0;
  return 0;
}

static Context &contextAt(void *Handle) {
  return *static_cast<Context *>(Handle);
}

static sluice_backend makeTable() {
  sluice_backend Table = {SLUICE_BACKEND_VERSION,
                          SLUICE_BACKEND_IN_PLACE |
                              SLUICE_BACKEND_WAITS_FOR_ERRNO};
  Table.Probe = [](sluice_message *Message) {
    return attempt(Message, [&] {
      Stopwatch Timed(SetupSeconds);
      auto *Started = new Process(platform().Start());
      snprintf(
          Message->Text, sizeof Message->Text, "%s, %s, %llu MiB",
          Started->Owner->Description.c_str(),
          Started->Owner->Architecture.c_str(),
          static_cast<unsigned long long>(Started->Owner->MemoryInBytes >> 20));
      TheProcess = Started;
    });
  };
  Table.Open = [](void **Handle, sluice_message *Why) {
    return attempt(Why, [&] {
      Stopwatch Timed(SetupSeconds);
      *Handle = new Context(*TheProcess);
    });
  };
  Table.Close = [](void *Handle) { delete &contextAt(Handle); };
  Table.Accepts = [](void *Handle, const sluice_job *Job, sluice_message *Why) {
    // A step may have hundreds, and an exception takes microseconds.
    if (contextAt(Handle).isForHost(*Job)) {
      strcpy(Why->Text, "the statement's data is on the host");
      return 0;
    }
    return attempt(Why, [&] { contextAt(Handle).accept(*Job); });
  };
  Table.Depth = [](void *, const sluice_region *Region) {
    sluice_message Ignored;
    uint32_t Depth = 0;
    attempt(&Ignored, [&] { Depth = cascadeDepthOf(*Region); });
    // Without a cascade, the sooner a job starts the better.
    return uint32_t(
        Depth ? rt::divideUp(StepsWithCascade, 2 * Depth) * 2 * Depth : 0);
  };
  Table.Run = [](void *Handle, const sluice_batch *Batch, sluice_message *Why) {
    uint32_t Done = 0;
    attempt(Why, [&] { contextAt(Handle).run(*Batch, Done); });
    reportSeconds();
    return Done;
  };
  Table.Touch = [](void *Handle, const sluice_footprint *Footprints,
                   uint32_t Count, sluice_message *Why) {
    return attempt(Why, [&] { contextAt(Handle).touch(Footprints, Count); });
  };
  Table.Sync = [](void *Handle, sluice_message *Why) {
    return attempt(Why, [&] { contextAt(Handle).lend({}, 0); });
  };
  Table.Holds = [](void *Handle) -> int32_t {
    return contextAt(Handle).holds();
  };
  Table.Estimate = [](const sluice_batch *Batch, sluice_cost *Cost) -> int32_t {
    sluice_message Ignored;
    bool Runs = false;
    Cost->StartInSeconds = TheProcess ? 0 : StartInSeconds;
    attempt(&Ignored, [&] { Runs = estimate(*Batch, *Cost); });
    return Runs;
  };
  return Table;
}

void sluice_backend_prepare(const sluice_image *Images, uint32_t NumImages,
                            uint64_t Id) {
  // A failure is met again by the job that needs the code.
  sluice_message Ignored;
  attempt(&Ignored, [&] {
    Programs &Shared = TheProcess.load()->Shared;
    if (const sluice_image *Image = findImage(Images, NumImages))
      Shared.load(Id, Shared.choose(*Image).front());
  });
}

int32_t sluice_backend_lend(void *Handle, const sluice_range *Kept,
                            uint32_t NumKept, uint64_t SpareInBytes,
                            sluice_message *Why) {
  void *Own = platform().Unwrap(Handle);
  return !Own || attempt(Why, [&] {
    RangeSet Bytes;
    for (uint32_t I = 0; I < NumKept; ++I)
      Bytes.add({Kept[I].First, Kept[I].End});
    contextAt(Own).lend(Bytes, SpareInBytes);
  });
}

int32_t sluice_backend_is_resettable() {
  const Process *Started = TheProcess;
  return Started && Started->Owner->IsResettable;
}

const sluice_backend *gpu::openBackend(const sluice_services *Given,
                                       const Platform &P) {
  Services = Given;
  ThePlatform = &P;
  static const sluice_backend Table = makeTable();
  return &Table;
}
