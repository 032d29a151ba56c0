// Emits the functions and the image of the CPU's fused code. Each function is
// one loop over the vectors of a block:
//
//   load each field's rows from the block
//   for each fused step:
//     load the line buffers; run each stage on each row; store the line buffers
//   store each field's rows to the block
//
// It writes only the driver's own memory, so it needs no masked stores.

#include "sluice/Target/CPU/FusedCode.h"
#include "Body.h"
#include "sluice/Stream/Lowering.h"
#include "sluice/Support/Diagnostics.h"
#include "sluice/Support/Journal.h"
#include "sluice/Support/Reasons/Target.def"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::cpu;
using namespace sluice::schedule;
using stream::InnerDim;
using stream::Node;

namespace {
using Variant = BlockStorage::Variant;
using Slot = BlockStorage::Slot;

/// A schedule, and the instruction set that it is for.
struct FusedPlan : Schedule, BlockStorage {
  FusedPlan(const Schedule &S, const Isa &Set)
      : Schedule(S), BlockStorage(std::get<BlockStorage>(S.Storage)), Set(Set),
        Lanes(S.Size.Cells), NumRows(S.Size.Rows) {}

  const Isa &Set;
  unsigned Lanes, NumRows;
};

/// For each field, a vector of each row; null where the variant has none.
using Block = std::vector<SmallVector<Value *>>;

/// One time step inside the loop.
class StepEmitter {
public:
  /// Loads the step's pointers from State, before the loop.
  StepEmitter(IRBuilderBase &B, const FusedPlan &Plan, Variant Kind,
              ArrayRef<Arguments> Args, Value *State);

  void loadCarried(SmallVectorImpl<Value *> &Carried);
  void storeCarried(ArrayRef<Value *> Carried);
  /// Advances vector Index of Rows, whose first cell is (Y, X).
  void advance(Block &Rows, Value *Index, Value *Y, Value *X,
               MutableArrayRef<Value *> Carried);

private:
  Type *typeOf(VersionId V) const {
    return lowerType(B.getContext(), Plan.P.typeOf(V), Plan.Lanes);
  }
  bool keeps(const Slot &Where) const { return Where.KeptFrom <= Kind; }
  Value *lineAddress(const Slot &Where, Value *Index);
  Value *shifted(VersionId V, unsigned Row, unsigned Shift);
  Value *read(VersionId V, unsigned BlockRow, const Tap &Age);
  void define(VersionId V, unsigned BlockRow, Value *Vector);
  Value *domainMask(const Stage &S, const Position &At);
  void emitStage(const Stage &S, unsigned BlockRow, const Position &At);
  template <typename Function> void forEachCarried(Function Visit);
  template <typename Function> void forEachLine(Function Visit);

  IRBuilderBase &B;
  const FusedPlan &Plan;
  Variant Kind;
  ArrayRef<Arguments> Args;
  Value *Carry, *Lines, *RareLines;
  /// [Version][Row]: the current vector, then those to its left.
  std::vector<std::vector<SmallVector<Value *, 2>>> Vectors;
  std::map<std::array<unsigned, 3>, Value *> Shifts;
};
} // namespace

static Value *loadPointer(IRBuilderBase &B, Value *Array, unsigned Index) {
  return B.CreateLoad(B.getPtrTy(),
                      B.CreateConstGEP1_64(B.getPtrTy(), Array, Index));
}

static Value *offsetBy(IRBuilderBase &B, Value *Pointer, uint64_t Bytes) {
  return B.CreateConstGEP1_64(B.getInt8Ty(), Pointer, Bytes);
}

/// Of a vector in the driver's memory.
static Align alignmentOf(Type *Ty) {
  return Align(std::min<uint64_t>(Ty->getPrimitiveSizeInBits() / 8, 64));
}

static Value *loadVector(IRBuilderBase &B, Type *Ty, Value *Address) {
  return B.CreateAlignedLoad(Ty, Address, alignmentOf(Ty));
}

