// The way of one launch: the choice of device, the guards, and then the queue,
// the CPU at once, or the original code.

#include "CPU/Isa.h"
#include "CPU/SingleLaunch.h"
#include "Session.h"
#include "Trace.h"
#include "Traps.h"
#include <atomic>
#include <cerrno>
#include <cmath>
#include <cstdio>

using namespace sluice::rt;

/// Below this many operations, a launch works within the first cache and gains
/// nothing by waiting for others.
constexpr double ImmediateWork = 16000;
constexpr uint32_t MaxWaitingJobs = 2048;

void Session::fallBack(RegionState &Region, const char *Reason) {
  if (Region.Report) {
    countOriginal(*Region.Report, AsWritten::Fallback);
    Region.Report->explain(nullptr, Reason);
    traceFallback(Region.Report->location(), Reason);
  }
  if (Options.Mode == Offload::Mandatory) {
    sync();
    stop("%s: SLUICE_OFFLOAD=mandatory, but a nest cannot be offloaded: %s",
         Region.Region->Location, Reason);
  }
}

void Session::leaveDevice(RegionState &Region, DeviceId Id,
                          const char *Reason) {
  if (Region.Report)
    Region.Report->explain(nameOf(Id), Reason);
  if (Options.Mode == Offload::Mandatory && Options.Device)
    stop("%s: SLUICE_OFFLOAD=mandatory, but device %s cannot be used: %s",
         Region.Region->Location, nameOf(Id), Reason);
}

void Session::noteFallback(sluice_region &Alone, const char *Reason,
                           uintptr_t Frame) {
  reach(Alone.Location);
  RegionState *Region = Regions.innermost(Frame);
  fallBack(Region ? *Region : stateOf(Alone), Reason);
}

DeviceId Session::chooseDevice(const Launch &L) {
  DeviceId Id = Options.Device.value_or(L.Region.Chosen);
  if (Id == Cpu || L.Region.Failed)
    return Cpu;
  // The choice was made for a certain size of problem, and holds for its cheap
  // nests too.
  bool InUse = Link.holds() || (!Waiting.empty() && Target == Id);
  if (!Options.Device && !InUse &&
      2 * workOf(L.Kernel, domainOf(L.Args)) < L.Region.ChosenForWork &&
      2 * volumeOf(domainOf(L.Args)) < L.Region.ChosenForVolume)
    return Cpu;
  if (!Link.claim(Id)) {
    flush();
    Link.sync();
    if (L.Region.Report)
      L.Region.Report->explain(nameOf(Id), "the thread or the process is "
                                           "ending, so the driver may be gone");
    return Cpu;
  }
  if (Link.isOpenTo(Id))
    return Id;
  flush();
  const char *Failure = Link.open(Id);
  if (!Failure)
    return Id;
  L.Region.Failed = true;
  leaveDevice(L.Region, Id, Failure);
  static std::atomic<bool> Warned;
  if (Options.Device && !Warned.exchange(true))
    std::fprintf(stderr,
                 "sluice: warning: SLUICE_DEVICE=%s cannot be used, so the CPU "
                 "runs: %s\n",
                 nameOf(Id), Failure);
  return Cpu;
}

bool Session::isTooSmall(Launch &L) {
  // A fixed tree must not come and go with what else is pending.
  if (!mayChoose(L.Region) || sluice_pending ||
      L.Kernel.Flags & SLUICE_KERNEL_FIXED_TREE)
    return false;
  SmallNests::Verdict Verdict = Small.judge(L.Kernel, L.Args, L.Region.Report);
  L.AtOnce = Verdict == SmallNests::LaunchAtOnce;
  return Verdict == SmallNests::Original;
}

