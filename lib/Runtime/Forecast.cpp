#include "Forecast.h"
#include "CPU/Isa.h"
#include "CPU/Planner.h"
#include "Geometry/Arguments.h"
#include "Process.h"
#include "Profile.h"
#include "Queue.h"
#include <cmath>

using namespace sluice::rt;

/// The longest cycle. Reductions that are further apart leave a cascade
/// between them.
constexpr uint32_t MostSteps = 4, MostLaunches = 64;

bool Forecast::isYoung() const {
  constexpr uint64_t FewSteps = 256;
  return isOn() && NumLaunches * Period < FewSteps * Seen.size();
}

bool Forecast::conflictsWith(const Footprint &F) const {
  return std::any_of(Seen.begin(), Seen.end(), [&](const Launch &L) {
    return L.Geometry.conflictsWith(F);
  });
}

bool Forecast::conflictsWith(const LaunchGeometry &S) const {
  return std::any_of(S.Footprints.begin(), S.Footprints.end(),
                     [&](const Footprint &F) { return conflictsWith(F); });
}

bool Forecast::mayStart(RegionState &Region, const sluice_job &Job,
                        const LaunchGeometry &S) {
  // No grid that is beyond the cache has fewer cells.
  constexpr double BytesInCell = 256;
  const uint32_t Unroll = Region.Region->Unroll;
  if (!Job.Kernel->NumAccumulators || Unroll == 1 ||
      (Device != Cpu
           ? Link.depthFor(*Region.Region) < 2
           : !Unroll && volumeOf(S.Domain) * BytesInCell < caches().L3InBytes))
    return false;
  Past = &ByRegion[Region.Id];
  if (Past->Pause) {
    --Past->Pause;
    return false;
  }
  Owner = &Region;
  return true;
}

void Forecast::watch(const sluice_job &Job, const LaunchGeometry &S) {
  const sluice_kernel &K = *Job.Kernel;
  Seen.push_back({&K,
                  {Job.Args, Job.Args + ArgumentLayout(K).NumWords},
                  S,
                  Job.Step,
                  nowInSeconds()});
  Reduction::order(K, Seen.back().Geometry);
  ++NumLaunches;
  if (K.NumAccumulators)
    findCycle();
  // The first steps of a loop often differ from the rest.
  constexpr uint32_t Cycles = 3;
  if (Period ? !isForced() && !isBeyondCache()
             : Seen.size() > Cycles * MostLaunches ||
                   Job.Step - Seen.front().Step > Cycles * MostSteps)
    finish();
}

/// Of the shortest run of launches that has just come twice.
void Forecast::findCycle() {
  const size_t Count = Seen.size();
  for (size_t Length = 1; 2 * Length < Count; ++Length) {
    const Launch &Last = Seen.back(), &Before = Seen[Count - 1 - Length];
    const uint64_t NumSteps = Last.Step - Before.Step;
    if (NumSteps > MostSteps || Length > MostLaunches)
      return;
    if (!NumSteps ||
        !std::equal(Seen.end() - Length, Seen.end(), Seen.end() - 2 * Length,
                    [](const Launch &A, const Launch &B) {
                      return A.isSame(B.Kernel, B.Args.data());
                    }))
      continue;
    Period = NumSteps;
    CycleInSeconds = Last.TimeInSeconds - Before.TimeInSeconds;
    Seen.erase(Seen.begin(), Seen.end() - Length);
    return;
  }
}

bool Forecast::isBeyondCache() const {
  std::vector<const LaunchGeometry *> Shapes;
  for (const Launch &L : Seen)
    Shapes.push_back(&L.Geometry);
  return bytesReachedBy(Shapes) > caches().L3InBytes;
}

bool Forecast::answer(RegionState &Region, DeviceId On, const sluice_job &Job,
                      const LaunchGeometry &S) noexcept {
  if (&Region != Owner || On != Device ||
      (Period && !Seen[Next].isSame(Job.Kernel, Job.Args)))
    end();
  if (Job.Kernel->NumAccumulators)
    End.note(Job.Step);
  if (!Period) {
    Device = On;
    try {
      if (isOn() || mayStart(Region, Job, S))
        watch(Job, S);
    } catch (const std::bad_alloc &) {
      end();
    }
    return false;
  }
  Next = (Next + 1) % Seen.size();
  ++NumLaunches;
  if (!isAhead())
    return false;
  const sluice_kernel &K = *Job.Kernel;
  copyResults(NumReached++, Job.Args + ArgumentLayout(K).Accumulators);
  count(Job);
  if (Owner->Report && K.NumAccumulators)
    Owner->Report->count("results_ahead", 1, SLUICE_COUNT_SUM);
  return true;
}

void Forecast::copyResults(uint32_t Job, int64_t *Results) const {
  if (Device == Cpu)
    Batch.copyResults(Job, Results);
  else
    OnDevice.copyResults(Job, Results);
}

void Forecast::count(const sluice_job &Job) const {
  const sluice_kernel &K = *Job.Kernel;
  if (!Owner->Report || isHostStatement(K))
    return;
  countLaunch(*Owner->Report, Job, Device);
  if (Device == Cpu)
    Owner->Report->count("vector_length", lanesOf(K), SLUICE_COUNT_MAX);
}

