#include "Memory/LaunchGeometry.h"
#include "Memory/Guards.h"
#include <atomic>

using namespace sluice::rt;

bool LaunchGeometry::conflictsWith(const Footprint &F) const {
  return std::any_of(Footprints.begin(), Footprints.end(),
                     [&](const Footprint &Own) { return conflict(Own, F); });
}

bool LaunchGeometry::conflictsWith(const LaunchGeometry &Other) const {
  return std::any_of(Other.Footprints.begin(), Other.Footprints.end(),
                     [&](const Footprint &F) { return conflictsWith(F); });
}

/// A kernel's State is a serial number.
static uint64_t idOf(sluice_kernel &K) {
  static std::atomic<uintptr_t> LastId;
  void *State = __atomic_load_n(&K.State, __ATOMIC_RELAXED);
  if (!State) {
    void *Fresh = reinterpret_cast<void *>(++LastId);
    if (__atomic_compare_exchange_n(&K.State, &State, Fresh, false,
                                    __ATOMIC_RELAXED, __ATOMIC_RELAXED))
      State = Fresh;
  }
  return reinterpret_cast<uintptr_t>(State);
}

static void addTables(LaunchGeometry &S, const sluice_kernel &K,
                      const int64_t *Args, const int64_t *Ranges) {
  const int64_t *Bases = Args + ArgumentLayout(K).Tables;
  for (uint32_t T = 0; T != K.NumTables; ++T) {
    const sluice_table &Table = K.Tables[T];
    int64_t First = Ranges ? Ranges[2 * T] : Table.First;
    int64_t End = Ranges ? Ranges[2 * T + 1] : Table.End;
    if (First >= End && Ranges)
      continue;
    Footprint F = {{int64_t(uint64_t(Bases[T]) + uint64_t(First)), {}},
                   S.Domain,
                   int64_t(uint64_t(End) - uint64_t(First))};
    F.Flags = SLUICE_FOOTPRINT_TABLE | Table.Flags |
              (Ranges ? 0 : SLUICE_ACCESS_CONDITIONAL);
    F.Source = T;
    S.HasLooseTables = !Ranges;
    if (setBounds(F)) {
      S.Footprints.push_back(F);
    } else if (S.Failure.empty()) {
      S.Failure = "the range of indices into " + quote(Table.Name) +
                  " cannot be told before the nest runs";
      S.FailsOnTable = true;
    }
  }
}

/// Gives the run of a list its two dimensions.
static void cutIntoSlabs(LaunchGeometry &S, const ListRun &Run) {
  const int64_t Start[] = {0, 0, Run.First};
  S.SlabLength = Run.SlabLength;
  S.Gap = Run.Gap;
  S.Domain = {{}, {1, 1, Run.SlabLength}};
  S.Domain.Hi[Run.Dim] = Run.NumSlabs;
  for (Footprint &F : S.Footprints) {
    const uint64_t Step = uint64_t(F.View.Stride[InnerDim]) * Run.Gap;
    F.View = {addressOf(F.View, Start), {0, 0, int64_t(Step)}};
    F.View.Stride[Run.Dim] = isTable(F) ? Run.StridesInBytes[F.Source]
                                        : int64_t(Step * Run.SlabLength);
    F.Box = S.Domain;
    if (!setBounds(F))
      S.Failure = "a list spans more than any memory";
  }
}

static LaunchGeometry makeShape(const sluice_kernel &K, const int64_t *Args,
                                Refinement Known) {
  LaunchGeometry S;
  S.Domain = domainOf(Args);
  S.Work = workOf(K, S.Domain);
  Footprint Counters = {{}, S.Domain, 1};
  if (isEmpty(S.Domain) || !setBounds(Counters)) {
    S.Failure = "the loop bounds are too large";
    return S;
  }
  S.Footprints.reserve(K.NumAccesses + K.NumTables);
  std::vector<const sluice_access *> Accesses;
  for (uint32_t I = 0; I != K.NumAccesses; ++I) {
    const sluice_access &A = K.Accesses[I];
    Footprint F = {viewOf(Args, A.Stream), windowOf(K, A, Args),
                   K.Streams[A.Stream].ElementSizeInBytes};
    if (isEmpty(F.Box) ||
        (A.Stream < 64 && Known.CopiedStreams >> A.Stream & 1))
      continue;
    F.View = rebased(F.View, A.Tap);
    F.Flags = A.Flags;
    F.Source = A.Stream;
    if (!setBounds(F)) {
      S.Failure = "the subscripts of " + quote(K.Streams[A.Stream].Name) +
                  " span more than any memory";
      return S;
    }
    S.Footprints.push_back(F);
    Accesses.push_back(&A);
  }
  addTables(S, K, Args, Known.TableRanges);
  if (Known.Run) {
    cutIntoSlabs(S, *Known.Run);
    if (S.Failure.empty())
      orderSlabs(S, K);
  } else {
    checkGuards(S, K, Args, Accesses);
  }
  return S;
}