/// Dense vectors without masks are never much worse than the compiler's loops.
/// Nor is a table that a byte indexes. A reduction ends its lap anyway, unless
/// a forecast has put that off. What loses most is a gather over the grid, and
/// scalar code that runs both sides of a branch.
static Race::Doubt doubtAbout(const sluice_kernel &K) {
  constexpr uint64_t SmallTableInBytes = 4096;
  const bool IsIndirect =
      std::any_of(K.Tables, K.Tables + K.NumTables, [](const sluice_table &T) {
        return T.Flags & SLUICE_ACCESS_WRITES || T.First == T.End ||
               uint64_t(T.End) - T.First > SmallTableInBytes;
      });
  const bool IsMasked = std::any_of(
      K.Accesses, K.Accesses + K.NumAccesses, [](const sluice_access &A) {
        return A.Flags & SLUICE_ACCESS_CONDITIONAL;
      });
  const bool IsScalar = K.VectorLength <= 1;
  if (!isList(K) && (IsIndirect || (IsMasked && IsScalar)))
    return Race::Doubt::Grave;
  return IsIndirect || IsMasked || IsScalar || K.NumAccumulators
             ? Race::Doubt::Slight
             : Race::Doubt::None;
}

bool Session::losesRace(RegionState &Region, const sluice_kernel &K,
                        double Work, bool HasFixedTree) {
  // The choice of a GPU rests on the time that the kernels take. A rank that
  // left the others to cascade alone would wait for each of their batches.
  if (Work < SmallNests::MostWork || !mayChoose(Region) || DepthWithFaces ||
      DeviceChooser::hasChoice(K))
    return false;
  // A lap takes in the regions inside, so they cannot have races of their own.
  const RegionState *Outermost = Regions.outermost();
  Race &Sides = Races
                    .try_emplace((Outermost ? Outermost : &Region)->Id,
                                 Race::usageOfThread)
                    .first->second;
  const bool IsLapOver = Sides.approach(&K, doubtAbout(K));
  // A lap of the originals ends a forecast.
  const bool MayEndLap =
      !Expected.isAhead() && (!Expected.isYoung() || Sides.isOnTrial() ||
                              Sides.leader() == Race::Originals);
  if (IsLapOver && MayEndLap)
    flushAnyway();
  if (Sides.enter(Work, MayEndLap && Waiting.empty()) == Race::Kernels ||
      HasFixedTree)
    return false;
  earnThreads(Work);
  if (Region.Report && Sides.leader() == Race::Kernels) {
    countOriginal(*Region.Report, AsWritten::Best);
  } else if (Region.Report) {
    countOriginal(*Region.Report, AsWritten::Fallback);
    Region.Report->explain(nullptr,
                           "the original loops were timed, and are faster",
                           /*Minor=*/true);
  }
  return true;
}

/// A list that goes one entry at a time has a kernel only to join a cascade.
static bool isSerialList(const sluice_kernel &K) {
  return isList(K) && K.Flags & SLUICE_KERNEL_ORDERED && K.VectorLength <= 1;
}

/// The parts of a sum start as -0, which changes nothing that it is added to,
/// except +0 when rounding downward. A sum that has no terms would then seem to
/// have been stored.
bool Session::losesSignOfZero(const sluice_kernel &K, const int64_t *Args) {
  if (!(K.Flags & SLUICE_KERNEL_FIXED_TREE) || !K.Identities)
    return false;
  volatile float Zero = 0, MinusZero = -0.0F;
  if (!std::signbit(Zero + MinusZero))
    return false;
  const int64_t *Sums = Args + ArgumentLayout(K).Accumulators;
  for (uint32_t I = 0; I != K.NumAccumulators; ++I)
    if (K.Identities[I] == INT64_MIN
            ? !Sums[I]
            : uint32_t(K.Identities[I]) == 1U << 31 && !uint32_t(Sums[I]))
      return true;
  return false;
}

/// Whether the original nest is the CPU's best code for the launch.
bool Session::prefersOriginal(const Launch &L) {
  if (!L.Kernel.Run)
    return true;
  if (!isSerialList(L.Kernel))
    return false;
  if (!sluice_pending)
    return true;
  // Inspecting it in every step would cost more than the cascade gains.
  constexpr uint32_t Trials = 3, Pause = 64;
  LaunchGeometry &Loose = Geometries.get(L.Kernel, L.Args);
  return !Loose.Failure.empty() && Loose.LaunchesSinceReuse++ % Pause >= Trials;
}