static void storeVector(IRBuilderBase &B, Value *Vector, Value *Address) {
  B.CreateAlignedStore(Vector, Address, alignmentOf(Vector->getType()));
}

StepEmitter::StepEmitter(IRBuilderBase &B, const FusedPlan &Plan, Variant Kind,
                         ArrayRef<Arguments> Args, Value *State)
    : B(B), Plan(Plan), Kind(Kind), Args(Args), Carry(loadPointer(B, State, 0)),
      Lines(loadPointer(B, State, 1)), RareLines(loadPointer(B, State, 2)) {
  for (const auto &OfVersion : Plan.Rows) {
    Vectors.emplace_back();
    for (const BlockStorage::Row &Row : OfVersion)
      Vectors.back().emplace_back(1 + Row.Carried.size());
  }
}

/// Calls Visit(Version, its row's vectors, distance to the left, place).
template <typename Function> void StepEmitter::forEachCarried(Function Visit) {
  for (auto [V, Planned] : enumerate(Plan.Rows))
    for (auto [Row, Held] : zip(Planned, Vectors[V]))
      for (auto [Index, Where] : enumerate(Row.Carried))
        if (keeps(Where))
          Visit(V, Held, Index + 1, Where);
}

/// Calls Visit(Version, row, its plan) for each line buffer.
template <typename Function> void StepEmitter::forEachLine(Function Visit) {
  for (auto [V, Planned] : enumerate(Plan.Rows))
    for (int Row = 0; Row < Plan.Lines[V].Age[RowDim]; ++Row)
      if (keeps(Planned[Row].Line))
        Visit(V, Row, Planned[Row]);
}

void StepEmitter::loadCarried(SmallVectorImpl<Value *> &Carried) {
  forEachCarried([&](VersionId V, auto &, unsigned, const Slot &Where) {
    Carried.push_back(
        loadVector(B, typeOf(V), offsetBy(B, Carry, Where.OffsetInBytes)));
  });
}

void StepEmitter::storeCarried(ArrayRef<Value *> Carried) {
  forEachCarried([&](VersionId, auto &, unsigned, const Slot &Where) {
    storeVector(B, Carried.consume_front(),
                offsetBy(B, Carry, Where.OffsetInBytes));
  });
}

Value *StepEmitter::lineAddress(const Slot &Where, Value *Index) {
  bool IsRare = Where.KeptFrom != Variant::Fused;
  Value *Stride =
      B.getInt64(IsRare ? Plan.RareLinesInBytes : Plan.LinesInBytes);
  return offsetBy(
      B, B.CreatePtrAdd(IsRare ? RareLines : Lines, B.CreateMul(Index, Stride)),
      Where.OffsetInBytes);
}

Value *StepEmitter::shifted(VersionId V, unsigned Row, unsigned Shift) {
  Value *&Result = Shifts[{V, Row, Shift}];
  if (Result)
    return Result;
  Shift -= Plan.Rows[V][Row].Shift;
  ArrayRef<Value *> Held =
      ArrayRef(Vectors[V][Row]).drop_front(Shift / Plan.Lanes);
  Shift %= Plan.Lanes;
  if (!Shift)
    return Result = Held[0];
  return Result = shiftLanes(B, Held[1], Held[0], Shift, Plan.Set);
}

Value *StepEmitter::read(VersionId V, unsigned BlockRow, const Tap &Age) {
  return shifted(V, Plan.Lines[V].Age[RowDim] + BlockRow - Age[RowDim],
                 Age[InnerDim]);
}

void StepEmitter::define(VersionId V, unsigned BlockRow, Value *Vector) {
  Vectors[V][Plan.Lines[V].Age[RowDim] + BlockRow].front() = Vector;
}

