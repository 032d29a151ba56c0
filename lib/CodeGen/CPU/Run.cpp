// Emits the loops of one kernel over a box. Each row is split three ways:
//
//   | rest | whole vectors of the interior, aligned, without cuts | rest |
//
// The rest is masked vectors where the processor has masks, and single
// iterations elsewhere. A kernel that allows no lanes runs as a wavefront if it
// can. The entry point picks a version by the strides and the processor.

#include "sluice/CodeGen/Run.h"
#include "Lookup.h"
#include "Neighbours.h"
#include "Wavefront.h"
#include "sluice/CodeGen/Operations.h"
#include "sluice/Schedule/Interior.h"
#include "llvm/Analysis/VectorUtils.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::cpu;
using stream::InnerDim;
using stream::Kernel;
using stream::Node;
using stream::NodeId;
using stream::NumDims;
using stream::Op;

/// Shorter rows lose more by a further partial vector than they gain.
constexpr int64_t MinVectorsToAlign = 6;

namespace {
/// How one version of the kernel runs.
struct Shape {
  Isa Set;
  unsigned Lanes = 1;
  Wavefront Wave;
  /// Whether unknown innermost strides are the element size, and no other
  /// unknown stride of a stream that is written is 0.
  bool Plain = false;
};

class RunEmitter {
public:
  RunEmitter(Function &F, const Kernel &K, const Shape &S);
  void emit();

private:
  Value *min(Value *X, Value *Y) {
    return B.CreateBinaryIntrinsic(Intrinsic::smin, X, Y);
  }
  Value *max(Value *X, Value *Y) {
    return B.CreateBinaryIntrinsic(Intrinsic::smax, X, Y);
  }
  Value *plus(Value *X, int64_t Y) { return B.CreateAdd(X, B.getInt64(Y)); }
  Value *accumulator(unsigned Index);
  void startAccumulators();
  void finishAccumulators();
  Body iterate(const Kernel &Of, unsigned Lanes, const Position &At,
               Value *Active, function_ref<Value *(NodeId)> Given = nullptr);
  void emitRest(Position At, Value *First, Value *End);
  Value *alignedFrom(Position At, Value *First, Value *End);
  void emitVectorRow(const Position &At);
  void emitScalarRows(Position At, unsigned NumRows, Value *First, Value *End);
  void emitWave(const Position &At);
  void emitPlane(Value *Plane);

  IRBuilder<> B;
  const Kernel &K;
  const Kernel Interior;
  const Shape &S;
  Arguments Args;
  Position Lo, Hi;
  /// For each accumulator: one value; and with lanes, a partial one in each.
  SmallVector<AllocaInst *> Totals, Partials;
  std::vector<std::optional<Lookup>> Lookups;
  std::vector<std::optional<Between>> Shuffled;
};
} // namespace

static Value *wordAt(IRBuilderBase &B, Value *Words, unsigned Index) {
  return B.CreateConstGEP1_64(B.getInt64Ty(), Words, Index);
}

RunEmitter::RunEmitter(Function &F, const Kernel &K, const Shape &S)
    : B(BasicBlock::Create(F.getContext(), "entry", &F)), K(K),
      Interior(schedule::specializeToInterior(K)), S(S),
      Args(B, K, F.getArg(0)),
      Shuffled(findLoadsBetween(Interior, S.Set, S.Lanes)) {
  if (S.Plain)
    Args.assumeDense(K);
  for (unsigned Dim = 0; Dim < NumDims; ++Dim) {
    auto Bound = [&](unsigned Word, int64_t Unused) -> Value * {
      if (Dim < K.firstDim())
        return B.getInt64(Unused);
      return B.CreateLoad(B.getInt64Ty(), wordAt(B, F.getArg(1), Word));
    };
    Lo[Dim] = Bound(Dim, 0);
    Hi[Dim] = Bound(NumDims + Dim, 1);
  }
  for (NodeId Id = 0; Id < K.Nodes.size(); ++Id)
    Lookups.push_back(Lookup::match(B, K, Id, S.Set, S.Lanes));
}