/// Kernels run with traps masked. So a nest runs as written at first, and again
/// after a trap was hidden: a fault that lasts then traps at its own
/// instruction. As idle lanes may be all there is to it, the pauses double. A
/// fixed tree must be the same in every launch.
bool Session::triesTraps(const Launch &L) {
  if (!areTrapsMasked() || L.Kernel.Flags & SLUICE_KERNEL_FIXED_TREE)
    return false;
  uint64_t &Next = NextTrial[&L.Kernel];
  if (numHiddenTraps() < Next)
    return false;
  Next = 2 * numHiddenTraps() + 1;
  return true;
}

const char *Session::refusalOf(Launch &L) {
  if (L.Geometry->IsInPlace && !Link.runsInPlace())
    return "it cannot take one array as both an input and an output";
  L.JobFlags |= floatModeFlags();
  if (!Options.Device || Options.Mode != Offload::Mandatory)
    L.JobFlags |= SLUICE_JOB_OPTIONAL;
  return Link.refusalOf(
      makeJob(L.Kernel, L.Args, *L.Geometry, L.JobFlags, Step));
}

/// Lets a host statement read what no queued job writes from a private copy, so
/// that the host may change the original without running the queue.
void Session::copyInputs(Launch &L) {
  uint64_t Read = 0, Kept = 0;
  for (const Footprint &F : L.Geometry->Footprints) {
    if (isTable(F) || F.Source >= 64)
      continue;
    bool Copies = !F.Flags && F.SizeInBytes <= int64_t(sizeof(int64_t)) &&
                  F.End - F.First == F.SizeInBytes &&
                  F.First == L.Args[baseWordOf(F.Source)] &&
                  !Waiting.conflictsWith(F) && !Expected.conflictsWith(F);
    (Copies ? Read : Kept) |= uint64_t(1) << F.Source;
  }
  L.Known.CopiedStreams = Read & ~Kept;
  if (L.Known.CopiedStreams)
    L.Geometry = &Geometries.get(L.Kernel, L.Args, L.Known);
}

void Session::runAtOnce(const Launch &L) {
  const sluice_kernel &K = L.Kernel;
  errno = 0;
  const sluice_job Job = makeJob(K, L.Args, *L.Geometry, 0, Step);
  runKernel(Job, L.Geometry->Domain, L.Args + ArgumentLayout(K).Accumulators);
  if (K.Flags & SLUICE_KERNEL_SETS_ERRNO)
    collectErrno();
  if (Record *Report = L.Region.Report) {
    countLaunchAtOnce(*Report, Job);
    Report->count("vector_length", lanesOf(K), SLUICE_COUNT_MAX);
  }
}

bool Session::mayForecast(const Launch &L) const {
  if (L.Device != Cpu)
    return L.Deferred && TentativeJobs::admits(L.Device, L.Kernel);
  // The choice of a GPU rests on the time that the queue takes.
  return L.Deferred && !L.Known.CopiedStreams &&
         TentativeBatch::admits(L.Kernel) && !Link.holds() &&
         !areTrapsMasked() &&
         (Options.Device || !DeviceChooser::hasChoice(L.Kernel));
}

/// Whether more jobs should join those that the host would have to wait for.
static bool sharesWait(const Connection &Link, const Queue &Waiting) {
  // A GPU takes about as long for either as for ten waits.
  constexpr uint32_t AmpleJobs = 64;
  constexpr double AmpleWork = 2e8;
  return Waiting.setsErrno() && Link.waitsForErrno() &&
         Waiting.size() < AmpleJobs && Waiting.work() < AmpleWork;
}

