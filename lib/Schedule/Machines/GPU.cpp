// GPUs. A tile marches along the outermost dimension, a row or a plane in each
// tick. Costs are for one cell and step, in the time to move a byte.

#include "sluice/Schedule/Description.h"
#include "sluice/Stream/Alignment.h"
#include "llvm/ADT/StringExtras.h"
#include <cmath>

using namespace llvm;
using namespace sluice;
using namespace sluice::schedule;
using namespace sluice::stream;

namespace warps {
/// In the time that a GPU moves one byte, it does about this many operations.
constexpr double OperationsPerByte = 10;
/// Line buffers may have this many of a thread's 168 registers, or at rank 3 of
/// each 128. With more, tiles at an edge spill, and at rank 3 a third of all
/// are.
constexpr unsigned MaxRegistersInRows = 104, MaxRegistersInPlanes = 54;
/// A loop of one tick moves the line buffers along, but needs fewer registers
/// beside them.
constexpr unsigned MaxRegistersInOneTick = 64;
/// Memory delivers this much at a time, and a row of a tile starts anywhere.
constexpr int BurstInBytes = 64;
/// So many threads in a unit have 128 registers each.
constexpr int ThreadsInUnit = 512;
/// Of one tick, which bounds the time to compile; and of a loop that fits the
/// instruction cache.
constexpr unsigned MaxOperations = 6000, MaxLoopOperations = 2400;
/// A block's shared memory: on AMD's GPUs and Turing, and on NVIDIA's others.
constexpr unsigned SharedInBytes = 64 << 10, MoreSharedInBytes = 96 << 10;
constexpr unsigned TuringSM = 75;
} // namespace warps

namespace groups {
/// As above, for operations on local memory.
constexpr double OperationsPerByte = 6;
constexpr unsigned MaxOperations = 3000;
/// Each stage tests where it is.
constexpr unsigned OperationsPerStage = 3;
/// Nearly all GPUs allow this much, and 256 work-items.
constexpr unsigned MaxLocalInBytes = 32 << 10;
/// A tile owns a multiple of this many cells of a row, for aligned stores.
constexpr int RowMultiple = 8;
} // namespace groups

Abilities schedule::deviceAbilities() {
  Abilities Takes{Abilities::SetAside};
  Takes.FoldsCuts = true;
  Takes.ObstacleOf = [](const Kernel &K) -> const char * {
    for (const Node &N : K.Nodes) {
      if (N.Opcode == Op::Scatter)
        return "it writes through an index";
      if (N.Opcode == Op::Gather && offsetAlignment(K, N) != bytesOf(N.Ty))
        return "it reads a table at offsets that may be unaligned";
    }
    return nullptr;
  };
  return Takes;
}

static unsigned registersOf(stream::Type Ty) { return (bytesOf(Ty) + 3) / 4; }

static unsigned operationsOf(const Node &N) {
  return classOf(N.Opcode) == OpClass::Leaf
             ? 0
             : registersOf(N.Ty) * (N.Opcode == Op::Gather ? 4 : 1);
}

/// Memory and arithmetic overlap, but not perfectly.
static double costOf(const Schedule &S, double Arithmetic,
                     double WastedInRowInBytes = 0) {
  double Read = 0, Written = 0, Efficiency = S.Tile.efficiency();
  for (auto [Index, B] : enumerate(S.P.Buffers)) {
    if (S.P.isGrid(B) && B.LiveIn != NoVersion &&
        S.Lines[B.LiveIn].IsReadInside)
      Read += bytesOf(B.Ty) + WastedInRowInBytes / S.Tile.Pitch[InnerDim];
    if (B.LiveOut != NoVersion && !S.P.isOverwrittenNext(Index))
      Written += bytesOf(B.Ty);
  }
  return std::hypot(Read / Efficiency + Written, Arithmetic / Efficiency) /
         S.Depth;
}

/// That of the nests, each as a kernel of its own.
static double costApart(const TimeStep &Step, double OperationsPerByte,
                        unsigned (*OperationsOf)(const Node &)) {
  double Bytes = 0, Operations = 0;
  for (const Kernel &K : Step.Bodies) {
    std::set<std::pair<uint64_t, bool>> Moved;
    for (const Node &N : K.Nodes) {
      Operations += OperationsOf(N);
      if (N.isTap() && K.Rank && K.Streams[N.Index].varies(K.firstDim()) &&
          K.Streams[N.Index].varies(InnerDim) &&
          Moved.emplace(N.Index, N.writes()).second)
        Bytes += bytesOf(N.Ty);
    }
  }
  return std::hypot(Bytes, Operations / OperationsPerByte);
}