Value *RunEmitter::accumulator(unsigned Index) {
  return wordAt(B, B.GetInsertBlock()->getParent()->getArg(2), Index);
}

void RunEmitter::startAccumulators() {
  for (auto [Index, A] : enumerate(K.Accumulators)) {
    Totals.push_back(createVariable(
        B,
        fromWord(B, B.CreateLoad(B.getInt64Ty(), accumulator(Index)), A.Ty)));
    if (S.Lanes > 1)
      Partials.push_back(createVariable(
          B, B.CreateVectorSplat(
                 S.Lanes,
                 fromWord(B, B.getInt64(identityOf(*A.Fold, A.Ty)), A.Ty))));
  }
}

void RunEmitter::finishAccumulators() {
  for (auto [Index, A] : enumerate(K.Accumulators)) {
    Value *Total = valueOf(B, Totals[Index]);
    if (S.Lanes > 1) {
      const Node &Fold = K.Nodes[A.Next];
      Value *Left = valueOf(B, Partials[Index]);
      for (unsigned Half = S.Lanes / 2; Half; Half /= 2)
        Left = lowerOperation(
            B, Fold,
            {B.CreateShuffleVector(Left, createSequentialMask(0, Half, 0)),
             B.CreateShuffleVector(Left, createSequentialMask(Half, Half, 0))});
      Total =
          lowerOperation(B, Fold, {Total, B.CreateExtractElement(Left, 0UL)});
    }
    B.CreateStore(toWord(B, Total), accumulator(Index));
  }
}

/// Runs one iteration in each lane. Given knows the values of some nodes.
Body RunEmitter::iterate(const Kernel &Of, unsigned Lanes, const Position &At,
                         Value *Active, function_ref<Value *(NodeId)> Given) {
  ArrayRef<AllocaInst *> Current = Lanes > 1 ? Partials : Totals;
  Body Values(B, Of, Args, S.Set, Lanes, At, Active);
  auto Loaded = [&](NodeId Id) {
    if (!Values[Id])
      Values.emit(Id);
    return Values[Id];
  };
  for (auto [Id, N] : enumerate(Of.Nodes)) {
    if (Values[Id])
      continue;
    if (&Of == &Interior && Shuffled[Id]) {
      Value *First = Loaded(Shuffled[Id]->First);
      Values[Id] = B.CreateShuffleVector(First, Loaded(Shuffled[Id]->Last),
                                         Shuffled[Id]->Lanes);
    } else if (N.Opcode == Op::Current)
      Values[Id] = valueOf(B, Current[N.Index]);
    else if (Value *Known = Given ? Given(Id) : nullptr)
      Values[Id] = Known;
    else if (Lanes > 1 && N.Opcode == Op::Gather && Lookups[Id])
      Lookups[Id]->emit(B, Args, Values);
    else
      Values.emit(Id);
  }
  for (auto [A, Variable] : zip(Of.Accumulators, Current))
    B.CreateStore(
        Active ? B.CreateSelect(Active, Values[A.Next], valueOf(B, Variable))
               : Values[A.Next],
        Variable);
  return Values;
}

/// Whether the lanes of each tap are neighbours, or all the same.
static bool hasOnlyDenseTaps(const Kernel &K) {
  return all_of(K.Streams, [](const stream::Stream &S) {
    return S.isContiguous() || !S.StrideInBytes[InnerDim].value_or(0);
  });
}

static bool masksTheRest(const Kernel &K, const Shape &S) {
  return S.Set.HasMasks && hasOnlyDenseTaps(K);
}

void RunEmitter::emitRest(Position At, Value *First, Value *End) {
  unsigned Lanes = masksTheRest(K, S) ? S.Lanes : 1;
  emitLoop(B, First, End, Lanes, {}, [&](Value *X) {
    At[InnerDim] = X;
    iterate(K, Lanes, At,
            Lanes > 1 ? B.CreateNot(lanesFrom(B, X, End, Lanes)) : nullptr);
  });
}

