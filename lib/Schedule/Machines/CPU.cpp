// A CPU. The runtime chooses its tiles and how often the code runs in a trip;
// here a step is laid out in vector registers and line buffers.

#include "sluice/Runtime/CPU.h"
#include "sluice/Runtime/CPUFolded.h"
#include "sluice/Schedule/Description.h"
#include "sluice/Support/Reasons/Schedule.def"
#include "sluice/Support/Reasons/Target.def"

using namespace llvm;
using namespace sluice;
using namespace sluice::schedule;
using namespace sluice::stream;
using Block = BlockStorage;

constexpr unsigned RowDim = InnerDim - 1;
/// Limits that keep compile time low. Beyond them a step is so much work that
/// separate kernels lose nothing.
constexpr unsigned MaxNodesInStep = 400, MaxNodesInLoop = 260, MaxSpan = 32;
constexpr int MaxRows = 6;

/// With more, copies and spills cost what fusion gains. docs/performance.md has
/// the measurement.
static unsigned maxLiveFields(unsigned NumRegisters) {
  return NumRegisters < 32 ? 4 : 5;
}

/// Sorts the arrays into fields and those read in place. Returns an obstacle,
/// or null. With one step, buffers and arrays are the same.
static const char *findFields(const Pipeline &P, Block &Into) {
  for (auto [A, B] : zip(P.Region.Arrays, P.Buffers)) {
    if (!A.Next)
      return "an array is a different one in each step";
    if (P.isConstant(B)) {
      Into.Arrays.push_back(SLUICE_ARRAY_IN_PLACE);
      continue;
    }
    if (B.LiveIn == NoVersion || !P.isGrid(B))
      return "an array that is swapped is not a whole grid in use";
    const Buffer &Next = P.Buffers[*A.Next];
    bool Overwritten = P.Versions[B.LiveIn].OverwrittenBy != NoVersion;
    Into.Arrays.push_back(Overwritten ? SLUICE_ARRAY_OVERWRITTEN
                                      : SLUICE_ARRAY_FIELD);
    Into.Fields.push_back(
        {B.LiveIn, Next.LiveOut == NoVersion ? Next.LiveIn : Next.LiveOut,
         Overwritten});
  }
  return nullptr;
}

/// The borders of a strip compute on stale values of the fields, so nothing
/// that depends on those may trap or be seen. Returns an obstacle, or null.
static const char *checkStage(const Schedule &S, const Stage &Each,
                              Block &Into) {
  const Kernel &K = S.P.bodyOf(Each);
  std::vector<bool> Stale(K.Nodes.size());
  for (auto [Id, N] : enumerate(K.Nodes)) {
    if (N.SetsErrno || N.Opcode == Op::Call)
      return "it calls the maths library";
    if (isDivision(N.Opcode) &&
        (K.Nodes[N.Operands[1]].Opcode != Op::Constant ||
         SignExtend64(K.Nodes[N.Operands[1]].Index, bitsOf(N.Ty)) <= 0))
      return "it divides integers by a variable";
    if (!Each.Needed[Id])
      continue;
    Stale[Id] = (N.Mask != NoNode && Stale[N.Mask]) ||
                any_of(N.Operands, [&](unsigned O) { return Stale[O]; });
    if (N.Opcode == Op::Load && S.Lines[Each.versionOf(Id)].IsHeld) {
      Stale[Id] = true;
      continue;
    }
    if ((N.Opcode == Op::Load || N.Opcode == Op::Gather) && Stale[Id])
      return "what it reads depends on values that it computes";
    if (N.Opcode == Op::Load && !K.Streams[N.Index].StrideInBytes[InnerDim])
      Into.Arrays[S.P.Region.Calls[Each.Call].Arrays[N.Index]] =
          SLUICE_ARRAY_DENSE;
  }
  return nullptr;
}

static const char *checkStep(Schedule &S, Block &Into) {
  if (S.hasRows())
    return "the planes of a 3-D grid do not fit line buffers";
  if (const char *Obstacle = findFields(S.P, Into))
    return Obstacle;
  Into.Span = S.Tile.After;
  for (const Stage &Each : S.P.Stages) {
    if (const char *Obstacle = checkStage(S, Each, Into))
      return Obstacle;
    Into.Span = greatest(Into.Span, S.lagOf(Each));
  }
  if (S.P.nodesInStep() > MaxNodesInStep)
    return "a step is too much work to gain from it";
  // The runtime takes this margin for the reach of every array and iteration.
  S.Tile.Before = Tap{} - S.P.halo().Lo;
  if (*max_element(Into.Span + S.Tile.Before) > int(MaxSpan))
    return "a step reaches too far";
  return nullptr;
}

namespace {
struct Reader {
  /// In rows, and in lanes.
  unsigned Age, Shift;
  Block::Variant From;
};
} // namespace

