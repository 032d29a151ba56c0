// Decides whether a region can be a CPU cascade, and lays out its state.

#include "CascadePlan.h"
#include "sluice/Support/Diagnostics.h"
#include <cmath>

using namespace llvm;
using namespace sluice;
using namespace sluice::cpu;
using namespace sluice::schedule;
using stream::InnerDim;
using stream::Node;
using stream::NoNode;
using stream::Op;

/// Limits that keep compile time low. Beyond them a step is so much work that
/// separate kernels lose nothing.
constexpr unsigned MaxNodesInStep = 400, MaxNodesInLoop = 260, MaxSpan = 32;

/// With more, copies and line buffers cost what fusion gains.
constexpr unsigned MaxLiveFields = 6;

/// Fields enter the block together.
static Tap lagOf(const Pipeline &P, VersionId V) {
  return P.Versions[V].Stage ? P.Versions[V].Lag : Tap{};
}

Trail CascadePlan::trailOf(const Stage &S, VersionId V,
                           const Tap &Offset) const {
  Tap From = lagOf(Step, V);
  return {unsigned(S.Lag[RowDim] - Offset[RowDim] - From[RowDim]),
          unsigned(S.Lag[InnerDim] - Offset[InnerDim] - From[InnerDim])};
}

Trail CascadePlan::trailOf(const Field &F) const {
  Stage Last;
  Last.Lag = Lag;
  return trailOf(Last, F.Out, {});
}

/// Sorts the arrays into fields and those read in place. Returns an obstacle,
/// or null. With one step, buffers and arrays are the same.
static const char *findFields(CascadePlan &Plan) {
  const Pipeline &P = Plan.Step;
  for (auto [Index, A] : enumerate(P.Region.Arrays)) {
    const Buffer &B = P.Buffers[Index];
    if (!A.Next)
      return "an array is a different one in each step";
    if (*A.Next == Index && B.LiveOut == NoVersion) {
      Plan.Arrays.push_back(SLUICE_ARRAY_IN_PLACE);
      continue;
    }
    if (B.LiveIn == NoVersion ||
        is_contained(drop_begin(B.Varies, P.firstDim()), false))
      return "an array that is swapped is not a whole grid in use";
    const Buffer &Next = P.Buffers[*A.Next];
    Plan.Arrays.push_back(SLUICE_ARRAY_FIELD);
    Plan.Fields.push_back(
        {B.LiveIn, Next.LiveOut == NoVersion ? Next.LiveIn : Next.LiveOut});
  }
  return nullptr;
}

/// The borders of a strip compute on stale values of the fields, so nothing
/// that depends on those may trap or be seen. Returns an obstacle, or null.
static const char *checkStage(CascadePlan &Plan, const Stage &S) {
  const stream::Kernel &K = Plan.Step.bodyOf(S);
  for (const Write &W : S.Writes)
    if (Plan.Step.Versions[W.Old].Stage == Plan.Step.Versions[W.New].Stage)
      return "a nest stores to two cells of one array";
  std::vector<bool> Stale(K.Nodes.size());
  for (auto [Id, N] : enumerate(K.Nodes)) {
    if (N.SetsErrno || N.Opcode == Op::Call)
      return "it calls the maths library";
    if (isDivision(N.Opcode) &&
        (K.Nodes[N.Operands[1]].Opcode != Op::Constant ||
         SignExtend64(K.Nodes[N.Operands[1]].Index, bitsOf(N.Ty)) <= 0))
      return "it divides integers by a variable";
    if (!S.Needed[Id])
      continue;
    Stale[Id] = (N.Mask != NoNode && Stale[N.Mask]) ||
                any_of(N.Operands, [&](unsigned O) { return Stale[O]; });
    if (N.Opcode == Op::Load && !Plan.isReadInPlace(S.versionOf(Id))) {
      Stale[Id] = true;
      continue;
    }
    if ((N.Opcode == Op::Load || N.Opcode == Op::Gather) && Stale[Id])
      return "what it reads depends on values that it computes";
    if (N.Opcode == Op::Load && !K.Streams[N.Index].StrideInBytes[InnerDim])
      Plan.Arrays[Plan.Step.Region.Calls[S.Call].Arrays[N.Index]] =
          SLUICE_ARRAY_DENSE;
  }
  return nullptr;
}

static const char *measureReach(CascadePlan &Plan) {
  for (unsigned Dim : {RowDim, InnerDim}) {
    for (const Version &V : Plan.Step.Versions)
      if (V.Stage)
        Plan.Lag[Dim] = std::max(Plan.Lag[Dim], V.Lag[Dim]);
    Plan.Span[Dim] = Plan.Lag[Dim];
    for (const Stage &S : Plan.Step.Stages)
      Plan.Span[Dim] = std::max(Plan.Span[Dim], S.Lag[Dim]);
    Plan.Back[Dim] = -Plan.Step.halo().Lo[Dim];
    if (unsigned(Plan.Span[Dim] + Plan.Back[Dim]) > MaxSpan)
      return "a step reaches too far";
  }
  return nullptr;
}

