// The rows of a kernel whose iterations may run twice. A whole vector at each
// end overlaps the aligned middle, and so nothing needs a mask.

#include "LoopEmitter.h"
#include "Twins.h"
#include "llvm/Analysis/VectorUtils.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::cpu;
using stream::InnerDim;
using stream::Kernel;
using stream::Node;
using stream::NodeId;
using stream::Op;

/// In nodes.
constexpr size_t SmallKernel = 40;

/// A masked store of AVX takes longer than all else in a small kernel.
static bool masksShortRows(const Kernel &K, const Version &S) {
  return (S.Set.VectorInBytes == 64 || K.Nodes.size() > SmallKernel) &&
         any_of(K.Nodes, [&](const Node &N) {
           return N.isTap() && K.Streams[N.Index].varies(InnerDim) &&
                  S.Set.masks(bytesOf(N.Ty));
         });
}

/// Large arrays start at the same place in a page. A load then waits for a
/// store that only looks alike, and on some processors their lines evict each
/// other. So a small 3-D stencil stores a pair of vectors late. Others would
/// lose more: they lack the registers, or have a window when their arrays are
/// large.
static std::optional<NodeId> findLateStore(const Kernel &K) {
  auto Writes = std::mem_fn(&Node::writes);
  auto IsAside = [](const Node &N) { return N.isTap() && N.Offset[InnerDim]; };
  if (K.Rank != stream::NumDims || K.Nodes.size() > SmallKernel ||
      count_if(K.Nodes, Writes) != 1 || none_of(K.Nodes, IsAside))
    return std::nullopt;
  return find_if(K.Nodes, Writes) - K.Nodes.begin();
}

/// Whether each vector waits for one long chain of arithmetic, as in a filter
/// with many taps. The processor cannot see from there to the next vector.
static bool isOneChain(const Kernel &K) {
  constexpr unsigned LeastLength = 24, MostOperationsInLink = 3;
  std::vector<unsigned> Lengths;
  unsigned NumOperations = 0;
  for (auto [N, IsSame] : zip(K.Nodes, findRowInvariants(K))) {
    const bool Counts = !IsSame && isFloat(N.Ty) && !N.isTap();
    unsigned Longest = 0;
    for (NodeId Operand : N.Operands)
      Longest = std::max(Longest, Lengths[Operand]);
    Lengths.push_back(Longest + Counts);
    NumOperations += Counts;
  }
  const unsigned Length = *max_element(Lengths);
  return Length >= LeastLength &&
         NumOperations <= MostOperationsInLink * Length;
}

/// For the middle of a row. With two, each tap uses up its cache line at once,
/// before the others evict it: rows and planes that are a power of two apart
/// all share one set. Four hide the latency of a chain.
unsigned LoopEmitter::vectorsInStep() const {
  // Beyond these, the spills and the time to compile are not worth it.
  constexpr size_t MaxNodes = 200, MaxNodesInChain = 800;
  int64_t NumIndirect =
      count_if(Interior.Nodes, std::mem_fn(&Node::isIndirect));
  for (const Lookup &Tables : Plans.at(&Interior).Lookups)
    NumIndirect -= Tables.numPermuted();
  if (!S.MayWiden || NumIndirect || !findSkips(Interior).empty() ||
      any_of(Interior.Nodes,
             [](const Node &N) { return N.Mask != stream::NoNode; }))
    return 1;
  if (Interior.Nodes.size() <= MaxNodesInChain && K.Tables.empty() &&
      isOneChain(Interior))
    return 4;
  return S.Set.VectorInBytes < 64 && Interior.Nodes.size() <= MaxNodes ? 2 : 1;
}