/// The column from First on where the first store is aligned, if that pays.
Value *RunEmitter::alignedFrom(Position At, Value *First, Value *End) {
  auto Store = find_if(Interior.Nodes,
                       [](const Node &N) { return N.Opcode == Op::Store; });
  // The tree of a sum must not depend on addresses.
  if (Store == Interior.Nodes.end() || !masksTheRest(K, S) ||
      !K.Accumulators.empty())
    return First;
  At[InnerDim] = First;
  Value *Address = B.CreatePtrToInt(
      Body(B, K, Args, S.Set, 1, At, nullptr).addressOf(*Store),
      B.getInt64Ty());
  Value *Skipped = B.CreateAnd(
      B.CreateLShr(B.CreateNeg(Address), Log2_32(bytesOf(Store->Ty))),
      S.Lanes - 1);
  return B.CreateSelect(
      B.CreateICmpSGE(B.CreateSub(End, First),
                      B.getInt64(MinVectorsToAlign * S.Lanes)),
      B.CreateAdd(First, Skipped), First);
}

void RunEmitter::emitVectorRow(const Position &At) {
  Value *First = Lo[InnerDim], *End = Hi[InnerDim];
  for (auto [Index, Cut] : enumerate(K.Cuts)) {
    bool IsLow = Cut.Near == stream::Cut::Low;
    if (Cut.Near == stream::Cut::Unknown)
      continue;
    if (Cut.Dim != InnerDim)
      End = B.CreateSelect(
          B.CreateICmpEQ(B.CreateICmpSGE(At[Cut.Dim], Args.cut(Index)),
                         B.getInt1(IsLow)),
          End, Lo[InnerDim]);
    else if (IsLow)
      First = min(max(First, Args.cut(Index)), Hi[InnerDim]);
    else
      End = min(End, Args.cut(Index));
  }
  End = max(First, End);
  First = alignedFrom(At, First, End);
  End = B.CreateAdd(First,
                    B.CreateAnd(B.CreateSub(End, First), -int64_t(S.Lanes)));

  if (First != Lo[InnerDim])
    emitRest(At, Lo[InnerDim], First);
  emitLoop(B, First, End, S.Lanes, {}, [&](Value *X) {
    iterate(Interior, S.Lanes, {At[0], At[RowDim], X}, nullptr);
  });
  emitRest(At, End, Hi[InnerDim]);
}

/// Runs the columns [First, End) of one row, and those that trail them in the
/// rows below it.
void RunEmitter::emitScalarRows(Position At, unsigned NumRows, Value *First,
                                Value *End) {
  auto PositionOf = [&](int64_t Row, Value *X) -> Position {
    return {At[0], plus(At[RowDim], Row), plus(X, -Row * S.Wave.Skew)};
  };
  std::vector<Recurrence> Recurrences;
  if (S.Plain)
    Recurrences = findRecurrences(K);
  // The first iteration's loads are made early, and only if it happens.
  SmallVector<Value *> Carried;
  for (unsigned Row = 0; Row < NumRows; ++Row)
    for (Recurrence R : Recurrences) {
      Body Start(B, K, Args, S.Set, 1, PositionOf(Row, First),
                 B.CreateICmpSLT(First, End));
      Start.emit(R.Load);
      Carried.push_back(Start[R.Load]);
    }
  emitLoop(B, First, End, 1, Carried, [&](Value *X) {
    for (unsigned Row = 0; Row < NumRows; ++Row) {
      auto OfRow = MutableArrayRef(Carried).slice(Row * Recurrences.size(),
                                                  Recurrences.size());
      Body Values = iterate(K, 1, PositionOf(Row, X), nullptr, [&](NodeId Id) {
        auto Found =
            find_if(Recurrences, [&](Recurrence R) { return R.Load == Id; });
        return Found == Recurrences.end() ? nullptr
                                          : OfRow[Found - Recurrences.begin()];
      });
      for (auto [R, Next] : zip(Recurrences, OfRow))
        Next = Values[K.Nodes[R.Store].Operands[0]];
    }
  });
}

