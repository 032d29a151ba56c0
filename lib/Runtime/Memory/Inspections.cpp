#include "Memory/Inspections.h"
#include "CPU/Machine.h"
#include "Devices/Connection.h"
#include "Geometry/Arguments.h"
#include "Memory/Readable.h"

using namespace sluice::rt;

bool sluice::rt::canInspect(const LaunchGeometry &S, const sluice_kernel &K,
                            bool FollowsParts) {
  bool Scatters =
      std::any_of(K.Tables, K.Tables + K.NumTables, [](const sluice_table &T) {
        return T.Flags & SLUICE_ACCESS_WRITES;
      });
  return (!FollowsParts && (S.Failure.empty() || !Scatters || !K.NumWatches)) ||
         std::all_of(
             S.Footprints.begin(), S.Footprints.end(), [](const Footprint &F) {
               return !(F.Flags & SLUICE_ACCESS_INDEXES) || isReadable(F);
             });
}

static bool inspectAlike(const sluice_kernel &K, const int64_t *Scalars,
                         const int64_t *Others) {
  for (uint32_t I = 0; I != K.NumScalars; ++I)
    if (Scalars[I] != Others[I] &&
        (I >= 64 || !(K.UninspectedScalars >> I & 1)))
      return false;
  return true;
}

static bool lasts(const LaunchGeometry &S) {
  return std::none_of(S.Footprints.begin(), S.Footprints.end(),
                      [](const Footprint &F) {
                        return F.Flags & SLUICE_ACCESS_INDEXES;
                      }) &&
         !floatModeFlags();
}

Inspection *Inspections::find(const LaunchGeometry &S, const sluice_kernel &K,
                              const int64_t *Args) {
  const int64_t *Scalars = Args + ArgumentLayout(K).Scalars;
  for (Entry &E : lasts(S) ? Lasting : Entries)
    if (E.GeometryId == S.Id && inspectAlike(K, E.Scalars.data(), Scalars))
      return &E.Result;
  return nullptr;
}

static std::vector<int64_t> rangesOf(const sluice_kernel &K,
                                     const int64_t *Args, const Box &Domain) {
  // Of the kernel, whose inspector then takes far longer than a thread to
  // start.
  constexpr double WorkForThread = 2e7;
  const unsigned Dim = outerDimOf(Domain);
  const double Worthwhile = std::min<double>(workOf(K, Domain) / WorkForThread,
                                             extentOf(Domain, Dim));
  const unsigned NumParts =
      Worthwhile < 2 ? 1 : std::min<double>(Worthwhile, availableThreads());
  const size_t NumWords = 2 * size_t(K.NumTables);
  std::vector<int64_t> Ranges(NumParts * NumWords);
  runTasks(NumParts, NumParts, [&](unsigned Index) {
    const Box Part = partOf(Domain, Dim, Index, NumParts);
    K.Inspect(Args, &Part, &Ranges[Index * NumWords]);
  });
  for (size_t Word = NumWords; Word != Ranges.size(); Word += 2) {
    int64_t *All = &Ranges[Word % NumWords], *Part = &Ranges[Word];
    if (All[0] >= All[1]) {
      std::copy_n(Part, 2, All);
    } else if (Part[0] < Part[1]) {
      All[0] = std::min(All[0], Part[0]);
      All[1] = std::max(All[1], Part[1]);
    }
  }
  Ranges.resize(NumWords);
  return Ranges;
}

Inspection &Inspections::inspect(const LaunchGeometry &S,
                                 const sluice_kernel &K, const int64_t *Args) {
  constexpr size_t Capacity = 64;
  const int64_t *Scalars = Args + ArgumentLayout(K).Scalars;
  Entry New = {
      S.Id, {Scalars, Scalars + K.NumScalars}, {rangesOf(K, Args, S.Domain)}};
  for (const Footprint &F : S.Footprints)
    if (F.Flags & SLUICE_ACCESS_INDEXES)
      New.Indices.push_back(F);

  // Scalars that change in every step must not push out the other launches.
  std::vector<Entry> &Kept = lasts(S) ? Lasting : Entries;
  auto Old = std::find_if(Kept.begin(), Kept.end(),
                          [&](const Entry &E) { return E.GeometryId == S.Id; });
  if (Old != Kept.end())
    Kept.erase(Old);
  else if (Kept.size() == Capacity)
    Kept.pop_back();
  Kept.push_back(std::move(New));
  return Kept.back().Result;
}

void Inspections::noteAccess(const Footprint &F) {
  if (!writes(F))
    return;
  auto IsStale = [&](const Entry &E) {
    return std::any_of(E.Indices.begin(), E.Indices.end(),
                       [&](const Footprint &Index) { return meet(Index, F); });
  };
  Entries.erase(std::remove_if(Entries.begin(), Entries.end(), IsStale),
                Entries.end());
}
