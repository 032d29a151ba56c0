// The loop of fused code. It is emitted twice: tiles in the interior run every
// stage on every cell, and LLVM then drops the copies and the old versions;
// tiles at an edge choose between the new and the old version for each cell.

#include "Tile.h"
#include "sluice/Stream/Lowering.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::gpu;
using namespace sluice::schedule;
using stream::InnerDim;
using stream::Node;
using stream::NodeId;
using stream::Op;

namespace {
enum class Zone { Interior, Edge };

class March {
public:
  March(Builder &B, const Schedule &C, const FusedWords &Words, Tile &T,
        Value *Shared, Zone Where)
      : B(B), C(C), Warps(std::get<WarpStorage>(C.Storage)), P(C.P),
        Words(Words), T(T), Shared(Shared), AtEdge(Where == Zone::Edge) {}

  void emit();

private:
  /// A cell of a version: the tick at which it appears, counted from the start
  /// of this trip of the loop, and its row and column in the thread's part.
  struct Slot {
    VersionId Version;
    int Tick, Y, X;
    bool operator<(const Slot &O) const {
      return std::tie(Version, Tick, Y, X) <
             std::tie(O.Version, O.Tick, O.Y, O.X);
    }
  };

  int lagOf(VersionId V) const { return C.Lines[V].Lag[C.march()]; }
  Value *planeAt(int Tick, int Lag) { return T.plus(Clock, Tick - Lag); }
  Value *valueOf(Slot At);
  void setRow(VersionId V, int Tick, int Y, const Tile::Row &Cells);
  Tile::Row rowOf(VersionId V, int Tick, int Y);

  void findCells();
  /// The cells that W defines in this row or plane of its version.
  Value *cellsOf(const Write &W, Value *Plane);
  void load();
  void loadRows(VersionId V, bool AsVector, MutableArrayRef<AllocaInst *> Into);
  Value *evaluate(const Stage &S, const Write &W, Value *Cells, int Y, int X);
  Value *gather(const Stage &S, const Node &N, Value *Offset);
  void run(const Stage &S);
  void storeRows(unsigned Buffer, Value *Plane, ArrayRef<Tile::Row> Rows);
  void store();
  Value *sharedRow(VersionId V, int Y, Value *Half);
  void exchange();

  Builder &B;
  const Schedule &C;
  const WarpStorage &Warps;
  const Pipeline &P;
  const FusedWords &Words;
  Tile &T;
  Value *Shared;
  bool AtEdge;

  BasicBlock *Before = nullptr, *Head = nullptr;
  PHINode *Clock = nullptr;
  int Now = 0;
  /// The offset of the half of shared memory that the last tick wrote.
  AllocaInst *Written = nullptr, *DomainError = nullptr;
  /// Apart from the march: the cells that the tile owns; those that a call's
  /// store at some offset defines; and at an edge those to store. The sets of
  /// several buffers share a register, so each has its index and its first bit.
  Value *Owned = nullptr;
  std::map<std::pair<unsigned, Tap>, Value *> Defined;
  SmallVector<Value *> ToStore;
  std::map<unsigned, std::pair<unsigned, unsigned>> PlacesToStore;
  std::map<Slot, Value *> Known;
  std::vector<std::pair<Slot, PHINode *>> Carried;
};
} // namespace

Value *March::valueOf(Slot At) {
  if (auto It = Known.find(At); It != Known.end())
    return It->second;
  auto [V, Tick, Y, X] = At;
  if (int Distance = divideFloorSigned(X, C.Size.Cells)) {
    Value *Theirs = valueOf({V, Tick, Y, X - Distance * C.Size.Cells});
    return Known[At] = B.shuffle(Theirs, Distance);
  }
  if ((Y < 0 || Y >= C.Size.Rows) && Tick == Now - 1) {
    stream::Type Ty = P.typeOf(V);
    setRow(V, Tick, Y,
           T.fromVector(B.CreateAlignedLoad(
               T.rowType(Ty), sharedRow(V, Y, B.read(Written)),
               Align(bytesOf(Ty) * C.Size.Cells))));
    return Known[At];
  }
  assert(Tick < Warps.Prefetch && "a cell is read before it appears");
  Type *Ty = lowerType(B.getContext(), P.typeOf(V));
  PHINode *Earlier = PHINode::Create(Ty, 2, "", Head->begin());
  Earlier->addIncoming(Constant::getNullValue(Ty), Before);
  Carried.emplace_back(At, Earlier);
  return Known[At] = Earlier;
}