/// The values of twins in several vectors. Only the last twin and the start of
/// the first are computed.
DenseMap<NodeId, Value *> LoopEmitter::shareTwins(const Position &At,
                                                  int Lanes) {
  DenseMap<NodeId, Value *> Shared;
  for (const Twins &Each : findTwins(Interior, S.Lanes)) {
    auto [Low, First] = *Each.begin();
    auto [High, Last] = *Each.rbegin();
    Body Ends = evaluate({First, Last}, At, Lanes);
    for (auto [Column, Id] : Each) {
      SmallVector<int, 32> Picks;
      for (int64_t Cell = Column; Cell != Column + Lanes; ++Cell)
        Picks.push_back(Cell < High ? Cell - Low : Lanes + Cell - High);
      Shared[Id] = B.CreateShuffleVector(Ends[First], Ends[Last], Picks);
    }
  }
  return Shared;
}

/// Runs a vector, but for its stores to arrays that are read. Returns its
/// column, and then the value and any mask of each such store.
SmallVector<Value *> LoopEmitter::updatesOf(const Position &At, unsigned Lanes,
                                            ArrayRef<UniformCase> Choices) {
  const DenseMap<NodeId, Value *> Shared =
      Lanes > S.Lanes ? shareTwins(At, Lanes) : DenseMap<NodeId, Value *>();
  Body Values = iterate(
      Interior, Lanes, At, nullptr,
      [&](NodeId Id) {
        return is_contained(Updates, Id) ? At[InnerDim] : Shared.lookup(Id);
      },
      1, Choices);
  SmallVector<Value *> Own = {At[InnerDim]};
  for (NodeId Id : Updates)
    for (NodeId Operand :
         {Interior.Nodes[Id].Operands[0], Interior.Nodes[Id].Mask})
      if (Operand != stream::NoNode)
        Own.push_back(Values[Operand]);
  return Own;
}

/// Runs the vector at At, and then the updates that the one before it has Left,
/// if any. It leaves its own, as the next vector may overlap it and must see
/// the old values.
void LoopEmitter::emitOverlapping(const Position &At, unsigned Lanes,
                                  SmallVectorImpl<Value *> &Left,
                                  ArrayRef<UniformCase> Choices) {
  SmallVector<Value *> Own = updatesOf(At, Lanes, Choices);
  if (!Left.empty())
    emitUpdates(At, Lanes, Left);
  // In place, as a loop may be carrying it.
  Left.resize(Own.size());
  copy(Own, Left.begin());
}

/// Runs the pairs from At to End. Each is stored after the next has run.
void LoopEmitter::emitLatePairs(Position At, Value *End,
                                SmallVectorImpl<Value *> &Left) {
  // At first, what is left stands for both halves.
  const size_t InHalf = Left.size();
  SmallVector<Value *> Halves(Left.begin(), Left.end());
  append_range(Halves, Left);
  emitLoop(B, At[InnerDim], End, 2 * S.Lanes, Halves, [&](Value *X) {
    At[InnerDim] = X;
    prefetch(At);
    const SmallVector<Value *> Both = updatesOf(At, 2 * S.Lanes);
    for (unsigned Half : {0, 1}) {
      const auto Own = MutableArrayRef(Halves).slice(Half * InHalf, InHalf);
      emitUpdates(At, S.Lanes, Own);
      Own.front() = plus(X, Half * S.Lanes);
      for (auto [Part, Whole] : drop_begin(zip(Own, Both)))
        Part = B.CreateShuffleVector(
            Whole, createSequentialMask(Half * S.Lanes, S.Lanes, 0));
    }
  });
  emitUpdates(At, S.Lanes, ArrayRef(Halves).take_front(InHalf));
  copy(drop_begin(Halves, InHalf), Left.begin());
}

void LoopEmitter::emitUpdates(Position At, unsigned Lanes,
                              ArrayRef<Value *> Left) {
  At[InnerDim] = Left.consume_front();
  Body Values(B, Interior, Args, S.Set, Lanes, At, nullptr);
  for (NodeId Id : Updates) {
    for (NodeId Operand :
         {Interior.Nodes[Id].Operands[0], Interior.Nodes[Id].Mask})
      if (Operand != stream::NoNode)
        Values[Operand] = Left.consume_front();
    Node Plain = Interior.Nodes[Id];
    const NodeId Mask = std::exchange(Plain.Mask, stream::NoNode);
    if (Cases.empty() || Mask == stream::NoNode || Lanes != S.Lanes)
      Values.emit(Id);
    else
      emitIf(
          B, B.CreateAndReduce(B.CreateFreeze(Values[Mask])),
          [&] { Values.store(Plain); }, [&] { Values.emit(Id); });
  }
}

