// Exactly which bytes the device may have written.

#include "Changes.h"
#include "HostMemory.h"

using namespace sluice::gpu;

static constexpr int64_t TwinPage = 64 << 10;

template <typename Fn> static void eraseIf(std::vector<ByteRuns> &List, Fn If) {
  List.erase(std::remove_if(List.begin(), List.end(), If), List.end());
}

static bool anyContains(const std::vector<ByteRuns> &List, const ByteRuns &S) {
  return std::any_of(List.begin(), List.end(),
                     [&](const ByteRuns &Old) { return Old.contains(S); });
}

static void insert(std::vector<ByteRuns> &List, const ByteRuns &S) {
  if (anyContains(List, S))
    return;
  eraseIf(List, [&](const ByteRuns &Old) { return S.contains(Old); });
  List.push_back(S);
}

void Changes::addCertain(const ByteRuns &S) {
  if (S.isDense())
    Dense.add(S.hull());
  else if (!Dense.contains(S.hull()))
    insert(Certain, S);
}

void Changes::addPossible(const ByteRuns &S) {
  if (!Dense.contains(S.hull()) && !anyContains(Certain, S))
    insert(Possible, S);
}

std::vector<Range> Changes::prepareTwin(Range R) {
  std::vector<Range> Missing = Twinned.missingFrom(R);
  for (Range Part : Missing)
    for (int64_t Page = Part.First & -TwinPage; Page < Part.End;
         Page += TwinPage)
      if (!TwinPages.count(Page)) {
        // Left untouched, so that the threads of the transfer fault it in.
        std::unique_ptr<char[]> Unfilled(new char[TwinPage]);
        TwinPages.emplace(Page, std::move(Unfilled));
      }
  return Missing;
}

template <typename Fn> void Changes::forEachTwin(Range R, Fn Visit) {
  for (int64_t Page = R.First & -TwinPage; Page < R.End; Page += TwinPage)
    if (auto It = TwinPages.find(Page); It != TwinPages.end()) {
      Range Part = R.intersect({Page, Page + TwinPage});
      Visit(Part, It->second.get() + (Part.First - Page));
    }
}

void Changes::agree(Range R, const char *Bytes) {
  forEachTwin(R, [&](Range Part, char *Twin) {
    memcpy(Twin, Bytes + (Part.First - R.First), Part.size());
  });
}

bool Changes::isAsAgreed(Range R, void (*Read)(char *, Range)) {
  bool IsSame = true;
  forEachTwin(R, [&](Range Part, const char *Twin) {
    char Now[2 * PageInBytes];
    for (int64_t At = 0; IsSame && At < Part.size(); At += sizeof Now) {
      const int64_t Size = std::min<int64_t>(sizeof Now, Part.size() - At);
      Read(Now, {Part.First + At, Part.First + At + Size});
      IsSame = !memcmp(Now, Twin + At, Size);
    }
  });
  return IsSame;
}

void Changes::prepareHost(Range R) const {
  constexpr int64_t LookInBytes = 16;
  auto Spoil = [](Range Run) { *hostPointer(Run.First) = 0; };
  auto ForEachPage = [](Range Part, auto Visit) {
    for (int64_t At = Part.First; At < Part.End; At += PageInBytes)
      Visit(Part.intersect({At, At + LookInBytes}));
  };
  Dense.forEachWithin(R, [&](Range Part) { ForEachPage(Part, Spoil); });
  for (const ByteRuns &S : Certain)
    ForEachPage(R.intersect(S.hull()),
                [&](Range Look) { S.forEachRun(Look, Spoil); });
}

/// Writes just the bytes of New that differ from Old. Most words have changed
/// in no byte or in all.
static void copyChanged(char *To, const char *Old, const char *New,
                        int64_t Size) {
  constexpr uint64_t Ones = ~uint64_t(0) / 0xff;
  constexpr int64_t Word = sizeof Ones;
  auto CopyBytes = [&](int64_t First, int64_t End) {
    char Unwanted;
    for (int64_t At = First; At < End; ++At)
      *(New[At] != Old[At] ? To + At : &Unwanted) = New[At];
  };
  int64_t At = 0;
  for (; At + Word <= Size; At += Word) {
    uint64_t Before, After;
    memcpy(&Before, Old + At, Word);
    memcpy(&After, New + At, Word);
    uint64_t Changed = Before ^ After;
    bool KeepsAByte = (Changed - Ones) & ~Changed & Ones << 7;
    if (!KeepsAByte)
      memcpy(To + At, &After, Word);
    else if (Changed)
      CopyBytes(At, At + Word);
  }
  CopyBytes(At, Size);
}

void Changes::apply(Range R, const char *Bytes) {
  auto Copy = [&](Range Run) {
    memcpy(hostPointer(Run.First), Bytes + (Run.First - R.First), Run.size());
  };
  Dense.forEachWithin(R, Copy);
  for (const ByteRuns &S : Certain)
    S.forEachRun(R, Copy);
  forEachTwin(R, [&](Range Part, char *Twin) {
    const char *New = Bytes + (Part.First - R.First);
    for (const ByteRuns &S : Possible)
      S.forEachRun(Part, [&](Range Run) {
        int64_t Skipped = Run.First - Part.First;
        copyChanged(hostPointer(Run.First), Twin + Skipped, New + Skipped,
                    Run.size());
      });
    memcpy(Twin, New, Part.size());
  });
}

void Changes::forget(Range R, const RangeSet &Stale) {
  Dense.remove(R);
  for (std::vector<ByteRuns> *List : {&Certain, &Possible})
    eraseIf(*List, [&](const ByteRuns &S) { return !Stale.meets(S.hull()); });
}