/// Runs Wave.NumRows rows: the triangle that gives each its lead, the
/// wavefront, and the triangle that is left.
void RunEmitter::emitWave(const Position &At) {
  int64_t NumRows = S.Wave.NumRows;
  Value *Start = plus(Lo[InnerDim], (NumRows - 1) * S.Wave.Skew);
  auto Triangle = [&](bool Leading) {
    emitLoop(B, B.getInt64(0), B.getInt64(NumRows), 1, {}, [&](Value *Row) {
      Value *Slope = B.CreateSub(Leading ? Start : Hi[InnerDim],
                                 B.CreateMul(Row, B.getInt64(S.Wave.Skew)));
      emitScalarRows({At[0], B.CreateAdd(At[RowDim], Row)}, 1,
                     Leading ? Lo[InnerDim] : Slope,
                     Leading ? Slope : Hi[InnerDim]);
    });
  };
  Triangle(/*Leading=*/true);
  emitScalarRows(At, NumRows, Start, Hi[InnerDim]);
  Triangle(/*Leading=*/false);
}

void RunEmitter::emitPlane(Value *Plane) {
  Value *First = Lo[RowDim];
  if (int64_t NumRows = S.Wave.NumRows; NumRows > 1) {
    Value *Count =
        B.CreateSelect(B.CreateICmpSGT(B.CreateSub(Hi[InnerDim], Lo[InnerDim]),
                                       B.getInt64(NumRows * S.Wave.Skew)),
                       B.CreateSub(Hi[RowDim], First), B.getInt64(0));
    First = B.CreateAdd(
        First, B.CreateSub(Count, B.CreateURem(Count, B.getInt64(NumRows))));
    emitLoop(B, Lo[RowDim], First, NumRows, {},
             [&](Value *Row) { emitWave({Plane, Row}); });
  }
  emitLoop(B, First, Hi[RowDim], 1, {}, [&](Value *Row) {
    if (S.Lanes > 1)
      emitVectorRow({Plane, Row});
    else
      emitScalarRows({Plane, Row}, 1, Lo[InnerDim], Hi[InnerDim]);
  });
}

void RunEmitter::emit() {
  startAccumulators();
  emitLoop(B, Lo[0], Hi[0], 1, {}, [&](Value *Plane) { emitPlane(Plane); });
  finishAccumulators();
  B.CreateRetVoid();
  finishFunction(*B.GetInsertBlock()->getParent());
}

/// The most lanes that keep the kernel's meaning.
static unsigned safeLanesOf(const Kernel &K) {
  if (!K.Rank || any_of(K.Accumulators, [](auto &A) { return !A.Fold; }) ||
      any_of(K.Nodes, [&](const Node &N) {
        return N.Opcode == Op::Store && !K.Streams[N.Index].varies(InnerDim);
      }))
    return 1;
  return bit_floor(K.SafeWidth);
}

static unsigned lanesFor(const Kernel &K, const Isa &Set, const Options &Opts) {
  unsigned Widest = 0;
  for (const Node &N : K.Nodes)
    if (classOf(N.Opcode) == stream::OpClass::Memory &&
        (N.isIndirect() || K.Streams[N.Index].varies(InnerDim)))
      Widest = std::max(Widest, bytesOf(N.Ty));
  return std::min(safeLanesOf(K),
                  Set.lanesFor(Widest ? Widest : 8, Opts.VectorLength));
}

bool sluice::overlapsIterations(const Kernel &K) {
  return safeLanesOf(K) > 1 || planWavefront(K).NumRows > 1;
}