Value *StepEmitter::domainMask(const Stage &S, const Position &At) {
  if (Kind != Variant::Edge)
    return nullptr;
  const Arguments &A = Args[S.Call];
  Value *InRows = B.CreateAnd(B.CreateICmpSGE(At[RowDim], A.lo(RowDim)),
                              B.CreateICmpSLT(At[RowDim], A.hi(RowDim)));
  Value *InColumns = B.CreateAnd(
      lanesFrom(B, At[InnerDim], A.lo(InnerDim), Plan.Lanes),
      B.CreateNot(lanesFrom(B, At[InnerDim], A.hi(InnerDim), Plan.Lanes)));
  return B.CreateAnd(InColumns, B.CreateVectorSplat(Plan.Lanes, InRows));
}

void StepEmitter::emitStage(const Stage &S, unsigned BlockRow,
                            const Position &At) {
  const stream::Kernel &K =
      Kind == Variant::Edge ? Plan.P.bodyOf(S) : Plan.P.InteriorBodies[S.Call];
  Body Values(B, K, Args[S.Call], Plan.Set, Plan.Lanes, At, domainMask(S, At));
  for (auto [Id, N] : enumerate(K.Nodes)) {
    if (!S.Needed[Id] || N.writes())
      continue;
    if (!N.isTap() || !Plan.Lines[S.versionOf(Id)].IsHeld) {
      Values.emit(Id);
      continue;
    }
    VersionId V = S.versionOf(Id);
    Values[Id] = read(V, BlockRow, Plan.ageOf(V, Plan.lagOf(S), N.Offset));
    if (N.Mask != stream::NoNode)
      Values[Id] = B.CreateSelect(Values[N.Mask], Values[Id],
                                  Constant::getNullValue(typeOf(V)));
  }
  for (const Write &W : S.Writes) {
    const Node &N = K.Nodes[W.Store];
    auto Old = [&] {
      return read(W.Old, BlockRow, Plan.ageOf(W.Old, Plan.lagOf(S), W.Offset));
    };
    Value *New = N.writes() ? Values[N.Operands[0]] : Old();
    if (Value *Mask = Values.maskOf(N))
      New = B.CreateSelect(Mask, New, Old());
    define(W.New, BlockRow, New);
  }
}

void StepEmitter::advance(Block &Rows, Value *Index, Value *Y, Value *X,
                          MutableArrayRef<Value *> Carried) {
  Value **Next = Carried.begin();
  forEachCarried([&](VersionId, auto &Held, unsigned Distance, const Slot &) {
    Held[Distance] = *Next++;
  });
  forEachLine([&](VersionId V, unsigned Row, const auto &Planned) {
    Vectors[V][Row].front() =
        loadVector(B, typeOf(V), lineAddress(Planned.Line, Index));
  });
  for (auto [F, OfField] : zip(Plan.Fields, Rows))
    for (auto [Row, Vector] : enumerate(OfField))
      define(F.In, Row, Vector);

  for (unsigned Row = 0; Row < Plan.NumRows; ++Row) {
    for (const Stage &S : Plan.P.Stages)
      emitStage(
          S, Row,
          {B.getInt64(0),
           B.CreateAdd(Y, B.getInt64(int64_t(Row) - Plan.lagOf(S)[RowDim])),
           B.CreateAdd(X, B.getInt64(-Plan.lagOf(S)[InnerDim]))});
    for (auto [F, OfField] : zip(Plan.Fields, Rows))
      OfField[Row] = F.Overwritten && Kind == Variant::Fused
                         ? nullptr
                         : read(F.Out, Row, Plan.ageOf(F.Out, Plan.Tile.After));
  }

  forEachLine([&](VersionId V, unsigned Row, const auto &Planned) {
    storeVector(B, shifted(V, Row + Plan.NumRows, Planned.Shift),
                lineAddress(Planned.Line, Index));
  });
  Next = Carried.begin();
  forEachCarried([&](VersionId, auto &Held, unsigned Distance, const Slot &) {
    *Next++ = Held[Distance - 1];
  });
}