static uint64_t hashOf(const std::vector<int64_t> &Words) {
  // Independent products, so that the loop does not wait on a multiplier.
  uint64_t Sum = 0, Factor = 0x9e3779b97f4a7c15;
  for (int64_t Word : Words) {
    uint64_t Product = uint64_t(Word) * Factor;
    Sum += Product ^ Product >> 29;
    Factor += 0x3c6ef372fe94f82a;
  }
  return Sum;
}

GeometryCache::Entry &GeometryCache::find(sluice_kernel &K, const int64_t *Args,
                                          Refinement Known) {
  ArgumentLayout Layout(K);
  unsigned NumRanges = Known.TableRanges ? 2 * K.NumTables : 0;
  uint64_t KernelId = idOf(K);
  Key.resize(Layout.Scalars + 2 * K.NumWatches + NumRanges + 2);
  Key[0] = int64_t(KernelId);
  auto Next = std::copy(Args, Args + Layout.Scalars, Key.begin() + 1);
  Next = std::copy(Args + Layout.Watches, Args + Layout.NumWords, Next);
  Next = std::copy_n(Known.TableRanges, NumRanges, Next);
  *Next = int64_t(Known.CopiedStreams);
  for (uint64_t Bits = Known.CopiedStreams; Bits; Bits &= Bits - 1)
    Key[1 + baseWordOf(__builtin_ctzll(Bits))] = 0;

  if (const ListRun *Run = Known.Run) {
    Key.insert(Key.end(), Run->StridesInBytes.begin(),
               Run->StridesInBytes.end());
    Key.insert(Key.end(), {Run->SlabLength, Run->Dim, Run->Gap});
  }

  uint64_t Hash = hashOf(Key);
  auto [It, End] = Entries.equal_range(Hash);
  while (It != End && It->second.Key != Key)
    ++It;
  if (It == End) {
    It = Entries.emplace(Hash, Entry{Key, makeShape(K, Args, Known)});
    It->second.Value.Id = Clock + 1;
    It->second.Value.KernelId = KernelId;
  }
  It->second.LastUse = ++Clock;
  return It->second;
}

LaunchGeometry &GeometryCache::get(sluice_kernel &K, const int64_t *Args,
                                   Refinement Known) {
  return find(K, Args, Known).Value;
}

/// Word by word: wider loads would stall on the caller's fresh stores.
static bool sameWords(const int64_t *Fresh, const int64_t *Known,
                      unsigned Count) {
  for (unsigned I = 0; I != Count; ++I)
    if (Fresh[I] != Known[I])
      return false;
  return true;
}

LaunchGeometry &GeometryCache::get(sluice_kernel &K, const int64_t *Args) {
  const ArgumentLayout Layout(K);
  const uint64_t KernelId = idOf(K);
  uint64_t Hash = KernelId;
  for (unsigned S = 0; S != std::min(K.NumStreams, 3U); ++S)
    Hash = (Hash + uint64_t(Args[baseWordOf(S)])) * 0x9e3779b97f4a7c15;
  Entry *&Slot = Recent[Hash >> 56];
  if (Slot && Slot->Value.KernelId == KernelId &&
      sameWords(Args, &Slot->Key[1], Layout.Scalars) &&
      sameWords(Args + Layout.Watches, &Slot->Key[1 + Layout.Scalars],
                2 * K.NumWatches))
    Slot->LastUse = ++Clock;
  else
    Slot = &find(K, Args, {});
  return Slot->Value;
}

void GeometryCache::dropOldEntries() {
  Recent = {};
  for (auto It = Entries.begin(); It != Entries.end();)
    It = It->second.LastUse + Capacity / 2 < Clock ? Entries.erase(It)
                                                   : std::next(It);
}