namespace {
struct Reader {
  Trail Behind;
  Variant From;
};
using Readers = std::vector<std::vector<Reader>>;
} // namespace

/// For each version, who reads it. Also finds the overwritten fields.
static Readers findReaders(CascadePlan &Plan) {
  Readers All(Plan.Step.Versions.size());
  for (const Stage &S : Plan.Step.Stages) {
    for (const Read &R : S.Reads)
      All[R.Version].push_back(
          {Plan.trailOf(S, R.Version, R.Offset), Variant::Fused});
    for (const Write &W : S.Writes) {
      const Node &Store = Plan.InteriorBodies[S.Call].Nodes[W.Store];
      bool Covers = Store.writes() && Store.Mask == NoNode;
      All[W.Old].push_back({Plan.trailOf(S, W.Old, W.Offset),
                            Covers ? Variant::Edge : Variant::Fused});
    }
  }
  for (Field &F : Plan.Fields)
    F.Overwritten =
        all_of(All[F.In], [](Reader R) { return R.From == Variant::Edge; }) &&
        none_of(Plan.Fields, [&](Field G) { return G.Out == F.In; });
  for (const Field &F : Plan.Fields) {
    All[F.Out].push_back(
        {Plan.trailOf(F), F.Overwritten ? Variant::Interior : Variant::Fused});
    if (F.Overwritten)
      Plan.Arrays[Plan.Step.Versions[F.In].Buffer] = SLUICE_ARRAY_OVERWRITTEN;
  }
  return All;
}

/// Plans row Row of a version; those from before the block are negative.
static RowPlan planRow(ArrayRef<Reader> Of, int Row) {
  RowPlan Planned;
  Planned.Shift = Row < 0 ? ~0U : 0;
  for (Reader R : Of)
    if (Row < 0 && int(R.Behind.Age) >= -Row) {
      Planned.Shift = std::min(Planned.Shift, R.Behind.Shift);
      Planned.Line.KeptFrom = std::min(Planned.Line.KeptFrom, R.From);
    }
  return Planned;
}

static void layOutVersion(CascadePlan &Plan, VersionId V, ArrayRef<Reader> Of) {
  VersionPlan &Planned = Plan.Versions[V];
  for (Reader R : Of)
    Planned.NumLines = std::max(Planned.NumLines, R.Behind.Age);
  for (int Row = -Planned.NumLines; Row < int(Plan.NumRows); ++Row)
    Planned.Rows.push_back(planRow(Of, Row));

  auto Carry = [&](RowPlan &Row, unsigned Shift, Variant From) {
    unsigned Count = divideCeil(Shift - Row.Shift, Plan.Lanes);
    Row.Carried.resize(std::max<size_t>(Row.Carried.size(), Count));
    for (unsigned I = 0; I < Count; ++I)
      Row.Carried[I].KeptFrom = std::min(Row.Carried[I].KeptFrom, From);
  };
  for (Reader R : Of)
    for (unsigned Row = 0; Row < Plan.NumRows; ++Row)
      Carry(Planned.Rows[Planned.NumLines + Row - R.Behind.Age], R.Behind.Shift,
            R.From);
  for (unsigned Row = 0; Row < Planned.NumLines; ++Row)
    Carry(Planned.Rows[Row + Plan.NumRows], Planned.Rows[Row].Shift,
          Planned.Rows[Row].Line.KeptFrom);
}

/// Lays out the state for blocks of NumRows rows, with each vector aligned to
/// its size. Returns how many vectors the fused variant carries.
static unsigned layOut(CascadePlan &Plan, const Readers &All, unsigned NumRows,
                       unsigned WidestInBytes) {
  Plan.NumRows = NumRows;
  Plan.Versions.assign(All.size(), {});
  Plan.CarryInBytes = Plan.LinesInBytes = Plan.RareLinesInBytes = 0;
  unsigned NumCarried = 0;
  for (VersionId V = 0; V < All.size(); ++V) {
    if (Plan.isReadInPlace(V))
      continue;
    layOutVersion(Plan, V, All[V]);
    unsigned Size = Plan.Lanes * bytesOf(Plan.Step.typeOf(V));
    auto Allot = [&](Place &Where, unsigned &Used) {
      Where.OffsetInBytes = alignTo(Used, Size);
      Used = Where.OffsetInBytes + Size;
    };
    for (auto [Index, Row] : enumerate(Plan.Versions[V].Rows)) {
      if (Index < Plan.Versions[V].NumLines)
        Allot(Row.Line, Row.Line.KeptFrom == Variant::Fused
                            ? Plan.LinesInBytes
                            : Plan.RareLinesInBytes);
      for (Place &Where : Row.Carried) {
        Allot(Where, Plan.CarryInBytes);
        NumCarried += Where.KeptFrom == Variant::Fused;
      }
    }
  }
  for (unsigned *Used :
       {&Plan.CarryInBytes, &Plan.LinesInBytes, &Plan.RareLinesInBytes})
    *Used = alignTo(*Used, Plan.Lanes * WidestInBytes);
  return NumCarried;
}