void March::setRow(VersionId V, int Tick, int Y, const Tile::Row &Cells) {
  for (auto [X, Value] : enumerate(Cells))
    Known[{V, Tick, Y, int(X)}] = Value;
}

Tile::Row March::rowOf(VersionId V, int Tick, int Y) {
  Tile::Row Cells;
  for (int X = 0; X < C.Size.Cells; ++X)
    Cells.push_back(valueOf({V, Tick, Y, X}));
  return Cells;
}

void March::findCells() {
  Owned = T.ownedCells();
  for (const Stage &S : P.Stages)
    for (const Write &W : S.Writes)
      if (Value *&Cells = Defined[{S.Call, W.Offset}]; AtEdge && !Cells)
        Cells = T.cellsIn(Words.lo(S.Call, 0), W.Offset);
  unsigned NumCells = C.Size.Rows * C.Size.Cells, NextBit = 0;
  for (auto [Buffer, Plan] : enumerate(Words.Buffers)) {
    if (!AtEdge || !Plan.IsWritten)
      continue;
    if (ToStore.empty() || NextBit + NumCells > 32) {
      ToStore.push_back(B.getInt32(0));
      NextBit = 0;
    }
    Value *Cells = B.CreateAnd(Owned, T.cellsIn(Words.storedBox(Buffer)));
    ToStore.back() = B.CreateOr(B.CreateShl(Cells, NextBit), ToStore.back());
    PlacesToStore[Buffer] = {ToStore.size() - 1, NextBit};
    NextBit += NumCells;
  }
}

Value *March::cellsOf(const Write &W, Value *Plane) {
  unsigned Call = P.Stages[*P.Versions[W.New].Stage].Call;
  return T.ifPlaneIn(Defined[{Call, W.Offset}],
                     T.plus(Plane, -W.Offset[C.march()]), Words.lo(Call, 0));
}

void March::loadRows(VersionId V, bool AsVector,
                     MutableArrayRef<AllocaInst *> Into) {
  VersionId By = P.Versions[V].OverwrittenBy;
  Value *Plane = planeAt(Now + Warps.Prefetch, lagOf(V));
  Value *Hidden = By == NoVersion ? nullptr : cellsOf(P.writeOf(By), Plane);
  for (int Y = 0; Y < C.Size.Rows; ++Y) {
    B.emitIf(Hidden ? B.CreateNot(T.hasRow(Hidden, Y)) : nullptr, [&] {
      for (auto [X, Loaded] :
           enumerate(T.loadRow(P.Versions[V].Buffer, Plane, Y, AsVector)))
        B.CreateStore(Loaded, Into[Y * C.Size.Cells + X]);
      if (Warps.CacheAhead)
        T.prefetchRow(P.Versions[V].Buffer, Plane, Warps.CacheAhead, Y);
    });
  }
}

void March::load() {
  MapVector<VersionId, SmallVector<AllocaInst *>> Targets;
  for (const Buffer &Info : P.Buffers) {
    if (Info.LiveIn == NoVersion || !C.Lines[Info.LiveIn].IsHeld ||
        (!AtEdge && P.Versions[Info.LiveIn].OverwrittenBy != NoVersion))
      continue;
    for (int I = 0; I < C.Size.Rows * C.Size.Cells; ++I)
      Targets[Info.LiveIn].push_back(B.variable(
          Constant::getNullValue(lowerType(B.getContext(), Info.Ty))));
  }
  auto LoadAll = [&](bool AsVector) {
    for (auto &[V, Into] : Targets)
      loadRows(V, AsVector, Into);
  };
  if (any_of(Words.Buffers, [](const BufferPlan &B) { return B.IsVector; }))
    B.emitIf(
        B.CreateIsNotNull(B.word32(VectorLoadsWord)), [&] { LoadAll(true); },
        [&] { LoadAll(false); });
  else
    LoadAll(false);
  for (auto &[V, Into] : Targets)
    for (int I = 0; I < int(Into.size()); ++I)
      Known[{V, Now + Warps.Prefetch, I / C.Size.Cells, I % C.Size.Cells}] =
          B.read(Into[I]);
}

