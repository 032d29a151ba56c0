// Costs are rough cycles. An array gains when a loop stops dragging unused
// bytes through the cache or gets unit strides, and loses when a random visit
// needs several cache lines for what was one. Members outside arrays gain when
// they can live in registers; on a GPU that is all that counts for a local.

#include "Plan/Cost.h"
#include "Plan/Frequencies.h"
#include "Plan/Registers.h"
#include "Plan/Threads.h"
#include "Plan/Visits.h"
#include "Rewrite/Vectors.h"
#include "Types.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Instructions.h"
#include <cmath>

using namespace llvm;

namespace sluice::splitting {

namespace {
constexpr double VectorBytes = 16, FirstCacheBytes = 32 << 10,
                 LastCacheBytes = 32 << 20;
/// From memory; the caches are cheaper in proportion to their level.
constexpr double CyclesPerStreamedByte = 0.15, CyclesPerMiss = 30;
constexpr double CyclesPerStridedLane = 0.7, CyclesPerColumn = 0.1;
constexpr double CyclesPerDivision = 3, CyclesPerArgument = 0.5;
/// A guard also keeps its loop from being vectorised.
constexpr double CyclesPerGuard = 3;
/// Prefetchers follow only so many streams.
constexpr unsigned FreeStreams = 10;
/// Columns without gaps may all start in one set of the first cache. It has
/// eight ways, and other arrays need some. One more stream evicts them all.
constexpr unsigned UnstaggeredStreams = 6;
constexpr double CyclesPerConflict = 4;
constexpr double UnknownLength = 1 << 17;
/// The share of its accesses' time that an array must save: of all of them, and
/// of those that may also lose.
constexpr double MinGain = 0.05, MarginOfError = 0.15;
/// The cycles per call that make a clone worth its size.
constexpr double MinGainForClones = 16;
constexpr size_t MaxVisits = 24, MaxClusters = 32;
constexpr unsigned MaxScalarArguments = 4, MaxScalarArgumentsOnGPU = 24;

/// Leaves that would share a column, with what each visit does to them.
struct Cluster {
  SmallVector<const Section *, 4> Leaves;
  double Bytes = 0;
  bool IsInterleaved = false, IsOriginal = false;
  SmallVector<Touch, 8> Touches;
  SmallVector<double, 8> BytesTouched;

  void absorb(const Cluster &Other) {
    append_range(Leaves, Other.Leaves);
    Bytes += Other.Bytes;
    IsInterleaved = true;
    for (auto [Own, Theirs] : zip(Touches, Other.Touches))
      Own = {std::max(Own.Reached, Theirs.Reached),
             Own.LoadsAndStores + Theirs.LoadsAndStores,
             std::max(Own.Copies, Theirs.Copies), Own.Packed + Theirs.Packed};
    for (auto [Own, Theirs] : zip(BytesTouched, Other.BytesTouched))
      Own += Theirs;
  }

  /// Two members are parted by one shuffle. With more, each lane needs its own.
  /// A new column is not made to rely on that.
  double shuffleCycles(size_t Visit, double CyclesPerLane) const {
    constexpr double MembersForLanes = 5, WordBytes = 8;
    const Touch &T = Touches[Visit];
    double Members = IsOriginal
                         ? std::max<double>(Leaves.size(), Bytes / WordBytes)
                         : MembersForLanes;
    bool AreVectors = BytesTouched[Visit] >= std::min(Bytes, 2 * VectorBytes);
    return CyclesPerLane *
           std::min(1.0, (Members - 1) / (MembersForLanes - 1)) *
           (T.LoadsAndStores - (AreVectors ? T.Packed : 0));
  }
};

class ArrayModel {
public:
  ArrayModel(const Plan &P, const Section &Array, ArrayRef<Visit> Visits);
  double originalCost() const;
  /// The part of that which a split could make worse. A visit to one member can
  /// only gain.
  double costAtRisk() const;
  /// Joins clusters, greedily, while that costs nothing. Returns the cost.
  double optimise();
  ArrayRef<Cluster> clusters() const { return Clusters; }

private:
  double cost(ArrayRef<const Cluster *> Columns) const;
  double costOfVisit(size_t Index, ArrayRef<const Cluster *> Columns) const;
  void joinColdest();

