#include "Queue.h"
#include <cerrno>
#include <cstring>

using namespace sluice::rt;

sluice_job sluice::rt::makeJob(const sluice_kernel &K, int64_t *Args,
                               const LaunchGeometry &S, uint32_t Flags,
                               uint64_t Step) {
  return {&K,
          Args,
          S.Footprints.data(),
          uint32_t(S.Footprints.size()),
          Flags,
          S.KernelId,
          Step};
}

template <typename Element>
static void makeRoom(std::vector<Element> &Vector, size_t Count) {
  if (Vector.size() + Count > Vector.capacity())
    Vector.reserve(2 * (Vector.size() + Count));
}

/// A static range is often far too wide, and then seems to meet whatever lies
/// behind the table. The next launch of such a geometry looks at its indices.
static void suspectLooseTables(LaunchGeometry &S, const Footprint &Other) {
  if (S.HasLooseTables && !S.PrefersInspection)
    for (const Footprint &F : S.Footprints)
      S.PrefersInspection |= isLooseTable(F) && conflict(F, Other);
}

void Queue::addSpans(LaunchGeometry &S) {
  HasLooseTables |= S.HasLooseTables;
  if (HasLooseTables)
    for (const Footprint &F : S.Footprints)
      for (const Span &P : Spans) {
        if (P.First >= F.End || F.First >= P.End)
          continue;
        suspectLooseTables(*P.Owner, F);
        if (isLooseTable(F) && P.Owner->conflictsWith(F))
          S.PrefersInspection = true;
      }
  for (bool Writes : {true, false}) {
    Span *Last = nullptr;
    for (const Footprint &F : S.Footprints) {
      if (writes(F) != Writes)
        continue;
      if (Last && Last->First <= F.End && F.First <= Last->End) {
        Last->First = std::min(Last->First, F.First);
        Last->End = std::max(Last->End, F.End);
        continue;
      }
      auto Where = Writes ? Spans.begin() + NumWrittenSpans++ : Spans.end();
      Last = &*Spans.insert(Where, {F.First, F.End, &S});
    }
  }
}

void Queue::account(uint32_t Job) {
  LaunchGeometry &S = *Geometries[Job];
  NumSteps += !Job || Jobs[Job - 1].Step != Jobs[Job].Step;
  Work += S.Work;
  SetsErrno |= (Jobs[Job].Kernel->Flags & SLUICE_KERNEL_SETS_ERRNO) != 0;
  RanAhead |= Done[Job].hasBegun();
  if (S.Batch != Batch)
    addSpans(S);
  S.Batch = Batch;
}

void Queue::reserve(size_t NumJobs, size_t NumWords, size_t NumFootprints) {
  makeRoom(Jobs, NumJobs);
  makeRoom(Geometries, NumJobs);
  makeRoom(Done, NumJobs);
  makeRoom(Storages, NumJobs);
  makeRoom(Words, NumWords);
  makeRoom(Spans, NumFootprints);
}

void Queue::push(const sluice_job &Job, LaunchGeometry &S,
                 uint64_t CopiedStreams) {
  const sluice_kernel &K = *Job.Kernel;
  unsigned NumWords = ArgumentLayout(K).NumWords;
  reserve(1, NumWords + __builtin_popcountll(CopiedStreams),
          S.Footprints.size());

  Jobs.push_back(Job);
  Geometries.push_back(&S);
  Done.emplace_back();
  Storages.push_back({Words.size(), CopiedStreams});
  Words.insert(Words.end(), Job.Args, Job.Args + NumWords);
  for (uint64_t Bits = CopiedStreams; Bits; Bits &= Bits - 1) {
    unsigned Stream = __builtin_ctzll(Bits);
    std::memcpy(&Words.emplace_back(),
                reinterpret_cast<const void *>(Job.Args[baseWordOf(Stream)]),
                K.Streams[Stream].ElementSizeInBytes);
  }
  account(size() - 1);
}

