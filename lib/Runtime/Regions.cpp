#include "Regions.h"
#include "Settings.h"
#include <algorithm>
#include <mutex>

using namespace sluice::rt;

RegionState &sluice::rt::makeState(sluice_region &Region) {
  static std::mutex Lock;
  static RegionState *Last;
  Record *Report = settings().ReportPath
                       ? &Record::at(Region.Location ? Region.Location : "")
                       : nullptr;
  std::lock_guard Guard(Lock);
  if (!Region.State) {
    auto *State = new RegionState{&Region, Last ? Last->Id + 1 : 1, Report};
    State->Previous = Last;
    Last = State;
    __atomic_store_n(&Region.State, State, __ATOMIC_RELEASE);
  }
  return *static_cast<RegionState *>(Region.State);
}

void RegionStack::enter(sluice_region &Region, uintptr_t Frame) {
  RegionState &State = stateOf(Region);
  innermost(Frame);
  // One call of a function cannot be in the same region twice.
  for (size_t I = Entries.size(); I-- && Entries[I].Frame == Frame;)
    if (Entries[I].State == &State)
      leaveFrom(I);
  Entries.push_back({&State, Frame, State.Report ? nowInSeconds() : 0});
}

void RegionStack::leave(const sluice_region &Region) {
  for (size_t I = Entries.size(); I--;)
    if (Entries[I].State->Region == &Region)
      return leaveFrom(I);
}

void RegionStack::leaveFrom(size_t Index) {
  while (Entries.size() > Index) {
    Entry Left = Entries.back();
    Entries.pop_back();
    Record *Report = Left.State->Report;
    // The time of a recursive entry is part of the outer one's.
    if (Report &&
        std::none_of(Entries.begin(), Entries.end(),
                     [&](const Entry &E) { return E.State->Report == Report; }))
      Report->count("seconds", nowInSeconds() - Left.StartInSeconds,
                    SLUICE_COUNT_SUM);
  }
}
