#include "Devices/Choice.h"
#include "CPU/Machine.h"
#include "Geometry/Arguments.h"
#include "OutOfMemory.h"
#include "Process.h"
#include "Report.h"
#include "sluice/Runtime/Choice.h"
#include <cmath>
#include <utility>

using namespace sluice::rt;

static std::atomic<bool> Absent[MaxDevices];

static const double LoadedAtInSeconds = nowInSeconds();

static DeviceId candidateFor(const sluice_kernel &K) {
  for (DeviceId Id : {Cuda, Hsa})
    if (!Absent[Id] && sluice_find_image(K.Images, K.NumImages, nameOf(Id)))
      return Id;
  return Cpu;
}

bool DeviceChooser::hasChoice(const sluice_kernel &K) {
  return candidateFor(K) != Cpu;
}

static double greatestWorkOf(const sluice_batch &Batch) {
  double Work = 0;
  for (uint32_t J = 0; J != Batch.NumJobs; ++J)
    Work = std::max(
        Work, workOf(*Batch.Jobs[J].Kernel, domainOf(Batch.Jobs[J].Args)));
  return Work;
}

static double greatestVolumeOf(const sluice_batch &Batch) {
  double Volume = 0;
  for (uint32_t J = 0; J != Batch.NumJobs; ++J)
    Volume = std::max(Volume, volumeOf(domainOf(Batch.Jobs[J].Args)));
  return Volume;
}

static double totalWorkOf(const sluice_batch &Batch) {
  double Work = 0;
  for (uint32_t J = 0; J != Batch.NumJobs; ++J)
    Work += workOf(*Batch.Jobs[J].Kernel, domainOf(Batch.Jobs[J].Args));
  return Work;
}

/// Empty if the module cannot tell, which it will explain once it is started.
static std::optional<sluice_cost> costOn(DeviceId Id, const sluice_batch &Batch,
                                         double CpuSeconds) {
  const sluice_backend *Backend = loadBackend(Id);
  if (!Backend || !Backend->Estimate)
    return std::nullopt;
  sluice_cost Cost = {};
  if (!Backend->Estimate(&Batch, &Cost))
    Cost.RunInSeconds = 2 * CpuSeconds;
  return Cost;
}

/// The saving at which a loop that may end at any time starts a GPU. A start in
/// vain may add a small share to the time that the program has run.
static double savingToRisk(double StartInSeconds) {
  constexpr double ShareOfAge = 0.15, LeastShareOfStart = 0.1;
  return std::max(LeastShareOfStart * StartInSeconds,
                  StartInSeconds -
                      ShareOfAge * (nowInSeconds() - LoadedAtInSeconds));
}

bool DeviceChooser::pays(double Saving, const Savings &Saved,
                         const sluice_cost &Cost, double CpuSeconds) const {
  // What the CPU does meanwhile is not left to the GPU.
  const double Start =
      Cost.StartInSeconds *
      std::max(0.5, 1 - Cost.RunInSeconds / std::max(CpuSeconds, 1e-9));
  // All regions share one start.
  return Saving > (Saved.isCounted() ? Start : savingToRisk(Start)) ||
         (Saving > 0 && AllRegretInSeconds > Cost.StartInSeconds);
}

bool DeviceChooser::start(DeviceId Id, bool Waits) {
  lookForExit();
  if (isEnding())
    return false;
  if (!startAside(Id, Seen) && Waits)
    awaitStarts();
  return startAside(Id, Seen);
}

void DeviceChooser::move(RegionState &Region, DeviceId Id,
                         const sluice_batch &Batch, double TransferInSeconds) {
  Probe Result = probeDevice(Id);
  if (!Result.Backend || !Result.Backend->Estimate) {
    Absent[Id] = true;
    if (Region.Report)
      Region.Report->explain(nameOf(Id), Result.Message, /*Minor=*/true);
    return;
  }
  // More code may have to be loaded, and the bus may be slower than thought.
  constexpr double SetupInSeconds = 0.5;
  History &Own = Histories[Region.Id];
  Own.LossInSeconds = 0;
  Own.AllowanceInSeconds = SetupInSeconds + 2 * TransferInSeconds;
  Region.ChosenForWork = greatestWorkOf(Batch);
  Region.ChosenForVolume = greatestVolumeOf(Batch);
  Region.Chosen = Id;
}