const sluice_job *Queue::jobs() {
  for (size_t J = 0; J != Jobs.size(); ++J) {
    int64_t *Args = Jobs[J].Args = &Words[Storages[J].FirstWord];
    int64_t *Copy = Args + ArgumentLayout(*Jobs[J].Kernel).NumWords;
    for (uint64_t Bits = Storages[J].CopiedStreams; Bits; Bits &= Bits - 1)
      Args[baseWordOf(__builtin_ctzll(Bits))] =
          reinterpret_cast<intptr_t>(Copy++);
  }
  return Jobs.data();
}

template <typename Element>
static void eraseFirst(std::vector<Element> &Vector, size_t Count) {
  Vector.erase(Vector.begin(), Vector.begin() + Count);
}

void Queue::dropFirst(uint32_t NumJobs) {
  size_t NumWords =
      NumJobs == size() ? Words.size() : Storages[NumJobs].FirstWord;
  eraseFirst(Jobs, NumJobs);
  eraseFirst(Geometries, NumJobs);
  eraseFirst(Done, NumJobs);
  eraseFirst(Storages, NumJobs);
  eraseFirst(Words, NumWords);
  for (Storage &S : Storages)
    S.FirstWord -= NumWords;
  accountAnew();
}

void Queue::accountAnew() {
  Spans.clear();
  NumWrittenSpans = NumSteps = 0;
  Work = 0;
  SetsErrno = RanAhead = HasLooseTables = false;
  ++Batch;
  for (uint32_t J = 0; J != size(); ++J)
    account(J);
}

void Queue::move(uint32_t From, uint32_t To) {
  Jobs[To] = Jobs[From];
  Geometries[To] = Geometries[From];
  Done[To] = Done[From];
  Storages[To] = Storages[From];
}

void Queue::keepFirst(uint32_t NumJobs) {
  if (!NumJobs)
    return clear();
  Jobs.resize(NumJobs);
  Geometries.resize(NumJobs);
  Done.resize(NumJobs);
  Storages.resize(NumJobs);
  size_t NumWords = 0;
  for (uint32_t J = 0; J != NumJobs; ++J) {
    Storage &S = Storages[J];
    size_t Length = ArgumentLayout(*Jobs[J].Kernel).NumWords +
                    __builtin_popcountll(S.CopiedStreams);
    std::memmove(&Words[NumWords], &Words[S.FirstWord],
                 Length * sizeof(int64_t));
    S.FirstWord = NumWords;
    NumWords += Length;
  }
  Words.resize(NumWords);
  accountAnew();
}

bool sluice::rt::reachesErrno(const Footprint &F) {
  return meet(
      F, footprintOfBytes(reinterpret_cast<intptr_t>(&errno), sizeof(int), 0));
}

bool Queue::maySetErrnoIn(const Footprint &F) const {
  return SetsErrno && reachesErrno(F);
}

bool Queue::conflictsWith(const Footprint &F) {
  if (maySetErrnoIn(F))
    return true;
  size_t NumSpans = writes(F) ? Spans.size() : NumWrittenSpans;
  for (size_t I = 0; I != NumSpans; ++I) {
    const Span &P = Spans[I];
    if (P.First < F.End && F.First < P.End && P.Owner->conflictsWith(F)) {
      suspectLooseTables(*P.Owner, F);
      return true;
    }
  }
  return false;
}

bool Queue::conflictsWith(const LaunchGeometry &S) {
  return std::any_of(S.Footprints.begin(), S.Footprints.end(),
                     [&](const Footprint &F) { return conflictsWith(F); });
}

std::optional<Planes> Queue::planesAround(const LaunchGeometry &S) const {
  for (const Span &P : Spans)
    for (const Footprint &Grid : P.Owner->Footprints) {
      unsigned Outer = outerDimOf(Grid.Box);
      if (Outer != InnerDim && !isTable(Grid) && !P.Owner->SlabLength &&
          Grid.View.Stride[Outer] > 0)
        for (const Footprint &Table : S.Footprints)
          if (isTable(Table) && boundsMeet(Table, Grid))
            return Planes{Outer, Grid.View.Stride[Outer]};
    }
  return std::nullopt;
}
