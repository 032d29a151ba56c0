#include "Devices/Choice.h"
#include "CPU/Machine.h"
#include "Geometry/Arguments.h"
#include "Horizon.h"
#include "Process.h"
#include "Report.h"
#include "sluice/Runtime/Choice.h"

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

static double totalWorkOf(const sluice_batch &Batch) {
  double Work = 0;
  for (uint32_t J = 0; J != Batch.NumJobs; ++J)
    Work += workOf(*Batch.Jobs[J].Kernel, domainOf(Batch.Jobs[J].Args));
  return Work;
}

double DeviceChooser::savingOf(RegionState &Region, History &Own,
                               const sluice_batch &Batch, double Seconds,
                               const sluice_cost &Cost) {
  double Transfer =
      std::max(0.0, Cost.TransferInSeconds - PaidForTransferInSeconds);
  PaidForTransferInSeconds += Transfer;
  double Gain = Seconds - Cost.RunInSeconds - Transfer;
  double Before = Region.RegretInSeconds;
  // A long run of losses must not hide that the work has changed.
  double Regret = std::max(-PaidForTransferInSeconds, Before + Gain);
  Region.RegretInSeconds = Regret;

  uint64_t Step = Batch.Jobs[Batch.NumJobs - 1].Step;
  const uint64_t StepsLeft = stepHints().Left;
  // A count that stands still is left over from another loop.
  bool WasCounted = Own.IsCounted;
  Own.IsCounted =
      StepsLeft != StepHints::Unknown &&
      (StepsLeft != Own.LastLeft || (WasCounted && Step == Own.LastStep));
  if (!WasCounted || StepsLeft > Own.LastLeft) {
    Own.FirstLeft = StepsLeft + (Step - Batch.Jobs[0].Step);
    Own.EarlierRegret = std::max(0.0, Before);
    Own.GainInSeconds = Own.FirstTransferInSeconds = 0;
  }
  Own.LastLeft = StepsLeft;
  Own.LastStep = Step;
  if (!Own.IsCounted)
    return Regret;
  Own.GainInSeconds += Gain;
  Own.FirstTransferInSeconds =
      std::min(Own.FirstTransferInSeconds + Transfer, PaidForTransferInSeconds);
  double InStep = (Own.GainInSeconds + Own.FirstTransferInSeconds) /
                  (double(Own.FirstLeft - StepsLeft) + 1);
  // The loop may run again as often as it has.
  return Own.EarlierRegret + InStep * double(StepsLeft) -
         PaidForTransferInSeconds;
}

/// The saving at which a loop that may end at any time starts a GPU. A start in
/// vain may add a small share to the time that the program has run.
static double savingToRisk(double StartInSeconds) {
  constexpr double ShareOfAge = 0.15, LeastShareOfStart = 0.1;
  return std::max(LeastShareOfStart * StartInSeconds,
                  StartInSeconds -
                      ShareOfAge * (nowInSeconds() - LoadedAtInSeconds));
}

void DeviceChooser::foresee(const RegionState &Region,
                            const sluice_batch &Batch) noexcept {
  // Of a thread in fused code. A short loop does not even load the module.
  constexpr double OperationsPerSecond = 32e9, LeastSeconds = 0.5;
  DeviceId Id = candidateFor(*Batch.Jobs[0].Kernel);
  const uint64_t StepsLeft = stepHints().Left;
  if (Id == Cpu || StepsLeft == StepHints::Unknown ||
      Histories.count(Region.Id))
    return;
  double NumBatches =
      double(StepsLeft) /
      double(Batch.Jobs[Batch.NumJobs - 1].Step - Batch.Jobs[0].Step + 1);
  double OnOneThread = NumBatches * totalWorkOf(Batch) / OperationsPerSecond;
  if (OnOneThread < LeastSeconds ||
      OnOneThread < LeastSeconds * availableThreads())
    return;
  const sluice_backend *Backend = loadBackend(Id);
  sluice_cost Cost = {};
  if (!Backend || !Backend->Estimate || !Backend->Estimate(&Batch, &Cost) ||
      OnOneThread / availableThreads() <= Cost.StartInSeconds +
                                              Cost.TransferInSeconds +
                                              NumBatches * Cost.RunInSeconds)
    return;
  lookForExit();
  try {
    Seen.add(Batch);
    if (!isEnding())
      startAside(Id, Seen);
  } catch (const std::bad_alloc &) {
    // It is started once the CPU has been timed.
  }
}

void DeviceChooser::consider(RegionState &Region, const sluice_batch &Batch,
                             double Seconds) {
  // A short program does not even load the module.
  constexpr double PatienceInSeconds = 0.02;
  CpuSeconds += Seconds;
  DeviceId Id = candidateFor(*Batch.Jobs[0].Kernel);
  if (CpuSeconds < PatienceInSeconds || Id == Cpu)
    return;
  History &Own = Histories[Region.Id];
  Own.AwaitsStart = false;
  double Greatest = greatestWorkOf(Batch);
  if (Greatest <= 2 * Own.RejectedForWork)
    return;
  Own.CpuSeconds += Seconds;
  Own.CpuWork += totalWorkOf(Batch);
  Seen.add(Batch);
  const sluice_backend *Backend = loadBackend(Id);
  sluice_cost Cost = {};
  if (Backend && Backend->Estimate) {
    if (!Backend->Estimate(&Batch, &Cost))
      Cost.RunInSeconds = 2 * Seconds;
    double Saving = savingOf(Region, Own, Batch, Seconds, Cost);
    if (Saving <= (Own.IsCounted ? Cost.StartInSeconds
                                 : savingToRisk(Cost.StartInSeconds)))
      return;
  }
  lookForExit();
  if (isEnding())
    return;
  // Busy cores slow the start down, and the last batch outlasts it. That costs
  // more than their steps save a GPU that is so much faster.
  constexpr double FarFaster = 4;
  if (!startAside(Id, Seen) && FarFaster * Cost.RunInSeconds < Seconds)
    awaitStarts();
  // In the child of a fork, it may never end.
  if (!startAside(Id, Seen)) {
    Own.AwaitsStart = !hasLostThreads();
    return;
  }
  Probe Result = probeDevice(Id);
  if (Result.Backend && Result.Backend->Estimate) {
    // More code may have to be loaded, and the bus may be slower than thought.
    constexpr double SetupInSeconds = 0.5;
    Own.LossInSeconds = 0;
    Own.AllowanceInSeconds = SetupInSeconds + 2 * PaidForTransferInSeconds;
    Region.ChosenForWork = Greatest;
    Region.Chosen = Id;
    return;
  }
  Absent[Id] = true;
  if (Region.Report)
    Region.Report->explain(nameOf(Id), Result.Message, /*Minor=*/true);
}

void DeviceChooser::observe(RegionState &Region, const sluice_batch &Batch,
                            double Seconds) noexcept {
  try {
    consider(Region, Batch, Seconds);
  } catch (const std::bad_alloc &) {
    // The region stays on the CPU for now.
  }
}

bool DeviceChooser::isWaiting(const RegionState &Region) const {
  auto Found = Histories.find(Region.Id);
  return Found == Histories.end() || Found->second.AwaitsStart;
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