void DeviceChooser::foresee(const RegionState &Region,
                            const sluice_batch &Batch) noexcept {
  // Of a thread in fused code. A short loop does not even load the module.
  constexpr double OperationsPerSecond = 32e9, LeastSeconds = 0.5;
  DeviceId Id = candidateFor(*Batch.Jobs[0].Kernel);
  const uint64_t StepsLeft = stepHints().Left;
  if (Id == Cpu || StepsLeft == StepHints::Unknown || hasTimed(Region))
    return;
  double NumBatches =
      double(StepsLeft) /
      double(Batch.Jobs[Batch.NumJobs - 1].Step - Batch.Jobs[0].Step + 1);
  double OnOneThread = NumBatches * totalWorkOf(Batch) / OperationsPerSecond;
  if (OnOneThread < LeastSeconds ||
      OnOneThread < LeastSeconds * availableThreads())
    return;
  std::optional<sluice_cost> Cost = costOn(Id, Batch, HUGE_VAL);
  if (Cost && OnOneThread / availableThreads() >
                  Cost->StartInSeconds + Cost->TransferInSeconds +
                      NumBatches * Cost->RunInSeconds)
    unlessOutOfMemory([&] {
      Seen.add(Batch);
      start(Id, /*Waits=*/false);
    });
}

void DeviceChooser::preview(RegionState &Region, const sluice_batch &Batch,
                            const CpuSample &Sample) noexcept {
  DeviceId Id = candidateFor(*Batch.Jobs[0].Kernel);
  if (Sample.Seconds < PatienceInSeconds || Id == Cpu)
    return;
  std::optional<sluice_cost> Cost = costOn(Id, Batch, Sample.Seconds);
  Savings Saved;
  double Paid = PaidForTransferInSeconds, Regret = 0;
  if (Cost && pays(Saved.add(Sample, *Cost, Paid, Regret), Saved, *Cost,
                   Sample.Seconds))
    unlessOutOfMemory([&] {
      Seen.add(Batch);
      start(Id, /*Waits=*/false);
    });
}

void DeviceChooser::observe(RegionState &Region, const sluice_batch &Batch,
                            const CpuSample &Sample) noexcept {
  CpuSeconds += Sample.Seconds;
  DeviceId Id = candidateFor(*Batch.Jobs[0].Kernel);
  if (CpuSeconds < PatienceInSeconds || Id == Cpu)
    return;
  unlessOutOfMemory([&] {
    History &Own = Histories[Region.Id];
    const bool HasBegun = std::exchange(Own.AwaitsStart, false);
    Own.IsPromising = false;
    if (greatestWorkOf(Batch) <= 2 * Own.RejectedForWork)
      return;
    Own.PaceInSeconds = Sample.Seconds / totalWorkOf(Batch);
    Own.EndInSeconds = nowInSeconds();
    Own.CpuSeconds += Sample.Seconds;
    Own.CpuWork += totalWorkOf(Batch);
    Seen.add(Batch);
    bool Waits = false;
    if (std::optional<sluice_cost> Cost = costOn(Id, Batch, Sample.Seconds)) {
      double Regret = Region.RegretInSeconds;
      AllRegretInSeconds -= std::max(0.0, Regret);
      const double Saving =
          Own.Saved.add(Sample, *Cost, PaidForTransferInSeconds, Regret);
      AllRegretInSeconds += std::max(0.0, Regret);
      Region.RegretInSeconds = Regret;
      Own.IsPromising = 2 * Cost->RunInSeconds < Sample.Seconds &&
                        !Sample.EndsInSync &&
                        (Sample.isCold() || !Own.Saved.isCounted());
      // A few milliseconds say little about a close case.
      constexpr double SecondsForTrust = 0.06;
      const double Doubt = Own.CpuSeconds < SecondsForTrust ? 2 : 1;
      if (!pays(Saving / Doubt, Own.Saved, *Cost, Sample.Seconds) &&
          !(HasBegun && Cost->StartInSeconds))
        return;
      // Busy cores slow the start down, and the last batch outlasts it. That
      // costs more than their steps save a GPU that is so much faster.
      constexpr double FarFaster = 4;
      Waits = FarFaster * Cost->RunInSeconds < Sample.Seconds &&
              Saving > savingToRisk(Cost->StartInSeconds);
    }
    if (start(Id, Waits))
      return move(Region, Id, Batch, PaidForTransferInSeconds);
    // In the child of a fork, it may never end.
    Own.AwaitsStart = !hasLostThreads() && !isEnding();
  });
}