static SmallVector<TileSize> warpSizes(const Pipeline &P, bool IsNVIDIA,
                                       int Lanes, int AskedLanes) {
  unsigned Widest = 4;
  for (const Buffer &B : P.Buffers)
    Widest = std::max(Widest, bytesOf(B.Ty));
  int MaxCells = 16 / Widest, MinCells = 1;
  if (AskedLanes)
    MinCells = MaxCells = std::clamp(AskedLanes / Lanes, 1, MaxCells);
  int Groups = warps::ThreadsInUnit / Lanes;
  SmallVector<TileSize> Sizes;
  for (int Cells = MinCells; Cells <= MaxCells; Cells *= 2) {
    if (P.Rank < NumDims) {
      Sizes.push_back({Cells, 1, Lanes, 128 / Lanes, 3});
      continue;
    }
    for (int Rows : {1, 2, 3, 4, 6, 8}) {
      for (int Blocks : {1, 2})
        Sizes.push_back({Cells, Rows, Lanes, Groups / Blocks, Blocks});
      // Half as many threads with twice the cells need half the shuffles.
      if (IsNVIDIA && !AskedLanes)
        Sizes.push_back({Cells, Rows, Lanes / 2, Groups, 1});
    }
  }
  return Sizes;
}

static void assignExchanges(const Schedule &S, WarpStorage &Into) {
  const TileSize &Size = S.Size;
  Into.Exchanges.resize(S.Lines.size());
  for (const Stage &Each : S.P.Stages)
    for (const Read &R : Each.Reads)
      for (const Write &W : Each.Writes)
        for (int Row = 0; S.hasRows() && Row < Size.Rows; ++Row)
          if (int From = Row + R.Offset[1] - W.Offset[1];
              (From < 0 || From >= Size.Rows) && S.Lines[R.Version].IsHeld)
            Into.Exchanges[R.Version].Imports.insert(From);
  for (auto [V, X] : enumerate(Into.Exchanges))
    for (int From : X.Imports) {
      int Group = divideFloorSigned(From, Size.Rows);
      Into.FarthestGroup = std::max(Into.FarthestGroup, std::abs(Group));
      if (X.Exports.emplace(From - Group * Size.Rows, Into.ExportsInBytes)
              .second)
        Into.ExportsInBytes += Size.Lanes * Size.Cells * bytesOf(S.P.typeOf(V));
    }
  Into.SharedInBytes =
      2 * (Size.Groups + 2 * Into.FarthestGroup) * Into.ExportsInBytes;
}

static void layOutWarps(Schedule &S, bool IsNVIDIA, unsigned MaxSharedInBytes) {
  using namespace warps;
  WarpStorage &Into = S.Storage.emplace<WarpStorage>();
  assignExchanges(S, Into);
  // These are for one tick of one thread in the interior.
  unsigned Cells = S.Size.Cells * S.Size.Rows, Operations = 0, Registers = 0;
  for (auto [V, L, X] : zip(S.P.Versions, S.Lines, Into.Exchanges)) {
    int Age = L.AgeInside[S.march()];
    bool IsLoaded = !V.Stage && L.IsHeld && L.IsReadInside;
    Registers +=
        (Age + IsLoaded) * Cells * registersOf(S.P.Buffers[V.Buffer].Ty);
    Operations += Age > 1 ? X.Imports.size() + X.Exports.size() : 0;
    // A trip as long as a value lives needs no register to be moved.
    Into.Unroll = std::max(Into.Unroll, L.Age[S.march()] + 1);
  }
  for (const Stage &Each : S.P.Stages) {
    for (auto [N, IsNeeded] : zip(S.P.bodyOf(Each).Nodes, Each.Needed))
      Operations += IsNeeded && !N.isTap() ? Cells * operationsOf(N) : 0;
    for (const Read &R : Each.Reads)
      if (R.Offset[InnerDim])
        Operations += 2 * S.Size.Rows * registersOf(S.P.typeOf(R.Version));
  }
  // AMDGPU's back end takes seconds over a long trip.
  if (Into.Unroll * Operations > MaxLoopOperations || !IsNVIDIA)
    Into.Unroll = 1;
  // Loads share a scoreboard, so waiting for one is waiting for all that have
  // started: a load cannot lead by more than a tick, but the cache can.
  Into.Prefetch = S.P.Rank > 1;
  Into.CacheAhead = S.P.Rank == 1 ? 0 : S.hasRows() ? 2 : 4;
  S.Tile.Before[S.march()] += Into.Prefetch;
  for (Tap *Margin : {&S.Tile.Before, &S.Tile.After})
    (*Margin)[InnerDim] = alignTo((*Margin)[InnerDim], S.Size.Cells);

  auto ForThread = [&](unsigned OfEach128) {
    return OfEach128 * ThreadsInUnit /
           (S.Size.threads() * S.Size.BlocksPerUnit);
  };
  unsigned Limit =
      S.hasRows() ? ForThread(MaxRegistersInPlanes) : MaxRegistersInRows;
  if (S.hasRows() && IsNVIDIA && Registers > Limit) {
    // So many planes that are fetched further ahead crowd each other out.
    Into.Unroll = Into.CacheAhead = 1;
    Operations += Registers;
    Limit = ForThread(MaxRegistersInOneTick);
  }
  S.Fits = S.Tile.efficiency() > 0 && Operations <= MaxOperations &&
           Into.SharedInBytes <= MaxSharedInBytes;
  S.Spills = Registers - std::min(Registers, Limit);
  S.Cost = costOf(S, Operations / OperationsPerByte / Cells,
                  S.hasRows() ? BurstInBytes : 0);
}