  ArrayRef<Visit> Visits;
  double Rows;
  bool MayConflict;
  std::vector<Cluster> Clusters;
  Cluster Original;
};
} // namespace

ArrayModel::ArrayModel(const Plan &P, const Section &Array, ArrayRef<Visit> All)
    : Visits(All.take_front(MaxVisits)),
      Rows(Array.Rows * (P.lengthVaries() ? UnknownLength : 1)),
      MayConflict(!P.canStagger() &&
                  (P.lengthVaries() || isRound(4 * Array.Rows))) {
  Original.Touches.resize(Visits.size());
  Original.BytesTouched.resize(Visits.size());
  SmallVector<const Section *> Contended = contendedRun(P, Array, All);
  for (const Section *Leaf : Array.Children) {
    if (!Leaf->isLeaf())
      continue;
    Cluster C{{Leaf}, double(Leaf->size())};
    for (const Visit &V : Visits) {
      C.Touches.push_back(V.Leaves.lookup(Leaf));
      C.BytesTouched.push_back(C.Touches.back().Reached > 0 ? C.Bytes : 0);
    }
    Original.absorb(C);
    bool IsContended = is_contained(Contended, Leaf);
    if (IsContended && Leaf != Contended.front())
      Clusters.back().absorb(C);
    else if (IsContended || P.Uses[Leaf->Index].IsRead)
      Clusters.push_back(std::move(C));
  }
  Original.Bytes = Array.Stride;
  Original.IsOriginal = true;
}

double ArrayModel::originalCost() const { return cost(&Original); }

double ArrayModel::costAtRisk() const {
  double Total = 0;
  for (auto [Index, V] : enumerate(Visits))
    Total += V.Leaves.size() > 1 ? costOfVisit(Index, &Original) : 0;
  return Total;
}

double ArrayModel::cost(ArrayRef<const Cluster *> Columns) const {
  double Total = 0;
  for (size_t Index = 0; Index < Visits.size(); ++Index)
    Total += costOfVisit(Index, Columns);
  return Total;
}

double ArrayModel::costOfVisit(size_t Index,
                               ArrayRef<const Cluster *> Columns) const {
  const Visit &V = Visits[Index];
  double Footprint = 1;
  for (const Cluster *C : Columns)
    Footprint += C->Touches[Index].Reached > 0 ? C->Bytes * Rows : 0;
  double Level = std::clamp(std::log2(Footprint / FirstCacheBytes) /
                                std::log2(LastCacheBytes / FirstCacheBytes),
                            0.0, 1.0);
  unsigned Streams = 0;
  double Total = 0, Streamed = 0;
  for (const Cluster *C : Columns) {
    const Touch &T = C->Touches[Index];
    if (T.Reached <= 0)
      continue;
    double Fetched = std::min(C->Bytes, LineBytes + C->BytesTouched[Index]);
    double Stalls = CyclesPerMiss * std::max(1.0, Fetched / LineBytes);
    if (V.Kind != Order::Random) {
      Streamed += T.Reached * Level * CyclesPerStreamedByte * Fetched;
      Stalls = ++Streams > FreeStreams;
    }
    Total += T.Reached * (Level * Stalls + CyclesPerColumn) + T.LoadsAndStores +
             T.Copies * std::max(1.0, C->BytesTouched[Index] / VectorBytes);
    if (MayConflict && Streams > UnstaggeredStreams)
      Total += CyclesPerConflict * T.Reached * Streams;
    if (V.Kind == Order::Vector && C->IsInterleaved)
      Total += C->shuffleCycles(
          Index, V.SavedPerAccess.value_or(CyclesPerStridedLane));
  }
  // Streams arrive while a scalar loop computes.
  double Hidden = V.Kind == Order::Sequential ? V.Weight * V.Arithmetic : 0;
  return Total + std::max(0.0, Streamed - Hidden);
}

/// Keeps the search small: the coldest clusters are not told apart.
void ArrayModel::joinColdest() {
  auto Heat = [](const Cluster &C) {
    double Sum = 0;
    for (const Touch &T : C.Touches)
      Sum += T.Reached;
    return Sum;
  };
  stable_sort(Clusters, [&](const Cluster &A, const Cluster &B) {
    return Heat(A) > Heat(B);
  });
  for (; Clusters.size() > MaxClusters; Clusters.pop_back())
    Clusters[MaxClusters - 1].absorb(Clusters.back());
}

double ArrayModel::optimise() {
  joinColdest();
  for (;;) {
    SmallVector<const Cluster *> Columns(make_pointer_range(Clusters));
    double Current = cost(Columns), Best = Current * (1 + 1e-9);
    std::optional<std::pair<size_t, size_t>> Pair;
    for (size_t B = 1; B < Clusters.size(); ++B)
      for (size_t A = 0; A < B; ++A) {
        Cluster Joined = Clusters[A];
        Joined.absorb(Clusters[B]);
        SmallVector<const Cluster *> Trial = Columns;
        Trial[A] = &Joined;
        Trial.erase(Trial.begin() + B);
        if (double Cost = cost(Trial); Cost < Best || (!Pair && Cost == Best)) {
          Best = Cost;
          Pair = {A, B};
        }
      }
    if (!Pair)
      return Current;
    Clusters[Pair->first].absorb(Clusters[Pair->second]);
    Clusters.erase(Clusters.begin() + Pair->second);
  }
}

/// Pointers that merely choose between locals do not keep them in memory.
static bool crossesCalls(const Plan &P) {
  return !P.isApartOnStack() || any_of(P.Used, IsaPred<Argument>);
}

/// A member that callees only read can be passed by value. Those that they
/// write share one variable, and so one argument. On a CPU, so do
/// neighbours that are only ever copied.
static void groupLooseMembers(const Plan &P, bool OnGPU, Groups &Into) {
  const Section *LastCopied = nullptr;
  SmallVector<const Section *, 4> Shared, ByValue;
  bool IsPassed = crossesCalls(P);
  for (const Section *Leaf : P.Parts->whole().Children) {
    if (!Leaf->isLeaf() || !P.Uses[Leaf->Index].IsRead)
      continue;
    const LeafUse &Use = P.Uses[Leaf->Index];
    bool IsCopied = !OnGPU && P.Where == Placement::Apart && !Use.IsUsedAlone &&
                    !Use.IsRemote && !Use.IsIndexed;
    bool Follows = LastCopied && LastCopied->End == Leaf->Begin;
    LastCopied = IsCopied ? Leaf : nullptr;
    if (IsCopied && Follows)
      Into.back().push_back(Leaf);
    else if (P.Where == Placement::Apart &&
             (!Use.IsRemote || !IsPassed || Use.IsIndexed))
      Into.push_back({Leaf});
    else
      (P.Where == Placement::InPlace || Use.IsWrittenRemotely ? Shared
                                                              : ByValue)
          .push_back(Leaf);
  }
  // On a GPU each one counts. Elsewhere the rest would need a pointer anyway.
  size_t Separate = OnGPU ? MaxScalarArgumentsOnGPU
                    : ByValue.size() <= MaxScalarArguments ? ByValue.size()
                                                           : 0;
  for (auto [Index, Leaf] : enumerate(ByValue))
    if (Index < Separate)
      Into.push_back({Leaf});
    else
      Shared.push_back(Leaf);
  if (!Shared.empty())
    Into.push_back(Shared);
}

/// Every member of a local array gets its own: local memory is interleaved by
/// thread anyway, and a short array of one type can be held in registers.
static std::optional<Groups> groupLocalOnGPU(const Plan &P, Function &F,
                                             PlanContext &Context) {
  Groups Result;
  groupLooseMembers(P, /*OnGPU=*/true, Result);
  bool Pays = false, IsPassed = crossesCalls(P);
  int64_t Smallest = MaxBytes;
  for (const Section *Leaf : P.Parts->leaves()) {
    const LeafUse &Use = P.Uses[Leaf->Index];
    if (Use.IsRead && Leaf->Parent != &P.Parts->whole())
      Result.push_back({Leaf});
    Type *Lane = Leaf->Ty ? soleScalarType(Leaf->Ty) : nullptr;
    Pays |=
        !Use.IsRead || (!Use.IsIndexed && !(IsPassed && Use.IsWrittenRemotely));
    int64_t Bytes = Leaf->size() * Leaf->Parent->Rows;
    if (Lane && !Use.IsRemote && !P.lengthVaries() &&
        Bytes / sizeOf(Lane, Context.DL) <= maxIndexedLanes(F, Context.FAM))
      Smallest = std::min(Smallest, Bytes);
  }
  Pays = Pays || (Smallest < MaxBytes && Smallest <= spareRegisterBytes(F));
  return Pays ? std::optional(Result) : std::nullopt;
}

/// The cycles saved by members that can move to registers or vanish.
static double registerGain(const Plan &P, PlanContext &Context) {
  if (P.Where != Placement::Apart)
    return 0;
  bool OnStack = P.isApartOnStack();
  bool HasIndexedStore = any_of(P.Accesses, [&](const auto &Entry) {
    const RoutedAccess &A = Entry.second;
    return A.Source->writes() && A.Way.Scope->isLeaf() &&
           P.Uses[A.Way.Scope->Index].IsIndexed;
  });
  double Gain = 0;
  for (const auto &[Address, A] : P.Accesses) {
    BasicBlock &Block = *A.Source->instruction().getParent();
    // A global's member is only kept in a register around a loop.
    if (!OnStack && (!HasIndexedStore ||
                     !Context.FAM.getResult<LoopAnalysis>(*Block.getParent())
                          .getLoopFor(&Block)))
      continue;
    for (const Section *Leaf : A.Leaves) {
      const LeafUse &Use = P.Uses[Leaf->Index];
      if (Leaf->Parent != &P.Parts->whole() && (!OnStack || Use.IsIndexed))
        continue;
      // Dropping padding cuts a copy up, which costs more than it saves.
      if (!Use.IsRead && A.Leaves.size() > 1)
        Gain += Context.Weights.beside(P.MostRows, Block) *
                (Leaf->size() >= VectorBytes ? Leaf->size() / VectorBytes : -1);
      else if (!Use.IsRead ||
               (!Use.IsIndexed && !Use.IsRemote && Use.IsUsedAlone))
        Gain += Context.Weights.beside(P.MostRows, Block) / A.Leaves.size();
    }
  }
  return Gain;
}

/// The cycles spent on extra arguments and on finding elements.
static double overhead(const Plan &P, const Groups &Chosen,
                       PlanContext &Context) {
  double Cycles = 0;
  size_t Passed = count_if(Chosen, [&](const auto &Leaves) {
    return any_of(Leaves,
                  [&](const Section *L) { return P.Uses[L->Index].IsRemote; });
  });
  Passed = P.Where == Placement::Apart ? std::max<size_t>(Passed, 1)
                                       : 1 + P.lengthVaries();
  for (Value *V : P.Used) {
    size_t Terms = P.Subject->offsetOf(V).Terms.size();
    if (auto *Load = dyn_cast<LoadInst>(V))
      Cycles += Context.Weights.beside(P.MostRows, *Load->getParent()) *
                (Terms && !P.StoredAs ? CyclesPerDivision
                                      : P.Finder != Lookup::Carried);
    if (auto *Parameter = dyn_cast<Argument>(V))
      Cycles += Context.Weights.beside(
                    P.MostRows, Parameter->getParent()->getEntryBlock()) *
                (Terms && P.Subject->RelayedTo.contains(V)
                     ? CyclesPerDivision
                     : CyclesPerArgument * (Passed + Terms - 1));
  }
  if (P.Finder == Lookup::ByHome)
    for (StoreInst *Store : P.Subject->Stores)
      Cycles += Context.Weights.beside(P.MostRows, *Store->getParent()) *
                double(Passed);
  for (const auto &[Address, A] : P.Accesses) {
    double Runs = Context.Weights.beside(P.MostRows,
                                         *A.Source->instruction().getParent());
    for (const Step &S : A.Way.Steps)
      Cycles += S.RemainderStride ? Runs * CyclesPerDivision : 0;
    // Many elements that come from elsewhere, or go there, move member by
    // member.
    if ((A.Source->isCopy() || A.Source->TakesCopy) && !A.IsMirrored &&
        !A.Way.Scope->isLeaf())
      for (const Piece &Each : Shape::pieces(A.Way, 0, A.size()))
        if (!Each.Repeats.empty() && Chosen.size() > 1)
          Cycles += Runs *
                    (Each.Repeats[0].Count ? Each.Repeats[0].Count : 100) *
                    (P.Uses[Each.Leaf->Index].IsIndexed ? 1 : 0);
  }
  return Cycles;
}

static double guardCycles(const Plan &P, PlanContext &Context) {
  double Runs = 0;
  for (const auto &[Address, A] : P.Accesses)
    if (A.IsGuarded)
      Runs += Context.Weights.beside(P.MostRows,
                                     *A.Source->instruction().getParent());
  return Runs * CyclesPerGuard;
}

static void collectArrays(const Section &Outer,
                          SmallVectorImpl<const Section *> &Into) {
  for (const Section *Child : Outer.Children)
    if (!Child->isLeaf()) {
      Into.push_back(Child);
      collectArrays(*Child, Into);
    }
}

std::optional<Groups> groupByCost(const Plan &P, PlanContext &Context) {
  auto *Creation = dyn_cast<Instruction>(P.Subject->Roots[0].Base);
  if (P.isApartOnStack() && isGPU(*Creation->getFunction(), Context.FAM))
    return groupLocalOnGPU(P, *Creation->getFunction(), Context);

  Groups Result;
  groupLooseMembers(P, /*OnGPU=*/false, Result);
  SmallVector<const Section *> Arrays;
  collectArrays(P.Parts->whole(), Arrays);
  auto Visits = findVisits(P, Context);
  double Before = 0, AtRisk = 0, After = 0;
  for (const Section *Array : Arrays) {
    ArrayModel Model(P, *Array, Visits[Array]);
    Before += Model.originalCost();
    AtRisk += Model.costAtRisk();
    After += Model.optimise();
    for (const Cluster &C : Model.clusters())
      Result.push_back(C.Leaves);
  }

  // Guards cost the same if the array turns out to fit in the cache.
  double Guards = guardCycles(P, Context);
  if (Guards > MarginOfError * After)
    return std::nullopt;
  double Registers = registerGain(P, Context);
  double Gain =
      Before - After + Registers - Guards - overhead(P, Result, Context);
  double Needed = Registers > 0 && After <= Before
                      ? 0
                      : std::max(MinGain * Before, MarginOfError * AtRisk);
  if (P.NeedsSpecialising)
    Needed +=
        MinGainForClones *
        (Creation ? Context.Weights.beside(P.MostRows, *Creation->getParent())
                  : 1);
  return Gain > Needed ? std::optional(Result) : std::nullopt;
}

} // namespace sluice::splitting