bool DeviceChooser::wantsTrial(uint64_t KernelId, double Work) {
  double &Before = Tried[KernelId];
  return Work > 2 * Before && (Before = Work);
}

void DeviceChooser::placeAlone(RegionState &Region, const sluice_batch &Batch,
                               double Seconds) noexcept {
  DeviceId Id = candidateFor(*Batch.Jobs[0].Kernel);
  if (Seconds < PatienceInSeconds || Id == Cpu)
    return;
  std::optional<sluice_cost> Cost = costOn(Id, Batch, Seconds);
  if (!Cost || Seconds <= Cost->StartInSeconds + Cost->TransferInSeconds +
                              Cost->RunInSeconds)
    return;
  unlessOutOfMemory([&] {
    History &Own = Histories[Region.Id];
    if (totalWorkOf(Batch) <= 2 * Own.RejectedForWork)
      return;
    Own.CpuSeconds += Seconds;
    Own.CpuWork += totalWorkOf(Batch);
    Seen.add(Batch);
    if (start(Id, /*Waits=*/true))
      move(Region, Id, Batch, Cost->TransferInSeconds);
    // The CPU may be faster once it has touched the pages.
    Tried.erase(Batch.Jobs->KernelId);
  });
}

bool DeviceChooser::isUnsure(const RegionState &Region) const {
  auto Found = Histories.find(Region.Id);
  return Found == Histories.end() || Found->second.AwaitsStart ||
         Found->second.IsPromising;
}

bool DeviceChooser::takesLong(const RegionState &Region, double Work) const {
  constexpr double Seconds = 0.04;
  auto Found = Histories.find(Region.Id);
  return Found != Histories.end() &&
         nowInSeconds() - Found->second.EndInSeconds +
                 Work * Found->second.PaceInSeconds >
             Seconds;
}

double DeviceChooser::mostWorkOf(const RegionState &Region) const {
  constexpr double Seconds = 0.01;
  auto Found = Histories.find(Region.Id);
  return Found == Histories.end() || !Found->second.AwaitsStart
             ? HUGE_VAL
             : Seconds * Found->second.CpuWork / Found->second.CpuSeconds;
}

void DeviceChooser::review(RegionState &Region, const sluice_batch &Batch,
                           double Seconds) {
  // A GPU's time shows only when the thread waits for it, perhaps much later.
  constexpr double MaxLeadInSeconds = 30;
  auto Found = Histories.find(Region.Id);
  DeviceId Id = Region.Chosen;
  if (Found == Histories.end() || !Found->second.AllowanceInSeconds ||
      Id == Cpu)
    return;
  History &Own = Found->second;
  double OnCpu = totalWorkOf(Batch) * Own.CpuSeconds / Own.CpuWork;
  Own.LossInSeconds =
      std::max(-MaxLeadInSeconds, Own.LossInSeconds + Seconds - OnCpu);
  if (Own.LossInSeconds <= Own.AllowanceInSeconds)
    return;
  Own = {};
  Own.RejectedForWork =
      std::max<double>(Region.ChosenForWork, greatestWorkOf(Batch));
  Region.RegretInSeconds = 0;
  Region.Chosen = Cpu;
  if (Region.Report)
    Region.Report->explain(nameOf(Id),
                           "it was timed, and is slower than the CPU",
                           /*Minor=*/true);
}
