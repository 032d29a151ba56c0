// Emits the loops of one kernel over a box. Each row is split three ways:
//
//   | rest | whole vectors of the interior, aligned, without cuts | rest |
//
// The rest is masked vectors where the processor has masks, and single
// iterations elsewhere. OverlappingRows.cpp has rows that need no rest, and
// ColourRows.cpp the middle of a red-black sweep. A kernel that allows no lanes
// runs as a wavefront if it can.

#include "Colours.h"
#include "LoopEmitter.h"
#include "sluice/Schedule/Interior.h"
#include "sluice/Stream/InPlace.h"
#include "sluice/Stream/Lowering.h"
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
/// A wavefront takes its full skew if a row is this many times its lead.
constexpr int64_t MinLeadsInRow = 5;
/// What a high wavefront leaves over runs in low ones.
constexpr int64_t RowsInLastWaves = 3;
constexpr int64_t PrefetchDistanceInBytes = 1024;

/// Whether the lanes of a tap are neighbours, or all the same.
static bool isDense(const stream::Stream &S) {
  return S.isContiguous() || !S.StrideInBytes[InnerDim].value_or(0);
}

static bool hasOnlyDenseTaps(const Kernel &K) {
  return all_of(K.Streams, isDense);
}

/// Whether a vector should hold the cells of one colour of a red-black sweep.
/// Neighbouring lanes never agree on their mask, which is dear unless the
/// processor has one for each tap.
static bool partsColours(const Kernel &K, const Version &S) {
  if (!K.Interleaved || !K.Accumulators.empty() || !hasOnlyDenseTaps(K))
    return false;
  std::vector<NodeId> Masks;
  for (const Node &N : K.Nodes)
    if (N.isTap() && N.Mask != stream::NoNode && !S.Set.masks(bytesOf(N.Ty)))
      Masks.push_back(N.Mask);
  return readsColumn(K, Masks);
}

LoopEmitter::LoopEmitter(Function &F, const Kernel &Whole, const Version &S)
    : B(BasicBlock::Create(F.getContext(), "entry", &F)),
      Guard(Whole, S.Wave.NumRows == 1), K(Guard.Form),
      Interior(schedule::specializeToInterior(K)), S(S),
      Args(B, K, F.getArg(0)), PartsColours(partsColours(K, S)) {
  if (S.Strides == Version::Dense)
    Args.assumeDense(K);
  Args.assumeMembers(S.Members);
  for (unsigned Dim = 0; Dim < NumDims; ++Dim) {
    auto Bound = [&](unsigned Word, int64_t Unused) -> Value * {
      if (Dim < K.firstDim())
        return B.getInt64(Unused);
      return loadWord(B, F.getArg(1), Word);
    };
    Lo[Dim] = Bound(Dim, 0);
    Hi[Dim] = Bound(NumDims + Dim, 1);
  }
  for (Position *End : {&Lo, &Hi})
    End->back() = B.CreateMul(End->back(), B.getInt64(S.NumMembers));
  prepare(K);
  prepare(Interior);
  prepareCases();
  SmallDenseSet<uint64_t> Read;
  for (const Node &N : Interior.Nodes)
    if (N.Opcode == Op::Load)
      Read.insert(N.Index);
  std::vector<bool> InPlace = stream::findInPlaceStreams(K);
  for (auto [Id, N] : enumerate(Interior.Nodes))
    if (N.Opcode == Op::Store && (Read.contains(N.Index) || InPlace[N.Index]))
      Updates.push_back(Id);
  // The masks of AVX-512 cost nothing.
  if (K.Interleaved && hasOnlyDenseTaps(K) && S.Set.VectorInBytes != 64)
    ColourTests = findColourTests(Interior);
}

Value *LoopEmitter::accumulator(unsigned Index) {
  return wordAt(B, B.GetInsertBlock()->getParent()->getArg(2), Index);
}

void LoopEmitter::startAccumulators() {
  for (auto [Index, A] : enumerate(K.Accumulators)) {
    Totals.push_back(createVariable(
        B,
        fromWord(B, B.CreateLoad(B.getInt64Ty(), accumulator(Index)), A.Ty)));
    if (S.Lanes > 1)
      Partials.push_back(createVariable(
          B, B.CreateVectorSplat(
                 S.Lanes,
                 fromWord(B, B.getInt64(A.Fold ? identityOf(*A.Fold, A.Ty) : 0),
                          A.Ty))));
  }
  if (std::optional<Chains> Found = S.Lanes > 1 ? findChains(K) : std::nullopt)
    InOrder.emplace(B, K, std::move(*Found), S.Lanes, Totals);
}