bool Session::enqueue(const Launch &L) {
  const sluice_kernel &K = L.Kernel;
  const LaunchGeometry &S = *L.Geometry;
  int64_t *Results = L.Args + ArgumentLayout(K).Accumulators;
  if (!mayForecast(L)) {
    Expected.end();
  } else if (Expected.answer(L.Region, L.Device, makeJob(K, L.Args, S, 0, Step),
                             S)) {
    Ranges.noteAccesses(S);
    return true;
  }
  if (Owner != &L.Region || Target != L.Device)
    flush();
  if (Waiting.empty()) {
    Owner = &L.Region;
    RunningCode = &Owner->Code;
    Target = L.Device;
    Depth = Target == Cpu ? 0 : Link.depthFor(*Owner->Region);
    MostWork =
        Target == Cpu && isTimed(K) ? Chooser.mostWorkOf(*Owner) : HUGE_VAL;
  }
  if (Target == Cpu) {
    Link.touch(S.Footprints.data(), S.Footprints.size());
    if (!hasLaunches() && (L.AtOnce || S.Work < ImmediateWork) &&
        !isTuned(*Owner->Region) && !(K.Flags & SLUICE_KERNEL_FIXED_TREE)) {
      runAtOnce(L);
      Ranges.noteAccesses(S);
      return true;
    }
  }
  if (!L.Runs || !pushRuns(L))
    Waiting.push(makeJob(K, L.Args, S, L.JobFlags, Step), *L.Geometry,
                 L.Known.CopiedStreams);
  if (Held.Running)
    Waiting.setRound(Held.Running->Round);
  Ranges.noteAccesses(S);
  if (K.NumAccumulators && Expected.runAhead(Waiting.size(), Results)) {
    Waiting.clear();
    return true;
  }
  if (K.NumAccumulators || !K.Run || !L.Deferred)
    return flush(Results);
  if ((Target != Cpu && !Depth && !sharesWait(Link, Waiting)) ||
      Waiting.size() >= MaxWaitingJobs || Waiting.work() > MostWork)
    flushAnyway();
  return true;
}

bool Session::place(Launch &L) {
  // Inspection may have run the queue, and the device may have failed in it.
  if (L.Device != Cpu && !Link.isOpenTo(L.Device))
    L.Device = Cpu;
  if (L.Device != Cpu && (Owner != &L.Region || Target != L.Device)) {
    flush();
    L.Device = chooseDevice(L);
  }
  if (const char *Refusal = L.Device == Cpu ? nullptr : refusalOf(L)) {
    leaveDevice(L.Region, L.Device, Refusal);
    L.Device = Cpu;
  }
  return (L.Device != Cpu || L.Kernel.Run) && enqueue(L);
}

void Session::runWithoutQueue(const sluice_kernel &K, int64_t *Args) {
  sync();
  Box Domain = domainOf(Args);
  errno = 0;
  K.Run(Args, &Domain, Args + ArgumentLayout(K).Accumulators);
  if (K.Flags & SLUICE_KERNEL_SETS_ERRNO)
    collectErrno();
}

bool Session::launchStatement(Launch &L) {
  if (!L.Deferred || !L.Kernel.Run || (!hasLaunches() && !Link.holds()))
    return false;
  if (L.Kernel.Flags & SLUICE_KERNEL_ORDERED && !mayQueueLoop(L))
    return false;
  // A host loop offers one in each iteration, and is faster left alone.
  constexpr double MinStatements = 32, WorkForOneStatement = 200000;
  if (++StatementsSinceLaunch >
      MinStatements + WorkOfLastNest / WorkForOneStatement) {
    giveWay();
    return false;
  }
  L.Device = Waiting.empty() ? chooseDevice(L) : Target;
  if (Owner != &L.Region || (L.Device == Cpu && Link.holds()))
    return false;
  findGeometry(L);
  // The library and the runtime use errno without announcing it.
  const auto &Footprints = L.Geometry->Footprints;
  if (!L.Geometry->Failure.empty() ||
      std::any_of(Footprints.begin(), Footprints.end(), reachesErrno))
    return false;
  bool Independent = !Waiting.conflictsWith(*L.Geometry) &&
                     !Expected.conflictsWith(*L.Geometry);
  if (L.Device == Cpu) {
    if (Independent)
      return false;
    if (!L.Runs)
      copyInputs(L);
  } else {
    L.JobFlags = Independent ? SLUICE_JOB_INDEPENDENT : 0;
    if (!Link.isOpenTo(L.Device) || (Independent && !Link.holds()) ||
        refusalOf(L))
      return false;
  }
  return enqueue(L);
}