/// In the halo an offset may be garbage, so it is kept inside the table.
Value *March::gather(const Stage &S, const Node &N, Value *Offset) {
  unsigned Word = Words.table(S.Call, N.Index);
  Value *Beyond = B.CreateSub(Offset, B.word(Word + 1));
  Beyond = B.CreateBinaryIntrinsic(Intrinsic::umin, Beyond, B.word(Word + 2));
  Value *Least = B.CreatePtrAdd(B.pointer(Word), B.word(Word + 1));
  LoadInst *Loaded = B.CreateLoad(lowerType(B.getContext(), N.Ty),
                                  B.CreatePtrAdd(Least, Beyond));
  Loaded->setMetadata(LLVMContext::MD_invariant_load,
                      MDNode::get(B.getContext(), {}));
  return Loaded;
}

/// The new value of one of the thread's cells. The stage runs for Cells, or for
/// all if that is null.
Value *March::evaluate(const Stage &S, const Write &W, Value *Cells, int Y,
                       int X) {
  const stream::Kernel &K = P.bodyOf(S);
  int Lag = C.lagOf(S)[C.march()];
  auto Tapped = [&](VersionId V, const Tap &Offset) {
    int Row = Y + (C.hasRows() ? Offset[1] - W.Offset[1] : 0);
    int Column = X + Offset[InnerDim] - W.Offset[InnerDim];
    int Behind = Lag - Offset[C.march()];
    unsigned Buffer = P.Versions[V].Buffer;
    if (C.Lines[V].IsHeld)
      return valueOf({V, Now - Behind + lagOf(V), Row, Column});
    return T.loadCell(Buffer, T.cell(planeAt(Now, Behind), Row, Column));
  };
  Point At = T.cell(planeAt(Now, Lag), Y - (C.hasRows() ? W.Offset[1] : 0),
                    X - W.Offset[InnerDim]);
  Value *Runs = Cells ? T.hasCell(Cells, Y, X) : nullptr;

  std::vector<Value *> Values(K.Nodes.size());
  auto Emit = [&](NodeId Id, const Node &N) -> Value * {
    SmallVector<Value *, 3> Operands;
    for (NodeId Operand : N.Operands)
      Operands.push_back(Values[Operand]);
    Value *Mask = N.Mask == stream::NoNode ? nullptr : Values[N.Mask];
    auto Masked = [&](Value *V) {
      return Mask
                 ? B.CreateSelect(Mask, V, Constant::getNullValue(V->getType()))
                 : V;
    };
    switch (N.Opcode) {
    case Op::Constant:
      return lowerConstant(B.getContext(), N);
    case Op::Scalar:
      return fromWord(B, B.word(Words.scalar(S, N.Index)), N.Ty);
    case Op::Counter: {
      Value *Wide = B.CreateSExt(At[N.Index], B.getInt64Ty());
      return B.CreateTrunc(B.CreateAdd(Wide, B.word(OriginWord + N.Index)),
                           lowerType(B.getContext(), N.Ty));
    }
    case Op::Past:
      return B.CreateICmpSGE(At[K.Cuts[N.Index].Dim],
                             B.word32(Words.cut(S.Call, N.Index)));
    case Op::Load:
      return Masked(Tapped(S.versionOf(Id), N.Offset));
    case Op::Gather:
      return Masked(gather(S, N, Operands[0]));
    case Op::Store:
      if (Value *Stores = B.both(Runs, Mask))
        return B.CreateSelect(Stores, Operands[0], Tapped(W.Old, W.Offset));
      return Operands[0];
    default:
      break;
    }
    if (N.Opcode == Op::Sqrt && N.SetsErrno) {
      Value *Counts =
          T.hasCell(T.ifPlaneOwned(Owned, planeAt(Now, lagOf(W.New))), Y, X);
      Counts = B.both(B.both(Counts, Runs), Mask);
      Value *Fails = B.both(
          Counts, B.CreateFCmpOLT(Operands[0],
                                  ConstantFP::getZero(Operands[0]->getType())));
      B.CreateStore(B.CreateOr(Fails, B.read(DomainError)), DomainError);
    }
    return B.emitOperation(N, Operands);
  };
  std::vector<bool> Needed = K.slice(W.Store);
  for (NodeId Id = 0; Id <= W.Store; ++Id)
    if (Needed[Id])
      Values[Id] = Emit(Id, K.Nodes[Id]);
  return Values[W.Store];
}