/// The versions for plain strides, the widest first.
static SmallVector<Shape, 3> shapesOf(const Module &Host, const Kernel &K,
                                      const Options &Opts) {
  SmallVector<Isa, 3> Sets = isasFor(Host, K);
  // The rounding of a sum depends on the lanes, and must not on the processor.
  bool Rounds = any_of(K.Accumulators, [](const stream::Accumulator &A) {
    return A.Fold == Op::FAdd || A.Fold == Op::FMul;
  });
  if (Rounds || lanesFor(K, Sets.front(), Opts) == 1)
    Sets.erase(Sets.begin(), Sets.end() - 1);
  SmallVector<Shape, 3> Shapes;
  for (const Isa &Set : Sets) {
    unsigned Lanes = lanesFor(K, Set, Opts);
    Shapes.push_back(
        {Set, Lanes, Lanes == 1 ? planWavefront(K) : Wavefront(), true});
  }
  return Shapes;
}

/// Whether the launch's strides are as Shape::Plain says.
static Value *hasPlainStrides(IRBuilderBase &B, const Kernel &K,
                              const Arguments &Args) {
  Value *Plain = nullptr;
  for (auto [Index, S] : enumerate(K.Streams)) {
    if (!S.StrideInBytes[InnerDim])
      Plain = bothMasks(B, Plain,
                        B.CreateICmpEQ(Args.stride(Index, InnerDim),
                                       B.getInt64(bytesOf(S.Ty))));
    if (K.Ordered && !S.StrideInBytes[RowDim])
      Plain =
          bothMasks(B, Plain, B.CreateIsNotNull(Args.stride(Index, RowDim)));
  }
  return Plain;
}

RunFunction sluice::emitRun(Module &Host, const Kernel &K,
                            const Options &Opts) {
  IRBuilder<> B(Host.getContext());
  Type *Pointer = B.getPtrTy();
  auto *Ty =
      FunctionType::get(B.getVoidTy(), {Pointer, Pointer, Pointer}, false);
  auto EmitVersion = [&](const Shape &S) {
    Function *F = S.Set.createFunction(Host, Ty, "sluice.run." + K.Name);
    F->addFnAttr(Attribute::NoInline);
    RunEmitter(*F, K, S).emit();
    return F;
  };
  SmallVector<Shape, 3> Shapes = shapesOf(Host, K, Opts);
  const Shape &Own = Shapes.back();
  RunFunction Result{Own.Set.createFunction(Host, Ty, "sluice.run." + K.Name),
                     Own.Lanes};
  Function *Entry = Result.Entry;
  B.SetInsertPoint(BasicBlock::Create(B.getContext(), "entry", Entry));
  auto Jump = [&](const Shape &S) {
    B.CreateCall(EmitVersion(S),
                 {Entry->getArg(0), Entry->getArg(1), Entry->getArg(2)})
        ->setTailCall();
    B.CreateRetVoid();
  };
  auto JumpIf = [&](Value *Condition, const Shape &S) {
    auto *Taken = BasicBlock::Create(B.getContext(), "version", Entry);
    auto *Other = BasicBlock::Create(B.getContext(), "other", Entry);
    B.CreateCondBr(Condition, Taken, Other);
    B.SetInsertPoint(Taken);
    Jump(S);
    B.SetInsertPoint(Other);
  };

  if (Value *Plain = hasPlainStrides(B, K, Arguments(B, K, Entry->getArg(0))))
    JumpIf(B.CreateNot(Plain), {Own.Set});
  for (const Shape &S : drop_end(Shapes)) {
    Value *Supported =
        B.CreateLoad(B.getInt32Ty(),
                     Host.getOrInsertGlobal("sluice_cpu_isa", B.getInt32Ty()));
    JumpIf(B.CreateICmpUGE(Supported, B.getInt32(S.Set.Level)), S);
  }
  Jump(Own);
  finishFunction(*Entry);

  if (Shapes.size() > 1) {
    SmallVector<uint32_t> Lanes;
    for (const Shape &S : reverse(Shapes))
      Lanes.push_back(S.Lanes);
    Result.Wider =
        embedConstant(Host, ConstantDataArray::get(B.getContext(), Lanes));
  }
  return Result;
}