/// The steps of the next batch, from that of its first launch on. Each batch
/// costs a copy and a trip through memory, more than a step in tiles does.
uint32_t Forecast::depth(uint32_t NumWaiting) const {
  if (Device != Cpu)
    return Link.depthFor(*Owner->Region);
  if (Owner->Region->Unroll)
    return Owner->Region->Unroll;
  constexpr double FirstDepth = 6, MostDepth = 24;
  const double SoFar = double(NumLaunches) / Seen.size() * Period;
  const size_t First = Next + Seen.size() - NumWaiting,
               Last = Next + Seen.size() - 1;
  const double NumBegun = stepOf(Last) - stepOf(First) + 1;
  // The first batch also pays for the pages of the copy. To clear one takes as
  // long as several steps do to read it.
  constexpr double StepsForPages = 16;
  if (!NumRun && !Past->Length && End.atMost() < StepsForPages)
    return 0;
  if (std::optional<double> Left = End.likely()) {
    if (*Left < (NumRun ? TentativeBatch::LeastDepth : FirstDepth))
      return 0;
    // Something else may yet end the forecast, so the stake grows with time.
    const double Most = std::clamp(2 * SoFar, 2 * FirstDepth, MostDepth);
    return NumBegun + *Left / std::ceil(*Left / Most);
  }
  // The last batch runs in vain. The sum of the costs is least at this depth.
  const double Best = std::sqrt(2 * SoFar);
  if (Best < FirstDepth && NumLaunches > Past->Length)
    return 0;
  return std::min(std::clamp(Best, FirstDepth, MostDepth),
                  NumBegun + End.atMost());
}

bool Forecast::runBatch(uint32_t NumWaiting) {
  const size_t Length = Seen.size(), First = Next + Length - NumWaiting;
  const bool IsForced = isForced();
  const uint64_t NumLeft = !IsForced && NumLaunches <= Past->Length
                               ? NumWaiting + Past->Length - NumLaunches
                               : UINT64_MAX;
  constexpr size_t MostJobs = 2048;
  std::vector<sluice_job> Jobs;
  std::vector<const LaunchGeometry *> Shapes;
  uint32_t NumJobs = 0;
  const uint32_t NumSteps = depth(NumWaiting);
  // The last step of a cycle may go on in the next.
  for (size_t I = First; Jobs.size() < std::min(NumLeft, MostJobs); ++I) {
    Launch &L = Seen[I % Length];
    const uint64_t Step = stepOf(I);
    if (!Jobs.empty() && Step - Jobs.front().Step >= NumSteps)
      break;
    Jobs.push_back(makeJob(*L.Kernel, L.Args.data(), L.Geometry, 0, Step));
    Shapes.push_back(&L.Geometry);
    // A design is full only if its batches end with a step.
    if (L.Kernel->NumAccumulators || Device != Cpu)
      NumJobs = Jobs.size();
  }
  if (NumJobs <= NumWaiting ||
      (!IsForced &&
       Jobs[NumJobs - 1].Step - Jobs[0].Step + 1 < TentativeBatch::LeastDepth))
    return false;
  Shapes.resize(NumJobs);

  const RegionState &Best = predictionFor(*Owner, Jobs.data(), NumJobs);
  const sluice_batch All = {Best.Region, Best.Id, Jobs.data(), NumJobs, 0};
  const double Start = nowInSeconds();
  // A device reports its own depth.
  const uint32_t Depth =
      Device == Cpu ? Batch.run(All, Shapes, NumWaiting)
                    : OnDevice.run(Link, Device, All, Shapes, NumWaiting);
  if (!Depth) {
    finish();
    return false;
  }
  NumRun = NumJobs;
  NumReached = NumWaiting;
  BatchInSeconds = nowInSeconds() - Start;
  const double Gain = CycleInSeconds * NumJobs / Length - BatchInSeconds;
  GainInSeconds += Gain;
  NumSlowBatches = Gain > 0 || IsForced ? 0 : NumSlowBatches + 1;
  for (uint32_t J = 0; J != NumWaiting; ++J)
    count(Jobs[J]);
  if (Owner->Report) {
    Owner->Report->count("unroll", Depth, SLUICE_COUNT_MAX);
    // The reduction has not ended this cascade.
    CurrentLine = nullptr;
    countTime(*Owner->Report, All, Device, Start);
  }
  return true;
}

bool Forecast::runAhead(uint32_t NumWaiting, int64_t *Results) noexcept {
  // The first batch also pays for the pages of the copy.
  constexpr unsigned MostSlowBatches = 2;
  if (NumSlowBatches == MostSlowBatches)
    end();
  try {
    if (!Period || NumWaiting > Seen.size() || !runBatch(NumWaiting))
      return false;
  } catch (const std::bad_alloc &) {
    end();
    return false;
  }
  copyResults(NumWaiting - 1, Results);
  return true;
}

void Forecast::finish() noexcept {
  double WasteInSeconds = 0;
  if (isAhead()) {
    const double Start = nowInSeconds();
    if (Device == Cpu)
      Batch.goBackTo(NumReached);
    else
      OnDevice.goBackTo(NumReached);
    WasteInSeconds = nowInSeconds() - Start +
                     CycleInSeconds * (NumRun - NumReached) / Seen.size();
    if (Owner->Report)
      Owner->Report->count("returns", 1, SLUICE_COUNT_SUM);
  }
  // Watching in vain costs little, but running in vain costs steps.
  constexpr unsigned MostFailures = 20, StepsForOneRun = 16;
  if (isForced() || GainInSeconds > WasteInSeconds) {
    Past->NumFailures = 0;
  } else {
    Past->Pause = uint64_t(NumRun ? StepsForOneRun : 1) << Past->NumFailures;
    Past->NumFailures = std::min(Past->NumFailures + 1, MostFailures);
  }
  if (NumRun)
    Past->Length = NumLaunches;
  Seen.clear();
  Period = Next = NumRun = NumReached = NumSlowBatches = 0;
  NumLaunches = 0;
  End = {};
  GainInSeconds = 0;
}