/// Runs from column Next on, as far as groups of vectors fit before the last
/// vector of the row. Returns the next column.
Value *LoopEmitter::emitGroups(Position At, Value *Next, int64_t NumVectors,
                               SmallVectorImpl<Value *> &Left) {
  const int64_t Lanes = S.Lanes;
  auto Column = [&](Value *X) { return Position{At[0], At[RowDim], X}; };
  Value *Start =
      B.CreateAdd(Next, B.CreateAnd(toAligned(Column(Next), 2 * Lanes), Lanes));
  // Updates that are made at once must not reach the last vector.
  const bool IsLate = NumVectors == 2 && findLateStore(Interior);
  Value *Room = plus(B.CreateSub(Hi[InnerDim], Start),
                     IsLate || Updates.empty() ? -1 : -Lanes);
  Value *End = B.CreateAdd(Start, B.CreateAnd(Room, -NumVectors * Lanes));
  emitLoop(B, Next, Start, Lanes, Left,
           [&](Value *X) { emitOverlapping(Column(X), Lanes, Left); });
  if (IsLate)
    emitLatePairs(Column(Start), End, Left);
  else
    emitLoop(B, Start, End, NumVectors * Lanes, {}, [&](Value *X) {
      prefetch(Column(X));
      const DenseMap<NodeId, Value *> Shared =
          shareTwins(Column(X), NumVectors * Lanes);
      iterate(Interior, NumVectors * Lanes, Column(X), nullptr,
              [&](NodeId Id) { return Shared.lookup(Id); });
    });
  return End;
}

/// For a row of a vector or more. Masks are slow on some processors, and on all
/// a load waits long for a masked store beside it. InPasses is null if the
/// kernel has none.
void LoopEmitter::emitOverlappingRow(const Position &At, Value *InPasses) {
  auto Column = [&](Value *X) { return Position{At[0], At[RowDim], X}; };
  Value *First = Lo[InnerDim], *Last = plus(Hi[InnerDim], -int64_t(S.Lanes));
  Value *Length = B.CreateSub(Hi[InnerDim], First);
  Value *Overlap = B.CreateAnd(
      B.CreateNeg(toAlignedIfLong(Column(First), Length)), S.Lanes - 1);
  AllocaInst *Next =
      createVariable(B, B.CreateSub(plus(First, S.Lanes), Overlap));
  SmallVector<Value *> Left;
  emitOverlapping(Column(First), S.Lanes, Left);
  Value *IsLong =
      B.CreateICmpSGE(Length, B.getInt64(VectorsInLongRow * S.Lanes));
  // Passes store at once, and so must not reach the last vector. What is Left
  // waits until they are through.
  if (InPasses) {
    emitIf(B, InPasses, [&] {
      Value *Start = valueOf(B, Next);
      Value *End = B.CreateAdd(
          Start, B.CreateAnd(B.CreateSub(Last, Start), -int64_t(S.Lanes)));
      emitPasses(At, Start, End);
      B.CreateStore(End, Next);
    });
    IsLong = B.CreateAnd(IsLong, B.CreateNot(InPasses));
  }
  const unsigned InStep = vectorsInStep();
  if (InStep > 1)
    emitIfCarrying(B, IsLong, Left, [&] {
      B.CreateStore(emitGroups(At, valueOf(B, Next), InStep, Left), Next);
    });
  emitLoop(B, valueOf(B, Next), Last, S.Lanes, Left, [&](Value *X) {
    if (InStep == 1)
      prefetch(Column(X));
    emitOverlapping(Column(X), S.Lanes, Left, Cases);
  });
  emitOverlapping(Column(Last), S.Lanes, Left);
  emitUpdates(At, S.Lanes, Left);
}