void Session::countTooSmall(RegionState &Region) {
  if (Record *Report = Region.Report) {
    countOriginal(*Report, AsWritten::Short);
    Report->explain(nullptr, "too little work to gain from offloading",
                    /*Minor=*/true);
  }
}

bool Session::launchNest(Launch &L) {
  StatementsSinceLaunch = 0;
  L.Device = chooseDevice(L);
  const bool MayLeave = L.Device == Cpu && !Held.Running;
  const double Work = MayLeave ? workOf(L.Kernel, domainOf(L.Args)) : 0;
  // To queue a nest for each row of a host loop costs more than it can gain.
  constexpr uint32_t TouchesInLaunch = 8;
  if (MayLeave && Work < ImmediateWork && !Waiting.empty() &&
      mayChoose(L.Region) && !RunsFaces && !DeviceChooser::hasChoice(L.Kernel))
    countTouches(TouchesInLaunch);
  else
    TouchesSinceLaunch = 0;
  bool Original = MayLeave && (prefersOriginal(L) || triesTraps(L));
  Original |= losesSignOfZero(L.Kernel, L.Args);
  if (MayLeave && !Original && isTooSmall(L)) {
    countTooSmall(L.Region);
    return false;
  }
  if (MayLeave && !Original &&
      losesRace(L.Region, L.Kernel, Work,
                L.Kernel.Flags & SLUICE_KERNEL_FIXED_TREE))
    return false;
  if (!Original) {
    findGeometry(L);
    WorkOfLastNest = L.Geometry->Work;
    const std::string &Failure = L.Geometry->Failure;
    Original = !Failure.empty();
    if (Original && (L.Device != Cpu || !isSerialList(L.Kernel))) {
      fallBack(L.Region, Failure.c_str());
      return false;
    }
  }
  if (!Original && ((MayLeave && launchAfterTrial(L)) || place(L)))
    return true;
  // The CPU's code for a general kernel is the original nest.
  if (L.Region.Report)
    countOriginal(*L.Region.Report, AsWritten::Best);
  expectSync();
  return false;
}

bool Session::launch(sluice_kernel &K, int64_t *Args, uint32_t Flags,
                     uintptr_t Frame) {
  Small.lap();
  reach(locationOf(K));
  HostWrites.clear();
  if (Held.Next)
    return holdPart(K, Args, Flags, Frame);
  bool Statement = isHostStatement(K);
  RegionState *Running = Regions.innermost(Frame);
  if (Statement && !Running)
    return false;
  Launch L = {K, Args, Running ? *Running : stateOf(*K.Alone),
              Running && Flags & SLUICE_LAUNCH_DEFERRED};
  if (Options.Mode == Offload::Disabled || K.Version > SLUICE_ABI_VERSION) {
    if (!Statement)
      fallBack(L.Region, Options.Mode == Offload::Disabled
                             ? "SLUICE_OFFLOAD=disabled"
                             : "it was compiled for a newer Sluice runtime");
    return false;
  }
  if (!admits(Flags)) {
    if (Statement)
      return false;
    if (!keepOnlyHidden())
      sync();
  }
  if (Geometries.overflows())
    flushAnyway();
  if (Waiting.empty())
    Geometries.trim();

  Record *Timed = Running ? nullptr : L.Region.Report;
  double Start = Timed ? nowInSeconds() : 0;
  bool Taken = Statement ? launchStatement(L) : launchNest(L);
  if (Taken || !Statement)
    noteReach(Flags);
  if (Taken && L.Device != Cpu && Flags >= SLUICE_LAUNCH_HIDDEN_SOURCE)
    Hidden.add(K, *L.Geometry, Flags);
  // Nothing may outlast the call, not even an inspection.
  if (!L.Deferred)
    sync();
  updatePending();
  if (Timed)
    Timed->count("seconds", nowInSeconds() - Start, SLUICE_COUNT_SUM);
  return Taken;
}