static Function *emitVariant(Module &Host, const FusedPlan &Plan, Variant Kind,
                             StringRef Name) {
  IRBuilder<> B(Host.getContext());
  Type *Pointer = B.getPtrTy(), *Word = B.getInt64Ty();
  Function *F = Plan.Set.createFunction(
      Host,
      FunctionType::get(B.getVoidTy(),
                        {Pointer, Pointer, Word, Word, Word, Word, Pointer},
                        false),
      "sluice.cascade." + Plan.P.Region.Name + "." + Name);
  F->addParamAttr(0, Attribute::NoAlias);
  B.SetInsertPoint(BasicBlock::Create(B.getContext(), "entry", F));

  constexpr unsigned PointersInStep = 4, ArgsInStep = 3;
  std::vector<Arguments> Args;
  Value *AllArgs = loadPointer(B, F->getArg(1), ArgsInStep);
  for (auto [Call, K] : enumerate(Plan.P.Bodies))
    Args.emplace_back(B, K, loadPointer(B, AllArgs, Call)).assumeDense(K);
  std::vector<StepEmitter> Steps;
  SmallVector<Value *> Carried;
  for (unsigned I = 0; I < (Kind == Variant::Fused ? Plan.Depth : 1); ++I)
    Steps
        .emplace_back(
            B, Plan, Kind, Args,
            B.CreateConstGEP1_64(Pointer, F->getArg(1), I * PointersInStep))
        .loadCarried(Carried);
  auto CarriedBy = [&](unsigned Step) {
    size_t Count = Carried.size() / Steps.size();
    return MutableArrayRef(Carried).slice(Step * Count, Count);
  };
  SmallVector<Value *, 2> Ahead;
  if (Kind != Variant::Edge)
    Ahead = {loadPointer(B, F->getArg(6), 0), loadPointer(B, F->getArg(6), 1)};

  emitLoop(B, F->getArg(4), F->getArg(5), 1, Carried, [&](Value *Index) {
    Value *Column = B.CreateMul(Index, B.getInt64(Plan.Lanes));
    auto TypeOf = [&](unsigned Which, unsigned Lanes) {
      return lowerType(B.getContext(), Plan.P.typeOf(Plan.Fields[Which].In),
                       Lanes);
    };
    auto AddressOf = [&](unsigned Which, unsigned Row) {
      return offsetBy(B, B.CreateGEP(TypeOf(Which, 1), F->getArg(0), Column),
                      (Which * Plan.NumRows + Row) *
                          SLUICE_BLOCK_PITCH_IN_BYTES);
    };
    for (Value *Row : Ahead)
      for (unsigned Byte = 0;
           Byte < Plan.Lanes * TypeOf(0, 1)->getScalarSizeInBits() / 8;
           Byte += 64)
        emitPrefetch(B,
                     offsetBy(B, B.CreateGEP(TypeOf(0, 1), Row, Column), Byte));
    Block Rows(Plan.Fields.size(), SmallVector<Value *>(Plan.NumRows));
    for (auto [Which, OfField] : enumerate(Rows))
      for (auto [Row, Vector] : enumerate(OfField))
        if (Kind == Variant::Edge || !Plan.Fields[Which].Overwritten)
          Vector =
              loadVector(B, TypeOf(Which, Plan.Lanes), AddressOf(Which, Row));
    Value *X = B.CreateAdd(F->getArg(3), Column);
    for (auto [I, Step] : enumerate(Steps))
      Step.advance(
          Rows, Index,
          B.CreateAdd(F->getArg(2), B.getInt64(-I * Plan.Tile.After[RowDim])),
          B.CreateAdd(X, B.getInt64(-I * Plan.Tile.After[InnerDim])),
          CarriedBy(I));
    for (auto [Which, OfField] : enumerate(Rows))
      for (auto [Row, Vector] : enumerate(OfField))
        if (Vector)
          storeVector(B, Vector, AddressOf(Which, Row));
  });
  for (auto [I, Step] : enumerate(Steps))
    Step.storeCarried(CarriedBy(I));
  B.CreateRetVoid();
  finishFunction(*F);
  return F;
}

