// The way of a nest with several launches. Whatever could send one of them back
// to the original nest is asked of all, before the first is launched.

#include "Geometry/Arguments.h"
#include "Session.h"

using namespace sluice::rt;

/// In operations, for the mean launch. Below the first, the stub and the guards
/// take longer than the work. Below the second, the launches gain only in a
/// cascade.
constexpr double LeastWorkOfPart = 1000, LeastWorkAlone = 30000;
/// So many small launches are still cheaper than ending a cascade.
constexpr size_t FewParts = 16;

bool Session::holdPart(sluice_kernel &K, int64_t *Args, uint32_t Flags,
                       uintptr_t Frame) {
  if (Held.hold(K, Args, Flags))
    return true;
  noteFallback(*K.Alone,
               "the loops outside the innermost three have too many iterations",
               Frame);
  return false;
}

bool Session::prefersOriginalToParts(RegionState &Region) {
  double Work = 0, Count = Held.Parts.size();
  bool HasFixedTree = false;
  for (HeldParts::Part &P : Held.Parts) {
    HasFixedTree |= (P.Kernel->Flags & SLUICE_KERNEL_FIXED_TREE) != 0;
    Work += workOf(*P.Kernel, domainOf(Held.argumentsOf(P)));
  }
  bool AreTooSmall = sluice_pending
                         ? Count > FewParts && Work < LeastWorkOfPart * Count
                         : Work < LeastWorkAlone * Count;
  // A fixed tree must not come and go with what else is pending.
  if (AreTooSmall && mayChoose(Region) && !HasFixedTree) {
    countTooSmall(Region);
    return true;
  }
  return losesRace(Region, *Held.Parts.front().Kernel, Work, HasFixedTree);
}

bool Session::admitParts(RegionState &Region) {
  if (Options.Mode == Offload::Disabled) {
    fallBack(Region, "SLUICE_OFFLOAD=disabled");
    return false;
  }
  if (prefersOriginalToParts(Region))
    return false;
  for (HeldParts::Part &P : Held.Parts) {
    Launch L = {*P.Kernel, Held.argumentsOf(P), Region, false};
    L.Device = chooseDevice(L);
    // A device that fails halfway must be able to leave the rest to the CPU.
    if (L.Kernel.Version > SLUICE_ABI_VERSION || !L.Kernel.Run ||
        (L.Device == Cpu && triesTraps(L)) ||
        losesSignOfZero(L.Kernel, L.Args)) {
      if (Region.Report)
        countOriginal(*Region.Report, AsWritten::Best);
      return false;
    }
    findGeometry(L, /*FollowsParts=*/&P != &Held.Parts.front());
    P.Geometry = L.Geometry;
    if (!L.Geometry->Failure.empty()) {
      fallBack(Region, L.Geometry->Failure.c_str());
      return false;
    }
  }
  std::string Failure = Held.checkGuards();
  if (!Failure.empty())
    fallBack(Region, Failure.c_str());
  return Failure.empty();
}

/// The guards hold, so the kernel can run even without memory to queue it.
void Session::launchPart(const HeldParts::Part &P, uintptr_t Frame) noexcept {
  int64_t *Args = Held.argumentsOf(P);
  try {
    if (launch(*P.Kernel, Args, P.Flags, Frame))
      return;
  } catch (const std::bad_alloc &) {
    // It has had no effect.
  }
  runWithoutQueue(*P.Kernel, Args);
}

bool Session::endParts(uintptr_t Frame) {
  if (Held.Parts.empty())
    return true;
  RegionState *Running = Regions.innermost(Frame);
  bool Admitted = admitParts(
      Running ? *Running : stateOf(*Held.Parts.front().Kernel->Alone));
  updatePending();
  if (!Admitted)
    Held.clear();
  for (const HeldParts::Part &P : Held.Parts) {
    const unsigned First = ArgumentLayout(*P.Kernel).Accumulators;
    int64_t *Sums = Held.argumentsOf(P) + First, *Results = P.Results + First;
    for (uint64_t Bits = P.Round ? P.Place->ContinuedAccumulators : 0; Bits;
         Bits &= Bits - 1)
      Sums[__builtin_ctzll(Bits)] = Results[__builtin_ctzll(Bits)];
    Held.Running = &P;
    launchPart(P, Frame);
    std::copy_n(Sums, P.Kernel->NumAccumulators, Results);
  }
  Held.Running = nullptr;
  if (!Running && !sluice_pending)
    Scratch.freeAll();
  return Admitted;
}