static std::vector<std::vector<Reader>> findReaders(Schedule &S,
                                                    const Block &B) {
  std::vector<std::vector<Reader>> All(S.Lines.size());
  auto Add = [&](VersionId V, const Tap &Age, Block::Variant From) {
    All[V].push_back({unsigned(Age[RowDim]), unsigned(Age[InnerDim]), From});
  };
  for (const Stage &Each : S.P.Stages) {
    for (const Read &R : Each.Reads)
      Add(R.Version, S.ageOf(R.Version, S.lagOf(Each), R.Offset), Block::Fused);
    for (const Write &W : Each.Writes)
      Add(W.Old, S.ageOf(W.Old, S.lagOf(Each), W.Offset),
          W.Covers ? Block::Edge : Block::Fused);
  }
  // A field leaves with the results even if it is only swapped.
  for (const Block::Field &F : B.Fields) {
    Tap Age = S.ageOf(F.Out, S.Tile.After);
    S.Lines[F.Out].Age = greatest(S.Lines[F.Out].Age, Age);
    Add(F.Out, Age, F.Overwritten ? Block::Interior : Block::Fused);
  }
  return All;
}

static std::vector<Block::Row> planRows(const Schedule &S, unsigned NumLines,
                                        ArrayRef<Reader> Of) {
  std::vector<Block::Row> Rows(NumLines + S.Size.Rows);
  for (unsigned Row = 0; Row < NumLines; ++Row) {
    Rows[Row].Shift = ~0U;
    for (Reader R : Of)
      if (R.Age >= NumLines - Row) {
        Rows[Row].Shift = std::min(Rows[Row].Shift, R.Shift);
        Rows[Row].Line.KeptFrom = std::min(Rows[Row].Line.KeptFrom, R.From);
      }
  }
  auto Carry = [&](Block::Row &Row, unsigned Shift, Block::Variant From) {
    unsigned Count = divideCeil(Shift - Row.Shift, S.Tile.Lanes);
    Row.Carried.resize(std::max<size_t>(Row.Carried.size(), Count));
    for (unsigned I = 0; I < Count; ++I)
      Row.Carried[I].KeptFrom = std::min(Row.Carried[I].KeptFrom, From);
  };
  for (Reader R : Of)
    for (int Row = 0; Row < S.Size.Rows; ++Row)
      Carry(Rows[NumLines + Row - R.Age], R.Shift, R.From);
  for (unsigned Row = 0; Row < NumLines; ++Row)
    Carry(Rows[Row + S.Size.Rows], Rows[Row].Shift, Rows[Row].Line.KeptFrom);
  return Rows;
}

/// Lays out the state of a step, with each vector aligned to its size. Returns
/// how many vectors the fused variant carries.
static unsigned layOutState(Schedule &S, Block &Into, unsigned WidestInBytes) {
  unsigned NumCarried = 0;
  Into.Rows.resize(S.Lines.size());
  for (auto [V, Readers] : enumerate(findReaders(S, Into))) {
    if (!S.Lines[V].IsHeld)
      continue;
    unsigned NumLines = S.Lines[V].Age[RowDim];
    unsigned Size = S.Tile.Lanes * bytesOf(S.P.typeOf(V));
    auto Allot = [&](Block::Slot &Where, unsigned &Used) {
      Where.OffsetInBytes = alignTo(Used, Size);
      Used = Where.OffsetInBytes + Size;
    };
    Into.Rows[V] = planRows(S, NumLines, Readers);
    for (auto [Index, Row] : enumerate(Into.Rows[V])) {
      if (Index < NumLines)
        Allot(Row.Line, Row.Line.KeptFrom == Block::Fused
                            ? Into.LinesInBytes
                            : Into.RareLinesInBytes);
      for (Block::Slot &Where : Row.Carried) {
        Allot(Where, Into.CarryInBytes);
        NumCarried += Where.KeptFrom == Block::Fused;
      }
    }
  }
  for (unsigned *Used :
       {&Into.CarryInBytes, &Into.LinesInBytes, &Into.RareLinesInBytes})
    *Used = alignTo(*Used, S.Tile.Lanes * WidestInBytes);
  return NumCarried;
}

static unsigned widestField(const Pipeline &P) {
  unsigned Widest = 1;
  for (const Buffer &B : P.Buffers)
    Widest = std::max(Widest, P.isConstant(B) ? 1 : bytesOf(B.Ty));
  return Widest;
}

/// A cell's two neighbours in its row take a shuffle each, which runs beside
/// the stores. Those of further columns do not.
static unsigned furtherColumns(const Pipeline &P) {
  std::map<VersionId, std::set<int>> Columns;
  for (const Stage &Each : P.Stages)
    for (const Read &R : Each.Reads)
      if (!P.isConstant(P.bufferOf(R.Version)))
        Columns[R.Version].insert(R.Offset[InnerDim]);
  unsigned Count = 0;
  for (const auto &[Version, Offsets] : Columns)
    Count += std::max<int>(Offsets.size() - 3, 0);
  return Count;
}