/// A sluice_cascade.
static Constant *emitFusedCode(Module &Host, const FusedPlan &Plan) {
  LLVMContext &C = Host.getContext();
  SmallVector<uint32_t> Numbers = {SLUICE_CPU_VERSION, Plan.Set.Level,
                                   Plan.Lanes,         Plan.NumRows,
                                   Plan.Depth,         Plan.CarryInBytes,
                                   Plan.LinesInBytes,  Plan.RareLinesInBytes};
  for (const stream::Tap &Pair : {Plan.Tile.Before, Plan.Tile.After, Plan.Span})
    Numbers.append(Pair.begin() + RowDim, Pair.end());
  SmallVector<uint64_t> Cuts;
  for (const stream::Kernel &K : Plan.P.Bodies)
    for (stream::Cut::Side Side : {stream::Cut::Low, stream::Cut::High}) {
      Cuts.push_back(0);
      for (auto [Index, Cut] : enumerate(K.Cuts))
        Cuts.back() |= uint64_t(Cut.Near == Side) << Index;
    }
  return ConstantStruct::getAnon(
      {ConstantDataArray::get(C, Numbers),
       embedConstant(Host, ConstantDataArray::get(C, Plan.Arrays)).Data,
       embedConstant(Host, ConstantDataArray::get(C, Cuts)).Data,
       emitVariant(Host, Plan, Variant::Edge, "edge"),
       emitVariant(Host, Plan, Variant::Interior, "interior"),
       emitVariant(Host, Plan, Variant::Fused, "fused")});
}

/// Where wider sets are on offer, few machines are left for the last.
static SmallVector<Isa, 3> isasToFuseFor(const TargetContext &Context,
                                         const stream::Module &M) {
  SmallVector<Isa, 3> Sets = isasFor(Context.Host, M.Kernels.front());
  if (Sets.size() > 1)
    Sets.pop_back();
  return Sets;
}

static Expected<std::vector<Description>> describe(const TargetContext &Context,
                                                   const stream::Module &M) {
  std::vector<Description> All;
  unsigned Asked = Context.Opts.VectorLength;
  if (M.Kernels.empty() || Asked == 1 || Context.Opts.Unroll == 1)
    return All;
  // Code from files with different flags cannot share a function.
  for (const stream::Kernel &K : M.Kernels)
    if (K.HostFeatures != M.Kernels.front().HostFeatures)
      return refuse(Reason::NoCpuCascade, Context.Where,
                    {"its nests are compiled for different processors"});
  for (const Isa &Set : isasToFuseFor(Context, M)) {
    Description On = describeCPU(Set.VectorInBytes, Set.NumRegisters,
                                 Asked ? Set.lanesFor(1, Asked) : 0);
    if (!Context.Opts.Tile.empty())
      On.CostToBeat = nullptr;
    // Narrower vectors may lose to skewed tiles where the widest win.
    if (!All.empty() && errorToBool(chooseSchedules(M, On).takeError()))
      break;
    All.push_back(std::move(On));
  }
  return All;
}

static Expected<Image> emitRegion(const TargetContext &Context,
                                  const stream::Module &M,
                                  ArrayRef<Schedule> Schedules) {
  const Schedule &Widest = Schedules.front();
  journal::report(Context.remark("CpuCascade")
                      << "cascade for cpu: " << ore::NV("Steps", Widest.Depth)
                      << " fused steps on " << ore::NV("Rows", Widest.Size.Rows)
                      << " rows of " << ore::NV("Lanes", Widest.Size.Cells)
                      << " lanes, repeated through line buffers",
                  printSchedule(Widest));
  SmallVector<Constant *> Cascades;
  for (auto [S, Set] : zip_first(Schedules, isasToFuseFor(Context, M)))
    Cascades.push_back(emitFusedCode(Context.Host, {S, Set}));
  return embedConstant(Context.Host, ConstantStruct::getAnon(Cascades));
}

const Target sluice::CPUTarget = {"cpu", nullptr, describe, emitRegion};
