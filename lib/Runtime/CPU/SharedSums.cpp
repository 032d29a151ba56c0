// Each thread has a part of the domain, and cannot know its sums at the start.
// So it guesses them, and runs its part in chunks, each a trial that leaves a
// shortcut (sluice/Runtime/Sums.h). The true sums then pass from part to part.
// They take each shortcut that holds for them, and add the terms of any other
// chunk again. A guess thus decides only how long that takes.

#include "CPU/SharedSums.h"
#include "CPU/Machine.h"
#include "Devices/Connection.h"
#include "Devices/Services.h"
#include "Profile.h"
#include "sluice/Runtime/Sums.h"
#include <cerrno>
#include <memory>

using namespace sluice::rt;

/// A chunk must repay a call, and be a small share of the terms before it.
constexpr int64_t MostChunks = 32, CellsInChunk = 512;

namespace {

using Words = std::array<int64_t, SLUICE_MOST_SHARED_ACCUMULATORS>;

struct alignas(64) Part {
  enum Stage { Begun, Tried, Joined };
  std::atomic<Stage> Reached{Begun};
  /// The accumulators before and after its trials, and the true ones after it.
  Words Guessed, Rough, Exact;
  /// [Chunk * NumAccumulators + Accumulator]
  sluice_shortcut Shortcuts[MostChunks * SLUICE_MOST_SHARED_ACCUMULATORS];
};

class SharedLaunch {
public:
  SharedLaunch(const sluice_job &Job, const LaunchGeometry &S,
               const sluice_sums &Code, Part *Parts, unsigned NumParts)
      : Job(Job), S(S), Code(Code), Parts(Parts), NumParts(NumParts) {}

  void run(int64_t *Results);

private:
  Box boxOf(unsigned Index) const {
    return partOf(S.Domain, Dim, Index, NumParts);
  }
  template <typename Function>
  void forEachChunk(unsigned Index, Function Visit);
  std::atomic<int64_t> &hint(unsigned Index, unsigned Accumulator) const;
  bool takeShortcuts(const sluice_shortcut *Shortcuts, Words &Sums) const;
  Words roughSumsBefore(unsigned Index) const;
  void runFirst(const int64_t *Start);
  void runLater(unsigned Index);
  void join(unsigned Index);

  const sluice_job &Job;
  const LaunchGeometry &S;
  const sluice_sums &Code;
  Part *const Parts;
  const unsigned NumParts, Dim = outerDimOf(S.Domain),
                           NumWords = Job.Kernel->NumAccumulators;
  const bool StoresLast = Code.Flags & SLUICE_SUMS_BEFORE_STORES,
             Spins = maySpin();
};

} // namespace

template <typename Function>
void SharedLaunch::forEachChunk(unsigned Index, Function Visit) {
  const Box Own = boxOf(Index);
  const int64_t NumChunks =
      std::clamp<double>(volumeOf(Own) / CellsInChunk, 1,
                         std::min(MostChunks, extentOf(Own, Dim)));
  for (int64_t Chunk = 0; Chunk != NumChunks; ++Chunk)
    Visit(partOf(Own, Dim, Chunk, NumChunks),
          Parts[Index].Shortcuts + Chunk * NumWords);
}

/// A sum before a part, in the last such launch. Others may share the place.
std::atomic<int64_t> &SharedLaunch::hint(unsigned Index,
                                         unsigned Accumulator) const {
  static std::atomic<int64_t> Hints[4096];
  constexpr uint64_t Scatter = 2654435761;
  return Hints[(S.Id * Scatter + uint64_t(Index) * NumWords + Accumulator) %
               std::size(Hints)];
}

/// All of them, or none.
bool SharedLaunch::takeShortcuts(const sluice_shortcut *Shortcuts,
                                 Words &Sums) const {
  for (unsigned I = 0; I != NumWords; ++I)
    if (const uint64_t Bits = Sums[I];
        Code.SizesInBytes[I] &&
        (Bits <= Shortcuts[I].Least || Bits >= Shortcuts[I].Most))
      return false;
  for (unsigned I = 0; I != NumWords; ++I)
    if (Code.SizesInBytes[I])
      Sums[I] = uint64_t(Sums[I]) + Shortcuts[I].Step;
  return true;
}

/// Sum + (To - From)
template <typename Float, typename Bits>
static int64_t movedLike(Bits Sum, Bits From, Bits To) {
  auto Value = [](Bits Word) { return __builtin_bit_cast(Float, Word); };
  return __builtin_bit_cast(Bits, Value(Sum) + (Value(To) - Value(From)));
}

Words SharedLaunch::roughSumsBefore(unsigned Index) const {
  Words Sums = Parts[0].Exact;
  for (const Part *P = Parts + 1; P != Parts + Index; ++P)
    for (unsigned I = 0; I != NumWords; ++I)
      if (Code.SizesInBytes[I])
        Sums[I] = Code.SizesInBytes[I] == sizeof(float)
                      ? movedLike<float, uint32_t>(Sums[I], P->Guessed[I],
                                                   P->Rough[I])
                      : movedLike<double, uint64_t>(Sums[I], P->Guessed[I],
                                                    P->Rough[I]);
  return Sums;
}