static unsigned numLiveFields(const CascadePlan &Plan) {
  return count_if(Plan.Fields, [](Field F) { return !F.Overwritten; });
}

/// Picks the rows and fused steps with the fewest stores for each cell and
/// step, among those that fit the registers: stores are the scarcest resource.
static void chooseShape(CascadePlan &Plan, unsigned NumNodes,
                        const Options &Opts) {
  constexpr unsigned MaxRows = 6, MaxFusedSteps = 4;
  const unsigned NumTemporaries = Plan.Set.NumRegisters / 3;
  Readers All = findReaders(Plan);
  unsigned Widest = 1, NumScalars = 0;
  for (const Field &F : Plan.Fields)
    Widest = std::max(Widest, bytesOf(Plan.Step.typeOf(F.In)));
  for (const Stage &S : Plan.Step.Stages)
    NumScalars += count_if(Plan.Step.bodyOf(S).Scalars,
                           [](auto &Scalar) { return isFloat(Scalar.Ty); });
  Plan.Lanes = std::max(2U, Plan.Set.lanesFor(Widest, Opts.VectorLength));
  // A single row has no neighbours to overlap its latencies with.
  unsigned InVector = 1;
  if (Plan.Step.Rank == 1 && !Opts.VectorLength)
    while (InVector < 4 && Plan.Lanes < 64 &&
           2 * InVector * NumNodes <= MaxNodesInLoop) {
      InVector *= 2;
      Plan.Lanes *= 2;
    }
  unsigned NumLive = numLiveFields(Plan);

  double Best = HUGE_VAL;
  unsigned BestRows = 1;
  for (unsigned Rows = 1; Rows <= (Plan.Step.Rank == 1 ? 1 : MaxRows); ++Rows) {
    unsigned NumCarried = layOut(Plan, All, Rows, Widest);
    double NumLines = double(Plan.LinesInBytes) / (Plan.Lanes * Widest);
    for (unsigned Steps = 1; Steps <= MaxFusedSteps; ++Steps) {
      if (Rows * Steps > 1 &&
          Rows * InVector * Steps * NumNodes > MaxNodesInLoop)
        break;
      int Spilled = int(Steps * NumCarried + NumScalars / 2 + NumTemporaries +
                        Rows * InVector * NumLive) -
                    int(Plan.Set.NumRegisters);
      double Stores = NumLines / Rows + double(NumLive) / Steps +
                      2.0 * std::max(Spilled, 0) / (Rows * Steps);
      if (Stores < Best + 1e-6)
        std::tie(Best, BestRows, Plan.NumFusedSteps) =
            std::tuple(Stores, Rows, Steps);
    }
  }
  layOut(Plan, All, BestRows, Widest);
}

Expected<CascadePlan> cpu::planCascade(const TargetContext &Context,
                                       const stream::Module &M,
                                       const Isa &Set) {
  auto Refuse = [&](const char *Obstacle) {
    return refuse(Reason::NoCpuCascade, Context.Where, {Obstacle});
  };
  if (!M.Regions.front().Repeats)
    return refuse(Reason::NoTimeLoop, Context.Where);
  Expected<Pipeline> Step = buildPipeline(M, {}, Context.Where);
  if (!Step)
    return Step.takeError();
  if (Step->Rank > 2)
    return Refuse("the planes of a 3-D grid do not fit line buffers");
  Expected<Pipeline> Interior =
      buildPipeline(M, {Form::Interior}, Context.Where);
  if (!Interior)
    return Interior.takeError();

  CascadePlan Plan{std::move(*Step), std::move(Interior->Bodies)};
  Plan.Set = Set;
  if (const char *Obstacle = findFields(Plan))
    return Refuse(Obstacle);
  unsigned NumNodes = 0;
  for (const Stage &S : Plan.Step.Stages) {
    if (const char *Obstacle = checkStage(Plan, S))
      return Refuse(Obstacle);
    NumNodes += count(S.Needed, true);
  }
  if (NumNodes > MaxNodesInStep)
    return Refuse("a step is too much work to gain from it");
  if (const char *Obstacle = measureReach(Plan))
    return Refuse(Obstacle);
  chooseShape(Plan, NumNodes, Context.Opts);
  if (numLiveFields(Plan) > MaxLiveFields)
    return Refuse("it carries too many arrays from step to step");
  return std::move(Plan);
}
