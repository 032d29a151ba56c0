#include "Regions.h"
#include "Profile.h"
#include "Settings.h"
#include "Trace.h"
#include <algorithm>
#include <link.h>
#include <memory>

using namespace sluice::rt;

bool sluice::rt::isLoaded(const RegionState &State) {
  const dl_find_object &Then = State.Library;
  dl_find_object Now;
  // Another library, or the same one anew, may lie in its place.
  return !Then.dlfo_map_start ||
         (!_dl_find_object(const_cast<sluice_region *>(State.Region), &Now) &&
          Now.dlfo_map_start == Then.dlfo_map_start &&
          Now.dlfo_map_end == Then.dlfo_map_end &&
          Now.dlfo_eh_frame == Then.dlfo_eh_frame &&
          __atomic_load_n(&State.Region->State, __ATOMIC_RELAXED) == &State);
}

// It takes no lock, which a fork could leave locked.
RegionState &sluice::rt::makeState(sluice_region &Region) {
  static std::atomic<uint64_t> LastId;
  static std::atomic<RegionState *> Last;
  Record *Report = settings().ReportPath || isTraced()
                       ? &Record::at(Region.Location ? Region.Location : "")
                       : nullptr;
  if (settings().ReportPath)
    IsProfiling = true;
  std::unique_ptr<RegionState> State(
      new RegionState{&Region, ++LastId, Report});
  if (dl_find_object Found;
      !_dl_find_object(&Region, &Found) && *Found.dlfo_link_map->l_name)
    State->Library = Found;
  State->Code.Library = State->Library.dlfo_map_start;
  if (Region.Flags & SLUICE_REGION_HAS_ALTERNATIVE)
    State->Alternative = &stateOf(*Region.Alternative);
  if (void *Other = nullptr;
      !__atomic_compare_exchange_n(&Region.State, &Other, State.get(), false,
                                   __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
    return *static_cast<RegionState *>(Other);
  State->Previous = Last.exchange(State.get());
  return *State.release();
}

const RegionState &sluice::rt::predictionFor(const RegionState &State,
                                             const sluice_job *Jobs,
                                             uint32_t NumJobs) {
  auto IsLaunched = [&](const sluice_call &Call) {
    return std::any_of(Jobs, Jobs + NumJobs, [&](const sluice_job &Job) {
      return Job.Kernel == Call.Kernel;
    });
  };
  if (State.Alternative)
    for (const RegionState *S = &State; S; S = S->Alternative)
      if (const sluice_call *Calls = S->Region->Calls;
          std::all_of(Calls, Calls + S->Region->NumCalls, IsLaunched))
        return *S;
  return State;
}

void RegionStack::restartClocks() {
  for (Entry &E : Entries)
    E.StartInSeconds = nowInSeconds();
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
    if (Report)
      traceRegion(Report->location(), Left.StartInSeconds);
    // The time of a recursive entry is part of the outer one's.
    if (Report &&
        std::none_of(Entries.begin(), Entries.end(),
                     [&](const Entry &E) { return E.State->Report == Report; }))
      Report->count("seconds", nowInSeconds() - Left.StartInSeconds,
                    SLUICE_COUNT_SUM);
  }
}
