#include "Profile.h"
#include "Geometry/Arguments.h"
#include "Queue.h"
#include "Trace.h"

using namespace sluice::rt;

namespace {

/// What the timed runs of one kernel took. A lost update only loses a sample.
struct Pace {
  std::atomic<double> Seconds, Work;
};

/// An original that is being timed.
struct Running {
  Record *Region;
  Detail *Nest;
  double StartInSeconds, Weight;
};

} // namespace

constexpr unsigned RunsForOneSample = 16;

[[gnu::tls_model("initial-exec")]] static thread_local uint32_t Dice;
[[gnu::tls_model("initial-exec")]] static thread_local Running Timed;

/// At random, as a fixed period could keep meeting the same nest of a step.
static bool isSampled() {
  Dice = Dice * 1664525 + 1013904223;
  return Dice < UINT32_MAX / RunsForOneSample;
}

static Pace &paceOf(const sluice_job &Job) {
  static Pace ByKernel[1024];
  return ByKernel[Job.KernelId % std::size(ByKernel)];
}

void sluice::rt::runSampled(const sluice_job &Job, const Box &Iterations,
                            int64_t *Accumulators) {
  Pace &P = paceOf(Job);
  if (P.Work != 0 && !isSampled())
    return Job.Kernel->Run(Job.Args, &Iterations, Accumulators);
  double Start = nowInSeconds();
  Job.Kernel->Run(Job.Args, &Iterations, Accumulators);
  P.Seconds = P.Seconds + (nowInSeconds() - Start);
  P.Work = P.Work + workOf(*Job.Kernel, Iterations);
}

static double workOf(const sluice_job &Job) {
  return workOf(*Job.Kernel, domainOf(Job.Args));
}

/// Zero if its kernel has never been timed.
static double secondsByPace(const sluice_job &Job) {
  const Pace &P = paceOf(Job);
  return P.Work != 0 ? workOf(Job) * P.Seconds / P.Work : 0;
}

/// One element for each cell of each array that is read, and one more if it is
/// written.
static double bytesOf(const sluice_job &Job) {
  const sluice_kernel &K = *Job.Kernel;
  const Box Domain = domainOf(Job.Args);
  uint64_t Counted[2] = {};
  double Bytes = 0;
  for (uint32_t I = 0; I != K.NumAccesses; ++I) {
    const uint32_t Stream = K.Accesses[I].Stream;
    uint64_t &Streams = Counted[K.Accesses[I].Flags & SLUICE_ACCESS_WRITES];
    if (Streams >> Stream % 64 & 1)
      continue;
    Streams |= uint64_t(1) << Stream % 64;
    double Size = K.Streams[Stream].ElementSizeInBytes;
    for (unsigned D = 0; D != NumDims; ++D)
      if (viewOf(Job.Args, Stream).Stride[D])
        Size *= extentOf(Domain, D);
    Bytes += Size;
  }
  return Bytes;
}

static bool isLaunch(const sluice_job &Job) {
  return !isHostStatement(*Job.Kernel) && !(Job.Flags & JobContinues);
}

static void addLaunch(Record &Region, const sluice_job &Job, DeviceId Device,
                      double Seconds) {
  if (!isLaunch(Job))
    return;
  Region.update(Detail::Nest, locationOf(*Job.Kernel),
                [&](Line &L, Detail &Nest) {
                  ++L.Launches[Device];
                  ++Nest.Launches[Device];
                  Nest.Bytes += bytesOf(Job);
                  Nest.Seconds += Seconds;
                });
}

void sluice::rt::countLaunch(Record &Region, const sluice_job &Job,
                             DeviceId Device) {
  addLaunch(Region, Job, Device, 0);
}

void sluice::rt::countLaunchAtOnce(Record &Region, const sluice_job &Job) {
  addLaunch(Region, Job, Cpu, secondsByPace(Job));
}

/// A nest outside any region has no cascade to end.
static bool isToBlame(const Record &Region) {
  return CurrentLine && strcmp(CurrentLine, Region.location()) != 0;
}