void SharedLaunch::runFirst(const int64_t *Start) {
  Words &Sums = Parts[0].Exact = {};
  std::copy_n(Start, NumWords, Sums.begin());
  const Box Own = boxOf(0);
  if (StoresLast)
    Code.Terms(Job.Args, &Own, Sums.data(), nullptr);
  else
    runKernel(Job, Own, Sums.data());
  Parts[0].Reached = Part::Joined;
}

/// The part before it has been joined.
void SharedLaunch::join(unsigned Index) {
  Words &Sums = Parts[Index].Exact = Parts[Index - 1].Exact;
  for (unsigned I = 0; I != NumWords; ++I)
    hint(Index, I).store(Sums[I], std::memory_order_relaxed);
  forEachChunk(Index, [&](const Box &Chunk, const sluice_shortcut *Shortcuts) {
    if (!takeShortcuts(Shortcuts, Sums))
      Code.Terms(Job.Args, &Chunk, Sums.data(), nullptr);
  });
  Parts[Index].Reached = Part::Joined;
}

void SharedLaunch::runLater(unsigned Index) {
  Part &Own = Parts[Index];
  const double Start = nowInSeconds();
  for (unsigned I = 0; I != NumWords; ++I)
    Own.Rough[I] = Own.Guessed[I] =
        Code.SizesInBytes[I] ? hint(Index, I).load(std::memory_order_relaxed) &
                                   UINT64_MAX >> (64 - 8 * Code.SizesInBytes[I])
                             : Code.Identities[I];
  forEachChunk(Index, [&](const Box &Chunk, sluice_shortcut *Shortcuts) {
    std::fill_n(Shortcuts, NumWords, sluice_shortcut{});
    (StoresLast ? Code.Terms : Code.Whole)(Job.Args, &Chunk, Own.Rough.data(),
                                           Shortcuts);
  });
  Own.Reached = Part::Tried;

  // This thread has the terms in its cache, so it had best join them itself.
  // But the others may not be running at all.
  const double Now = nowInSeconds(),
               Deadline = Now + (Spins ? (Now - Start) / 2 : 0);
  auto Reaches = [&](unsigned Other, Part::Stage Wanted) {
    while (Parts[Other].Reached < Wanted)
      if (nowInSeconds() > Deadline)
        return false;
    return true;
  };
  for (unsigned Other = 0; Other != Index; ++Other)
    if (!Reaches(Other, Part::Tried))
      return;
  if (Parts[Index - 1].Reached != Part::Joined) {
    Words Sums = roughSumsBefore(Index);
    forEachChunk(Index, [&](const Box &Chunk, sluice_shortcut *Shortcuts) {
      if (!takeShortcuts(Shortcuts, Sums))
        Code.Terms(Job.Args, &Chunk, Sums.data(), Shortcuts);
    });
  }
  if (Reaches(Index - 1, Part::Joined))
    join(Index);
}

void SharedLaunch::run(int64_t *Results) {
  runTasks(NumParts, NumParts, [&](unsigned Index) {
    Index ? runLater(Index) : runFirst(Results);
  });
  for (unsigned Index = 1; Index != NumParts; ++Index)
    if (Parts[Index].Reached != Part::Joined)
      join(Index);
  std::copy_n(Parts[NumParts - 1].Exact.begin(), NumWords, Results);
  if (StoresLast)
    runTasks(NumParts, NumParts, [&](unsigned Index) {
      // As a trial, it spends the least on its sums.
      Part &Own = Parts[Index];
      const Box Iterations = boxOf(Index);
      for (unsigned I = 0; I != NumWords; ++I)
        Own.Rough[I] = Code.SizesInBytes[I] ? Results[I] : Code.Identities[I];
      Code.Whole(Job.Args, &Iterations, Own.Rough.data(), Own.Shortcuts);
    });
  for (unsigned Index = !StoresLast; Code.Combine && Index != NumParts; ++Index)
    Code.Combine(Results, Parts[Index].Rough.data());
}

bool sluice::rt::runSharedSums(const sluice_job &Job, const LaunchGeometry &S,
                               unsigned NumThreads, int64_t *Results) {
  const sluice_kernel &K = *Job.Kernel;
  const sluice_image *Image =
      sluice_find_image(K.Images, K.NumImages, SLUICE_SUMS_IMAGE);
  if (!Image)
    return false;
  const unsigned NumParts =
      std::min<int64_t>(K.Alone->Tile[0] ? availableThreads() : NumThreads,
                        extentOf(S.Domain, outerDimOf(S.Domain)));
  if (NumParts == 1)
    return false;
  const auto &Code = *static_cast<const sluice_sums *>(Image->Data);
  // Two passes over the arrays take two threads just to draw level.
  if (Code.Flags & SLUICE_SUMS_BEFORE_STORES ? NumParts == 2 : S.IsInPlace)
    return false;
  if (Code.Flags & SLUICE_SUMS_NEAREST_ONLY &&
      floatModeFlags() & SLUICE_JOB_OTHER_ROUNDING)
    return false;
  const int Saved = errno;
  const std::unique_ptr<Part[]> Parts(new (std::nothrow) Part[NumParts]);
  errno = Saved;
  if (!Parts)
    return false;
  SharedLaunch(Job, S, Code, Parts.get(), NumParts).run(Results);
  services().Count("shared_sums", 1, SLUICE_COUNT_SUM);
  return true;
}
