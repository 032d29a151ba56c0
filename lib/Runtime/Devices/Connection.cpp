#include "Devices/Connection.h"
#include "Devices/Drivers.h"
#include "Memory/SpareMemory.h"
#include "OutOfMemory.h"
#include "Report.h"
#include "Settings.h"
#include <cfenv>
#include <ctime>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

using namespace sluice::rt;

uint32_t sluice::rt::floatModeFlags() {
  bool Flushes = false, Rounds = std::fegetround() != FE_TONEAREST;
#if defined(__x86_64__)
  constexpr unsigned DenormalsAreZero = 0x40;
  Flushes = _mm_getcsr() & (_MM_FLUSH_ZERO_MASK | DenormalsAreZero);
  Rounds |= (_mm_getcsr() & _MM_ROUND_MASK) != 0;
#elif defined(__aarch64__)
  constexpr uint64_t FlushToZero = 1 << 24;
  uint64_t Control;
  __asm__ volatile("mrs %0, fpcr" : "=r"(Control));
  Flushes = Control & FlushToZero;
#endif
  return (Flushes ? SLUICE_JOB_FLUSHES_SUBNORMALS : 0) |
         (Rounds ? SLUICE_JOB_OTHER_ROUNDING : 0);
}

namespace {
/// Adds its lifetime to a total, unless the user has named the device. A host
/// loop makes millions of touches, and the clock that only counts ticks is far
/// cheaper. It is right on average.
class BusyScope {
public:
  explicit BusyScope(double &Total) : Total(Total) { add(-1); }
  ~BusyScope() { add(1); }

private:
  void add(double Sign) {
    if (timespec Now;
        !settings().Device && !clock_gettime(CLOCK_MONOTONIC_COARSE, &Now))
      Total += Sign * (double(Now.tv_sec) + 1e-9 * double(Now.tv_nsec));
  }

  double &Total;
};
} // namespace

bool Connection::claim(DeviceId Id) {
  const sluice_backend *Wanted = isOpenTo(Id) ? Backend : loadBackend(Id);
  if (!Wanted || !needsDriver(*Wanted))
    return true;
  if (!isOpenTo(Id)) {
    lookForExit();
    watchForEnd();
  }
  IsClaimed = true;
  return delayExit() && !isEnding();
}

void Connection::resetAfterFork() {
  if (Backend && needsDriver(*Backend)) {
    Backend = nullptr;
    Holds = false;
    SpareInBytes.reset();
  }
}

const char *Connection::open(DeviceId Id) {
  close();
  Probe Result = probeDevice(Id);
  if (!Result.Backend)
    return Result.Message;
  std::optional<DriverStart> Start;
  if (needsDriver(*Result.Backend))
    Start.emplace();
  if (!Result.Backend->Open(&Context, &Message))
    return Message.Text;
  Device = Id;
  Backend = Result.Backend;
  AwaitsFirstJob = Start && Backend->Sync;
  return nullptr;
}

void Connection::close() {
  sync();
  if (!Backend)
    return;
  IsClaimed = true;
  if (delayExit() || !needsDriver(*Backend))
    Backend->Close(Context);
  Backend = nullptr;
}

const char *Connection::refusalOf(const sluice_job &Job) {
  if (!(Backend->Flags & SLUICE_BACKEND_ANY_FLOAT_MODE)) {
    if (Job.Flags & SLUICE_JOB_OTHER_ROUNDING)
      return "the program has changed the rounding mode";
    if (Job.Flags & SLUICE_JOB_FLUSHES_SUBNORMALS)
      return "the program flushes subnormals to zero, as linking with "
             "-ffast-math or -Ofast makes it do";
  }
  std::optional<DriverStart> Start;
  if (std::exchange(AwaitsFirstJob, false))
    Start.emplace();
  return Backend->Accepts(Context, &Job, &Message) ? nullptr : Message.Text;
}

uint32_t Connection::depthFor(const sluice_region &Region) {
  uint32_t Depth = Backend->Depth ? Backend->Depth(Context, &Region) : 0;
  return Region.Unroll ? divideUp(Depth, Region.Unroll) * Region.Unroll : Depth;
}

uint32_t Connection::run(const sluice_batch &Batch) {
  BusyScope Busy(BusySeconds);
  uint32_t Done = Backend->Run(Context, &Batch, &Message);
  Holds = Backend->Holds && Backend->Holds(Context);
  return Done;
}

void Connection::afterTransfer(bool Succeeded, const sluice_message &Why) {
  Holds = Succeeded && Backend->Holds(Context);
  if (!Succeeded)
    stop("device %s has failed and its results are lost: %s; set "
         "SLUICE_DEVICE=cpu to run without it",
         nameOf(Device), Why.Text);
}

void Connection::touch(const Footprint *Footprints, size_t Count) {
  if (!Holds || !Count)
    return;
  sluice_message Why;
  *Why.Text = 0;
  BusyScope Busy(BusySeconds);
  afterTransfer(Backend->Touch(Context, Footprints, Count, &Why), Why);
}

void Connection::lend(const HiddenRanges &Kept) {
  if (!Holds)
    return;
  auto *Lend = lenderOf(Device);
  if (!Lend)
    return sync();
  constexpr double Share = 0.25;
  if (!SpareInBytes)
    SpareInBytes = Share * std::max(0.0, unlessOutOfMemory(spareMemoryInBytes));
  sluice_message Why;
  *Why.Text = 0;
  BusyScope Busy(BusySeconds);
  afterTransfer(Lend(Context, Kept.data(), Kept.size(), *SpareInBytes, &Why),
                Why);
}

void Connection::sync() {
  const bool HasLent = std::exchange(SpareInBytes, std::nullopt).has_value();
  if (!Holds && (!HasLent || !claim(Device)))
    return;
  sluice_message Why;
  *Why.Text = 0;
  BusyScope Busy(BusySeconds);
  afterTransfer(Backend->Sync(Context, &Why), Why);
  Holds = false;
}