/// That of the nests in skewed tiles. Each row that a kernel reaches comes from
/// the second cache, and each that it writes also goes back. Fused code pays as
/// much for the arrays that never change. Of NumRows rows that run together,
/// each reaches only a part of the rows beside it.
template <unsigned NumRows> static double costInTiles(const TimeStep &Step) {
  constexpr double CostOfRow = 0.65;
  std::set<std::tuple<unsigned, unsigned, int>> Rows;
  std::set<std::pair<unsigned, unsigned>> Stores;
  std::set<unsigned> Written;
  for (unsigned Call : Step.StageCalls)
    for (const Node &N : Step.InteriorBodies[Call].Nodes) {
      if (!N.isTap())
        continue;
      unsigned A = Step.Region.Calls[Call].Arrays[N.Index];
      Rows.emplace(A, Call, N.Offset[RowDim]);
      if (N.writes()) {
        Stores.emplace(A, Call);
        Written.insert(A);
      }
    }
  double Fetched = 0;
  std::set<std::pair<unsigned, unsigned>> Seen;
  for (auto [A, Call, Row] : Rows)
    if (Written.count(A) || Step.Region.Arrays[A].Next != A)
      Fetched += Seen.emplace(A, Call).second ? 1 : 1.0 / NumRows;
  // In a window, a row goes back while others come.
  return CostOfRow *
         (Fetched + (NumRows > 1 && Step.Rank > 1 ? 0 : Stores.size()));
}

/// The cost is in stores for each vector and step: they are the scarcest
/// resource. The cells of a tick take this many registers for each field.
static Error layOut(Schedule &S, unsigned Vectors, unsigned NumRegisters,
                    double CostOfLine) {
  Block &Into = S.Storage.emplace<Block>();
  const char *Obstacle = checkStep(S, Into);
  unsigned NumLive =
      count_if(Into.Fields, [](Block::Field F) { return !F.Overwritten; });
  if (!Obstacle && NumLive > maxLiveFields(NumRegisters))
    Obstacle = "it carries too many arrays from step to step";
  if (Obstacle)
    return refuse(Reason::NoCpuCascade, S.P.Where, {Obstacle});

  unsigned Widest = widestField(S.P), NumScalars = 0, Rows = S.Size.Rows;
  for (const Stage &Each : S.P.Stages)
    NumScalars += count_if(S.P.bodyOf(Each).Scalars,
                           [](const Scalar &X) { return isFloat(X.Ty); });
  // A third of the registers are left for temporaries.
  unsigned Needed = S.Depth * layOutState(S, Into, Widest) + NumScalars / 2 +
                    NumRegisters / 3 + Vectors * NumLive;
  double Spilled = Needed - std::min(Needed, NumRegisters);
  double NumLines = double(Into.LinesInBytes) / (S.Tile.Lanes * Widest);
  S.Fits = Rows * S.Depth == 1 ||
           Vectors * S.Depth * S.P.nodesInStep() <= MaxNodesInLoop;
  // Of equals, the one with the most rows wins, and then the deepest.
  S.Cost = CostOfLine * NumLines / Rows + double(NumLive) / S.Depth +
           furtherColumns(S.P) + 2 * Spilled / (Rows * S.Depth) - 1e-5 * Rows -
           1e-6 * S.Depth;
  return Error::success();
}

Description schedule::describeCPU(unsigned VectorInBytes, unsigned NumRegisters,
                                  unsigned AskedLanes) {
  auto LanesOf = [=](const Pipeline &P) {
    return std::max<int>(2, AskedLanes ? AskedLanes
                                       : VectorInBytes / widestField(P));
  };
  Description On{std::to_string(8 * VectorInBytes) + "-bit vectors"};
  On.How = {Sweep::Raster, {}, Sweep::Fields};
  On.Sizes = [=](const Pipeline &P) {
    SmallVector<TileSize> Sizes = {{LanesOf(P)}};
    for (int Rows = 2; P.Rank > 1 && Rows <= MaxRows; ++Rows)
      Sizes.push_back({LanesOf(P), Rows});
    // A single row has no neighbours to overlap its latencies with.
    for (unsigned Vectors = 2;
         P.Rank == 1 && !AskedLanes && Vectors <= 4 && Sizes[0].Cells < 64 &&
         Vectors * P.nodesInStep() <= MaxNodesInLoop;
         Vectors *= 2)
      Sizes[0].Cells *= 2;
    return Sizes;
  };
  // A row from a line buffer is shifted once more. At 256 bits that takes a
  // slow shuffle across the halves, as scarce as a store.
  const double CostOfLine = VectorInBytes == 32 ? 2 : 1;
  On.LayOut = [=](Schedule &S) {
    return layOut(S, S.Size.Rows * S.Size.Cells / LanesOf(S.P), NumRegisters,
                  CostOfLine);
  };
  On.Depths = {1, 2, 3, 4};
  On.RepeatsOneStep = true;
  // Against wider vectors, the tiles in a window have not been timed.
  On.CostToBeat =
      VectorInBytes == 32 ? costInTiles<SLUICE_FOLDED_ROWS> : costInTiles<1>;
  On.NoGain = Reason::TilesAreAsFast;
  return On;
}