void March::run(const Stage &S) {
  for (const Write &W : S.Writes) {
    Value *Cells = AtEdge ? cellsOf(W, planeAt(Now, lagOf(W.New))) : nullptr;
    for (int Y = 0; Y < C.Size.Rows; ++Y)
      for (int X = 0; X < C.Size.Cells; ++X) {
        Value *New = evaluate(S, W, Cells, Y, X);
        Known[{W.New, Now, Y, X}] = New;
        if (!S.Step)
          B.pin(New);
      }
  }
}

void March::storeRows(unsigned Buffer, Value *Plane, ArrayRef<Tile::Row> Rows) {
  Value *Vectors = B.CreateIsNotNull(B.word32(VectorStoresWord));
  if (!AtEdge)
    return T.storeRows(Buffer, Plane, Rows, T.ifPlaneOwned(Owned, Plane),
                       Vectors);
  auto [Index, FirstBit] = PlacesToStore[Buffer];
  Value *Cells = T.ifPlaneIn(T.ifPlaneOwned(ToStore[Index], Plane), Plane,
                             Words.storedBox(Buffer));
  Cells = B.CreateAnd(B.CreateLShr(Cells, FirstBit),
                      maskTrailingOnes<uint32_t>(C.Size.Rows * C.Size.Cells));
  // Rows differ only in being there or not.
  Value *Whole = B.CreateIsNull(Cells);
  for (int Y = 0; Y < C.Size.Rows; ++Y)
    Whole = B.CreateOr(T.hasRow(Cells, Y), Whole);
  T.storeRows(Buffer, Plane, Rows, Cells, B.CreateAnd(Vectors, Whole));
}

void March::store() {
  for (auto [Buffer, Info] : enumerate(P.Buffers)) {
    if (Info.LiveOut == NoVersion)
      continue;
    SmallVector<Tile::Row> Rows;
    for (int Y = 0; Y < C.Size.Rows; ++Y)
      Rows.push_back(rowOf(Info.LiveOut, Now, Y));
    Value *Plane = planeAt(Now, lagOf(Info.LiveOut));
    B.emitIf(!AtEdge && P.isOverwrittenNext(Buffer)
                 ? B.CreateIsNotNull(B.word32(KeepAllWord))
                 : nullptr,
             [&, Buffer = Buffer] { storeRows(Buffer, Plane, Rows); });
  }
}

/// Where row Y of this thread lies, be it another's.
Value *March::sharedRow(VersionId V, int Y, Value *Half) {
  int Distance = divideFloorSigned(Y, C.Size.Rows);
  unsigned Size = bytesOf(P.typeOf(V)) * C.Size.Cells;
  Value *OfGroup = B.CreateMul(T.Group, B.getInt32(Warps.ExportsInBytes));
  Value *Mine = B.CreateAdd(OfGroup, B.CreateMul(T.Lane, B.getInt32(Size)));
  return B.CreatePtrAdd(
      B.CreatePtrAdd(B.CreatePtrAdd(Shared, Mine), Half),
      B.getInt32((Warps.FarthestGroup + Distance) * Warps.ExportsInBytes +
                 Warps.Exchanges[V].Exports.at(Y - Distance * C.Size.Rows)));
}