void LoopEmitter::finishAccumulators() {
  if (InOrder)
    InOrder->finish();
  for (auto [Index, A] : enumerate(K.Accumulators)) {
    Value *Total = valueOf(B, Totals[Index]);
    if (S.Lanes > 1 && A.Fold) {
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

static bool masksTheRest(const Kernel &K, const Version &S) {
  return S.Set.HasMasks && hasOnlyDenseTaps(K);
}

/// Whether all iterations of a row are alike, and one may run twice at little
/// cost.
static bool mayOverlap(const Kernel &K) {
  return !K.Ordered && K.Accumulators.empty() &&
         all_of(K.Cuts,
                [](const stream::Cut &C) {
                  return C.Dim != InnerDim && C.Near == stream::Cut::Unknown;
                }) &&
         all_of(K.Streams,
                [](const stream::Stream &S) {
                  return isDense(S) ||
                         S.StrideInBytes[InnerDim] == -int64_t(bytesOf(S.Ty));
                }) &&
         callsInRow(K).empty() && none_of(K.Nodes, [](const Node &N) {
           return N.Opcode == Op::Scatter;
         });
}

/// Whether it computes little, and all its taps go lane by lane, as between
/// arrays of structs. Vectors would only be filled and emptied.
static bool mostlyMoves(const Kernel &K) {
  constexpr int64_t WidestChannels = 4;
  SmallVector<NodeId> Stores;
  for (auto [Id, N] : enumerate(K.Nodes))
    if (N.writes())
      Stores.push_back(Id);
  size_t NumTaps = 0, NumOperations = 0;
  for (auto [N, IsNeeded] : zip(K.Nodes, K.slice(Stores))) {
    if (!IsNeeded || classOf(N.Opcode) == stream::OpClass::Leaf)
      continue;
    if (N.Mask != stream::NoNode ||
        (N.isTap() && K.Streams[N.Index].StrideInBytes[InnerDim].value_or(0) <=
                          WidestChannels * bytesOf(N.Ty)))
      return false;
    ++(N.isTap() ? NumTaps : NumOperations);
  }
  return K.Accumulators.empty() && 2 * NumOperations < NumTaps;
}

/// The tap of each stream that meets its cells first. None in a small kernel,
/// where the processor itself runs far enough ahead.
static SmallVector<const Node *> tapsToPrefetch(const Kernel &K) {
  constexpr size_t NodesForPrefetch = 12;
  SmallVector<const Node *> Leading(K.Streams.size());
  for (const Node &N : K.Nodes)
    if (N.isTap() &&
        K.Streams[N.Index].StrideInBytes[InnerDim].value_or(bytesOf(N.Ty)) ==
            bytesOf(N.Ty) &&
        (!Leading[N.Index] || Leading[N.Index]->Offset < N.Offset))
      Leading[N.Index] = &N;
  erase(Leading, nullptr);
  const size_t Work = count_if(K.Nodes, [](const Node &N) {
    return classOf(N.Opcode) != stream::OpClass::Leaf;
  });
  if (Leading.size() * NodesForPrefetch > Work)
    Leading.clear();
  return Leading;
}

void LoopEmitter::prefetch(const Position &At) {
  Body Here(B, K, Args, S.Set, 1, At, nullptr);
  for (const Node *Tap : tapsToPrefetch(Interior))
    emitPrefetch(B, B.CreatePtrAdd(Here.addressOf(*Tap),
                                   B.getInt64(PrefetchDistanceInBytes)));
}

void LoopEmitter::emitRest(Position At, Value *First, Value *End) {
  unsigned Lanes = masksTheRest(K, S) ? S.Lanes : 1;
  emitLoop(B, First, End, Lanes, {}, [&](Value *X) {
    At[InnerDim] = X;
    iterate(K, Lanes, At,
            Lanes > 1 ? B.CreateNot(lanesFrom(B, X, End, Lanes)) : nullptr);
  });
}

/// How many cells after At the first store is aligned to so many lanes.
Value *LoopEmitter::toAligned(const Position &At, unsigned Lanes) {
  auto Store = find_if(Interior.Nodes,
                       [](const Node &N) { return N.Opcode == Op::Store; });
  if (Store == Interior.Nodes.end())
    return B.getInt64(0);
  Value *Address = B.CreatePtrToInt(
      Body(B, K, Args, S.Set, 1, At, nullptr).addressOf(*Store),
      B.getInt64Ty());
  return B.CreateAnd(
      B.CreateLShr(B.CreateNeg(Address), Log2_32(bytesOf(Store->Ty))),
      Lanes - 1);
}

/// The same for a vector, if that pays in a row of this length; or else 0.
Value *LoopEmitter::toAlignedIfLong(const Position &At, Value *Length) {
  Value *Pays =
      B.CreateICmpSGE(Length, B.getInt64(MinVectorsToAlign * S.Lanes));
  return B.CreateAnd(toAligned(At, S.Lanes),
                     B.CreateSExt(Pays, B.getInt64Ty()));
}

void LoopEmitter::emitVectorRow(const Position &At) {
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
  const int64_t Step = PartsColours || !ColourTests.empty() ? 2 : 1;
  // The tree of a sum must not depend on addresses.
  if (masksTheRest(K, S) && Step == 1 &&
      (K.Accumulators.empty() || (InOrder && !roundsByLanes(K))))
    First = B.CreateAdd(First, toAlignedIfLong({At[0], At[RowDim], First},
                                               B.CreateSub(End, First)));
  End =
      B.CreateAdd(First, B.CreateAnd(B.CreateSub(End, First), -Step * S.Lanes));

  const unsigned Lanes = mostlyMoves(Interior) ? 1 : S.Lanes;
  if (First != Lo[InnerDim])
    emitRest(At, Lo[InnerDim], First);
  if (Step == 2)
    emitIf(B, B.CreateICmpSLT(First, End),
           [&] { emitColours(At, First, End); });
  else
    emitLoop(B, First, End, Lanes, {}, [&](Value *X) {
      prefetch({At[0], At[RowDim], X});
      iterate(Interior, Lanes, {At[0], At[RowDim], X}, nullptr, nullptr, 1,
              Cases);
    });
  emitRest(At, End, Hi[InnerDim]);
}

/// Runs the columns [First, End) of one row, and those that trail them in the
/// rows below it.
void LoopEmitter::emitScalarRows(Position At, unsigned NumRows, int64_t Skew,
                                 Value *First, Value *End) {
  auto PositionOf = [&](int64_t Row, Value *X) -> Position {
    return {At[0], plus(At[RowDim], Row), plus(X, -Row * Skew)};
  };
  std::vector<Recurrence> Recurrences;
  if (S.Strides != Version::Any)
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

/// Runs some rows: the triangle that gives each its lead, the
/// wavefront, and the triangle that is left.
void LoopEmitter::emitWave(const Position &At, int64_t NumRows, int64_t Skew) {
  Value *Start = plus(Lo[InnerDim], (NumRows - 1) * Skew);
  auto Triangle = [&](bool Leading) {
    emitLoop(B, B.getInt64(0), B.getInt64(NumRows), 1, {}, [&](Value *Row) {
      Value *Slope = B.CreateSub(Leading ? Start : Hi[InnerDim],
                                 B.CreateMul(Row, B.getInt64(Skew)));
      emitScalarRows({At[0], B.CreateAdd(At[RowDim], Row)}, 1, 0,
                     Leading ? Lo[InnerDim] : Slope,
                     Leading ? Slope : Hi[InnerDim]);
    });
  };
  Triangle(/*Leading=*/true);
  emitScalarRows(At, NumRows, Skew, Start, Hi[InnerDim]);
  Triangle(/*Leading=*/false);
}

void LoopEmitter::emitPlane(Value *Plane) {
  Value *First = Lo[RowDim];
  auto EmitWaves = [&](int64_t NumRows, int64_t Skew, int64_t NumLeads) {
    Value *Count =
        B.CreateSelect(B.CreateICmpSGT(B.CreateSub(Hi[InnerDim], Lo[InnerDim]),
                                       B.getInt64(NumLeads * NumRows * Skew)),
                       B.CreateSub(Hi[RowDim], First), B.getInt64(0));
    Value *End = B.CreateAdd(
        First, B.CreateSub(Count, B.CreateURem(Count, B.getInt64(NumRows))));
    emitLoop(B, std::exchange(First, End), End, NumRows, {},
             [&](Value *Row) { emitWave({Plane, Row}, NumRows, Skew); });
  };
  const int64_t NumRows = S.Wave.NumRows;
  if (NumRows > 1 && S.Wave.Skew != S.Wave.LeastSkew)
    EmitWaves(NumRows, S.Wave.Skew, MinLeadsInRow);
  if (NumRows > 1)
    EmitWaves(NumRows, S.Wave.LeastSkew, 1);
  if (NumRows > 2 * RowsInLastWaves)
    EmitWaves(RowsInLastWaves, S.Wave.LeastSkew, 1);
  emitLoop(B, First, Hi[RowDim], 1, {}, [&](Value *Row) {
    inRow({Plane, Row, Lo[InnerDim]}, [&] {
      if (S.Lanes > 1)
        emitVectorRow({Plane, Row});
      else
        emitScalarRows({Plane, Row}, 1, 0, Lo[InnerDim], Hi[InnerDim]);
    });
  });
}

void LoopEmitter::emit() {
  startAccumulators();
  // What comes before a row may trap or set errno.
  emitIf(B, B.CreateICmpSLT(Lo[InnerDim], Hi[InnerDim]), [&] {
    if (S.Lanes > 1 && mayOverlap(K) && Guard.Limits.empty() && !PartsColours &&
        ColourTests.empty())
      emitOverlappingRows();
    else
      emitLoop(B, Lo[0], Hi[0], 1, {}, [&](Value *Plane) { emitPlane(Plane); });
  });
  finishAccumulators();
  B.CreateRetVoid();
  finishFunction(*B.GetInsertBlock()->getParent());
}

bool cpu::roundsByLanes(const Kernel &K) {
  return any_of(K.Accumulators, [](const stream::Accumulator &A) {
    return A.Fold == Op::FAdd || A.Fold == Op::FMul;
  });
}

void cpu::emitLoops(Function &F, const Kernel &K, const Version &S) {
  LoopEmitter(F, K, S).emit();
}