Description schedule::describeWarps(StringRef Name, int Lanes,
                                    const Options &Opts) {
  unsigned SM = 0;
  bool IsNVIDIA = Name.starts_with("sm_") && to_integer(Name.substr(3), SM);
  unsigned MaxSharedInBytes = IsNVIDIA && SM != warps::TuringSM
                                  ? warps::MoreSharedInBytes
                                  : warps::SharedInBytes;
  // PTX also runs on every later GPU, so Turing bounds those before it.
  unsigned PortableInBytes =
      SM > warps::TuringSM ? warps::MoreSharedInBytes : warps::SharedInBytes;
  Description On{Name.str(), deviceAbilities()};
  On.How = {Sweep::March, {false, true, false}, Sweep::Grids};
  On.Sizes = [=, Asked = Opts.VectorLength](const Pipeline &P) {
    return warpSizes(P, IsNVIDIA, Lanes, Asked);
  };
  On.LayOut = [=](Schedule &S) {
    layOutWarps(S, IsNVIDIA, MaxSharedInBytes);
    return Error::success();
  };
  On.Depths = {2, 3, 4, 6, 8, 12};
  On.AskedDepth = Opts.Unroll;
  // AMDGPU's code is made for each architecture, and this doubles the time.
  if (IsNVIDIA)
    On.IsPortable = [=](const Schedule &S) {
      return std::get<WarpStorage>(S.Storage).SharedInBytes <= PortableInBytes;
    };
  On.CostToBeat = [](const TimeStep &Step) {
    return 0.8 * costApart(Step, warps::OperationsPerByte,
                           [](const Node &) { return 1U; });
  };
  On.Gain = 0.95;
  return On;
}

/// A version that a later tick reads is kept in a ring of rows or planes in
/// local memory. Live-ins are read where they lie, as no trip writes there.
static Error layOutGroup(Schedule &S) {
  using namespace groups;
  if (!S.hasRows())
    S.Tile.After[InnerDim] += S.Tile.owned(InnerDim) % RowMultiple;
  uint64_t Bytes = 0;
  for (auto [V, L] : enumerate(S.Lines))
    if (uint64_t Age = L.Age[S.march()])
      Bytes +=
          (Age + 1) * S.Size.threads() * S.Size.Rows * bytesOf(S.P.typeOf(V));
  unsigned Operations = OperationsPerStage * S.P.Stages.size();
  for (const Stage &Each : S.P.Stages)
    for (auto [N, IsNeeded] : zip(S.P.bodyOf(Each).Nodes, Each.Needed))
      Operations += IsNeeded ? operationsOf(N) : 0;
  S.Fits = S.Tile.efficiency() > 0 && Operations <= MaxOperations &&
           Bytes <= MaxLocalInBytes;
  S.Cost = costOf(S, Operations / OperationsPerByte);
  return Error::success();
}

Description schedule::describeWorkGroups(StringRef Name, const Options &Opts) {
  Description On{Name.str(), deviceAbilities()};
  On.How = {Sweep::March, {false, true, true}, Sweep::None, true};
  On.Sizes = [](const Pipeline &P) -> SmallVector<TileSize> {
    if (P.Rank == NumDims)
      return {{1, 4, 32, 8}, {1, 2, 32, 8}, {1, 1, 16, 16}};
    return {{1, 1, 256}, {1, 1, 128}, {1, 1, 64}};
  };
  On.LayOut = layOutGroup;
  // A depth of 1 only fuses the nests of a step.
  On.Depths = {1, 2, 3, 4, 6, 8};
  On.AskedDepth = Opts.Unroll;
  On.CostToBeat = [](const TimeStep &Step) {
    return 0.75 * costApart(Step, groups::OperationsPerByte, operationsOf);
  };
  On.Gain = 0.9;
  return On;
}