/// With two halves one barrier in a tick is enough: a half is written again
/// only after the barrier that follows its reads.
void March::exchange() {
  for (auto [V, L] : enumerate(Warps.Exchanges))
    for (int Y : L.Imports)
      valueOf({VersionId(V), Now - 1, Y, 0});
  Value *Half = B.CreateXor(B.read(Written), Warps.SharedInBytes / 2);
  for (auto [V, L] : enumerate(Warps.Exchanges))
    for (auto [Y, Offset] : L.Exports) {
      Value *Row = T.toVector(rowOf(V, Now, Y));
      B.CreateAlignedStore(Row, sharedRow(V, Y, Half),
                           Align(bytesOf(P.typeOf(V)) * C.Size.Cells));
    }
  B.CreateStore(Half, Written);
}

void March::emit() {
  Written = B.variable(B.getInt32(0));
  DomainError = B.variable(B.getFalse());
  Value *First = T.plus(T.Begin, -C.Tile.Before[C.march()]);
  Value *End = T.plus(T.End, C.Tile.After[C.march()]);
  findCells();
  Before = B.GetInsertBlock();
  Head = BasicBlock::Create(B.getContext(), AtEdge ? "edge" : "interior",
                            Before->getParent());
  B.CreateBr(Head);
  B.SetInsertPoint(Head);
  Clock = B.CreatePHI(B.getInt32Ty(), 2);
  Clock->addIncoming(First, Before);

  for (Now = 0; Now < Warps.Unroll; ++Now) {
    // The next tick's loads start once the first step has waited for this
    // one's.
    auto Rest =
        partition_point(P.Stages, [](const Stage &S) { return !S.Step; });
    if (!Warps.Prefetch)
      load();
    for (const Stage &S : make_range(P.Stages.begin(), Rest))
      run(S);
    if (Warps.Prefetch)
      load();
    for (const Stage &S : make_range(Rest, P.Stages.end()))
      run(S);
    // The exchange overlaps with arithmetic only before the branches of a
    // store.
    if (Warps.ExportsInBytes)
      exchange();
    store();
    if (Warps.ExportsInBytes)
      B.barrier();
  }

  BasicBlock *Latch = B.GetInsertBlock();
  // A line longer than a trip adds to the list as it goes.
  for (size_t I = 0; I < Carried.size(); ++I) {
    auto [At, Earlier] = Carried[I];
    At.Tick += Warps.Unroll;
    Earlier->addIncoming(valueOf(At), Latch);
  }
  Value *Next = T.plus(Clock, Warps.Unroll);
  Clock->addIncoming(Next, Latch);
  auto *After = BasicBlock::Create(B.getContext(), "done", Head->getParent());
  B.CreateCondBr(B.CreateICmpSLT(Next, End), Head, After);
  B.SetInsertPoint(After);
  B.emitIf(B.read(DomainError), [&] {
    B.CreateStore(B.getInt32(1),
                  B.CreatePtrAdd(B.pointer(PipelineStatusWord),
                                 B.getInt64(offsetof(Status, DomainError))));
  });
}

void gpu::emitFusedCode(Program &Into, const Schedule &C) {
  FusedWords Words(C);
  Into.Plan = Words.plan();
  Builder B(Into, EntryKind::Pipeline, Words.Total, C.Size.threads());
  B.setBlocksPerUnit(C.Size.BlocksPerUnit);
  unsigned SharedInBytes = std::get<WarpStorage>(C.Storage).SharedInBytes;
  Value *Shared = SharedInBytes ? B.allocateShared(SharedInBytes) : nullptr;
  Tile T(B, C, Words);
  auto Run = [&](Zone Where) { March(B, C, Words, T, Shared, Where).emit(); };
  B.emitIf(T.Exists, [&] {
    B.emitIf(
        T.IsInterior, [&] { Run(Zone::Interior); }, [&] { Run(Zone::Edge); });
  });
  B.CreateRetVoid();
}