/// For rows of less than twice Lanes, without masks: two narrower vectors that
/// overlap.
void LoopEmitter::emitShortRows(Value *Length, unsigned Lanes) {
  // Each width is more code to compile.
  constexpr unsigned ManyLanes = 8;
  if (Lanes < ManyLanes &&
      !(S.Set.HasMasks && Lanes > 1 && 2 * Lanes == S.Lanes))
    return emitRows([&](Position At) {
      emitLoop(B, Lo[InnerDim], Hi[InnerDim], 1, {}, [&](Value *X) {
        At[InnerDim] = X;
        iterate(K, 1, At, nullptr);
      });
    });
  auto EmitRow = [&](Position At) {
    SmallVector<Value *> Left;
    emitOverlapping(At, Lanes, Left);
    At[InnerDim] = plus(Hi[InnerDim], -int64_t(Lanes));
    emitOverlapping(At, Lanes, Left);
    emitUpdates(At, Lanes, Left);
  };
  emitIf(
      B, B.CreateICmpSGE(Length, B.getInt64(Lanes)), [&] { emitRows(EmitRow); },
      [&] { emitShortRows(Length, Lanes / 2); });
}

/// Makes one row of a plane, if in every stream each row starts where the one
/// above it ends.
void LoopEmitter::joinRows() {
  if (K.Rank < 2 || K.Interleaved || !K.Cuts.empty() ||
      any_of(K.Nodes, [](const Node &N) { return N.Opcode == Op::Counter; }))
    return;
  Value *Length = B.CreateSub(Hi[InnerDim], Lo[InnerDim]);
  Value *NumRows = B.CreateSub(Hi[RowDim], Lo[RowDim]);
  Value *Join = B.CreateICmpSGT(NumRows, B.getInt64(1));
  for (unsigned Stream = 0; Stream < K.Streams.size(); ++Stream)
    Join = B.CreateAnd(
        Join,
        B.CreateICmpEQ(Args.stride(Stream, RowDim),
                       B.CreateMul(Length, Args.stride(Stream, InnerDim))));
  Hi[InnerDim] = B.CreateSelect(
      Join, B.CreateAdd(Lo[InnerDim], B.CreateMul(Length, NumRows)),
      Hi[InnerDim]);
  Hi[RowDim] = B.CreateSelect(Join, plus(Lo[RowDim], 1), Hi[RowDim]);
}

void LoopEmitter::emitRows(function_ref<void(const Position &)> EmitRow) {
  emitLoop(B, Lo[0], Hi[0], 1, {}, [&](Value *Plane) {
    emitLoop(B, Lo[RowDim], Hi[RowDim], 1, {}, [&](Value *Row) {
      const Position At = {Plane, Row, Lo[InnerDim]};
      inRow(At, [&] { EmitRow(At); });
    });
  });
}

void LoopEmitter::emitOverlappingRows() {
  if (std::optional<NodeId> Late = findLateStore(Interior);
      Late && vectorsInStep() == 2)
    Updates = {*Late};
  preparePasses();
  joinRows();
  const bool HasMasks = masksShortRows(K, S);
  Value *Length = B.CreateSub(Hi[InnerDim], Lo[InnerDim]);
  // One vector is cheaper with a mask than twice.
  Value *IsLong = B.CreateICmpSGT(Length, B.getInt64(S.Lanes - !HasMasks));
  emitIf(B, IsLong, [&] {
    Value *InPasses = nullptr;
    if (!Passes.All.empty())
      emitIfCarrying(
          B, B.CreateICmpSGE(Length, B.getInt64(VectorsInLongRow * S.Lanes)),
          InPasses, [&] { InPasses = gainsByPasses(Lo); });
    emitRows([&](const Position &At) { emitOverlappingRow(At, InPasses); });
  });
  emitIf(B, B.CreateNot(IsLong), [&] {
    if (!HasMasks)
      return emitShortRows(Length, S.Lanes / 2);
    emitRows([&](const Position &At) {
      iterate(K, S.Lanes, At,
              B.CreateNot(lanesFrom(B, Lo[InnerDim], Hi[InnerDim], S.Lanes)));
    });
  });
}