void sluice::rt::countTime(Record &Region, const sluice_batch &Batch,
                           DeviceId Device, double StartInSeconds) {
  if (!Batch.NumJobs)
    return;
  traceBatch(Batch, Device, StartInSeconds);
  const double Seconds = nowInSeconds() - StartInSeconds;
  // An original waits for the queue before it starts.
  Timed.StartInSeconds += Seconds;

  const sluice_job *Jobs = Batch.Jobs, *End = Jobs + Batch.NumJobs;
  const bool IsPaced = Device == Cpu && std::all_of(Jobs, End, secondsByPace);
  auto ShareOf = [&](const sluice_job &Job) {
    return isHostStatement(*Job.Kernel) ? 0
           : IsPaced                    ? secondsByPace(Job)
                                        : workOf(Job);
  };
  double Sum = 0;
  for (const sluice_job *Job = Jobs; Job != End; ++Job)
    Sum += ShareOf(*Job);
  for (const sluice_job *Job = Jobs; Job != End; ++Job)
    if (double Share = ShareOf(*Job))
      Region.update(
          Detail::Nest, locationOf(*Job->Kernel),
          [&](Line &, Detail &Nest) { Nest.Seconds += Seconds * Share / Sum; });

  if (isToBlame(Region))
    Region.update(Detail::CascadeEnd, CurrentLine, [&](Line &L, Detail &Cause) {
      ++Cause.Batches;
      Cause.Launches[Device] += std::count_if(Jobs, End, isLaunch);
      Cause.Seconds += Seconds;
      L.LastEnd = &Cause;
    });
}

void sluice::rt::countTimeOfPart(Record &Region, const sluice_job &Job,
                                 double StartInSeconds) {
  if (isHostStatement(*Job.Kernel))
    return;
  const double Seconds = nowInSeconds() - StartInSeconds;
  Timed.StartInSeconds += Seconds;
  Region.update(Detail::Nest, locationOf(*Job.Kernel),
                [&](Line &, Detail &Nest) { Nest.Seconds += Seconds; });
}

void sluice::rt::countTransfer(Record &Region, const char *Key, double Bytes) {
  if (!strcmp(Key, "bytes_to_device"))
    Region.update([&](Line &L) {
      if (L.LastEnd)
        L.LastEnd->BytesToDevice += Bytes;
    });
  else if (!strcmp(Key, "bytes_from_device") && isToBlame(Region))
    Region.update(Detail::CascadeEnd, CurrentLine, [&](Line &L, Detail &Cause) {
      Cause.BytesFromDevice += Bytes;
      L.LastEnd = &Cause;
    });
  else if (!strcmp(Key, "bytes_from_device"))
    Region.update([](Line &L) { L.LastEnd = nullptr; });
}

void sluice::rt::countOriginal(Record &Region, AsWritten Why) {
  Region.update(Detail::Nest, CurrentLine, [&](Line &L, Detail &Nest) {
    ++(Why == AsWritten::Best ? L.Launches[Cpu] : L.Fallbacks);
    ++(Why == AsWritten::Best ? Nest.Launches[Cpu] : Nest.Fallbacks);
    if (Why != AsWritten::Short)
      Timed = {&Region, &Nest, nowInSeconds(), 1};
    else if (isSampled())
      Timed = {&Region, &Nest, nowInSeconds(), RunsForOneSample};
  });
}

void sluice::rt::endOriginal() {
  if (!Timed.Region)
    return;
  double Seconds = (nowInSeconds() - Timed.StartInSeconds) * Timed.Weight;
  // Outside any region, nothing tells when the nest ended.
  if (strcmp(Timed.Nest->Location, Timed.Region->location()) != 0)
    Timed.Region->update(
        Detail::Nest, Timed.Nest->Location,
        [&](Line &, Detail &Nest) { Nest.SecondsAsWritten += Seconds; });
  Timed = {};
}
