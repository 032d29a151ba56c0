// Single vectors of folded rows. The rows are private, so a mask is only a
// select. Iterations do not depend on each other, so a cell that is loaded once
// serves all that read it.

#include "Colours.h"
#include "FoldedEmitter.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::cpu;
using stream::InnerDim;
using stream::Kernel;
using stream::Node;
using stream::NodeId;
using stream::NumDims;
using stream::Op;

static Place placeOf(const Node &N, int64_t Row) {
  return {int64_t(N.Index), N.Offset[0], N.Offset[RowDim] + Row, 0};
}

/// In a plane, the group's own rows share an address, and each has an index.
void FoldedEmitter::findStarts(RowGroup &G) {
  const bool HasPlanes = G.Form.Rank == NumDims;
  const unsigned Outer = HasPlanes ? 0 : RowDim;
  Value *All = loadAt(B.getPtrTy(), Window, offsetof(sluice_window, Rows));
  auto StartOf = [&](const Node &N, const Place &Where) {
    const size_t Own = N.Index * sizeof(sluice_folded_rows);
    Value *Slices =
        loadAt(B.getPtrTy(), All, Own + offsetof(sluice_folded_rows, Slices));
    Value *Start = B.CreatePtrAdd(
        loadAt(B.getPtrTy(), B.CreateGEP(B.getInt64Ty(), Slices, G.At[Outer]),
               8 * Where[1 + Outer]),
        loadAt(B.getInt64Ty(), All,
               Own + offsetof(sluice_folded_rows, OffsetInBytes)));
    if (!HasPlanes)
      return Start;
    return B.CreateGEP(
        typeOf(N, 1), Start,
        B.CreateMul(plus(G.At[RowDim], Where[1 + RowDim]), PitchInCells));
  };
  std::map<Place, Value *> Known;
  for (const Node &N : G.Form.Nodes)
    for (int64_t Row = 0; Row != G.NumRows && isFoldedTap(G.Form, N); ++Row) {
      const Place Own = placeOf(N, Row);
      const int64_t On =
          HasPlanes ? std::clamp<int64_t>(Own[1 + RowDim], 0, G.NumRows - 1)
                    : 0;
      const Place Shared = placeOf(N, Row - On);
      Value *&Start = Known[Shared];
      Start = Start ? Start : StartOf(N, Shared);
      G.Starts[Own] = {Start, On};
    }
}

/// Cell is the lanes times the number of the first vector.
Value *FoldedEmitter::addressOf(const RowGroup &G, const Node &N, Value *Cell,
                                int64_t Row, int64_t Column) {
  auto [Start, On] = G.Starts.at(placeOf(N, Row));
  Value *Index = B.CreateAdd(Cell, B.CreateMul(B.getInt64(On), PitchInCells));
  return B.CreateConstGEP1_64(typeOf(N, Lanes),
                              B.CreateGEP(typeOf(N, 1), Start, Index),
                              Column + N.Offset[InnerDim]);
}

/// Of all lanes, from that of the first.
Value *FoldedEmitter::columnsOf(Type *Element, Value *First) {
  auto Splat = [&](Value *X) {
    return B.CreateVectorSplat(Lanes, B.CreateTrunc(X, Element));
  };
  return B.CreateAdd(
      Splat(First),
      B.CreateMul(B.CreateStepVector(FixedVectorType::get(Element, Lanes)),
                  Splat(NumVectors)));
}

/// The lanes of a vector that are at this column of the grid, or beyond it.
Value *FoldedEmitter::reaches(Value *Number, Value *Column) {
  Type *Element = B.getIntNTy(8 * std::max(WidestInBytes, 4U));
  Value *End =
      B.CreateAdd(FirstColumn, B.CreateMul(NumVectors, B.getInt64(Lanes)));
  Value *Own = B.CreateSub(clamp(Column, FirstColumn, End), FirstColumn);
  return B.CreateICmpSGT(
      columnsOf(Element, Number),
      B.CreateVectorSplat(Lanes, B.CreateTrunc(plus(Own, -1), Element)));
}

Value *FoldedEmitter::load(const RowGroup &G, const Node &N, const Vector &V) {
  return B.CreateAlignedLoad(typeOf(N, Lanes),
                             addressOf(G, N, V.Cell, V.Row, V.Column),
                             alignmentOf(N));
}

FoldedEmitter::Vector FoldedEmitter::vectorAt(const RowGroup &G, Value *Cell,
                                              int64_t Row, int64_t Column,
                                              Value *Active) {
  Value *Number = plus(B.CreateLShr(Cell, Log2_32(Lanes)), Column);
  return {
      Cell, Number, Row, Column,
      Body(B, G.Form, Args, Form.Set, Lanes,
           {G.At[0], plus(G.At[RowDim], Row), B.CreateAdd(FirstColumn, Number)},
           Active)};
}

void FoldedEmitter::emitNode(RowGroup &G, Vector &V, NodeId Id) {
  const Kernel &K = G.Form;
  const Node &N = K.Nodes[Id];
  Body &Values = V.Values;
  const Lookup *Table =
      find_if(G.Lookups, [&](const Lookup &L) { return L.first() == Id; });
  if (isFoldedTap(K, N)) {
    Place Where = placeOf(N, V.Row);
    Where.back() = V.Column + N.Offset[InnerDim];
    Value *&Known = G.Loaded[Where];
    Values[Id] = Known = Known ? Known : load(G, N, V);
    if (N.Mask != stream::NoNode)
      Values[Id] = B.CreateSelect(Values[N.Mask], Known,
                                  Constant::getNullValue(Known->getType()));
  } else if (N.Opcode == Op::Counter && N.Index == InnerDim) {
    Values[Id] = columnsOf(B.getInt64Ty(), B.CreateAdd(FirstColumn, V.Number));
  } else if (N.Opcode == Op::Past && K.Cuts[N.Index].Dim == InnerDim) {
    Values[Id] = reaches(V.Number, Args.cut(N.Index));
  } else if (Table != G.Lookups.end() &&
             (!Values.maskOf(N) || Table->takesMask())) {
    Table->emit(B, Args, Values);
  } else {
    Values.emit(Id);
  }
}

/// All nodes that have no value yet, and that are Wanted if that is not empty.
void FoldedEmitter::emitNodes(RowGroup &G, Vector &V,
                              const std::vector<bool> &Wanted) {
  for (auto [Id, N] : enumerate(G.Form.Nodes))
    if (!V.Values[Id] && !N.writes() && (Wanted.empty() || Wanted[Id]))
      emitNode(G, V, Id);
}

/// An output may be an input under another name, so these come last.
void FoldedEmitter::emitStores(const RowGroup &G, Vector &V) {
  for (const Node &N : G.Form.Nodes) {
    if (!N.writes())
      continue;
    Value *New = V.Values[N.Operands[0]];
    // Or LLVM makes it a masked store, which is slow on some processors.
    if (Value *Mask = V.Values.maskOf(N))
      New = B.CreateSelect(Mask, New, B.CreateFreeze(load(G, N, V)));
    B.CreateAlignedStore(New, addressOf(G, N, V.Cell, V.Row, V.Column),
                         alignmentOf(N));
  }
}

/// The vectors take each operation in turn, so that their latencies overlap.
void FoldedEmitter::emitInStep(RowGroup &G, std::vector<Vector> Vectors) {
  for (auto [Id, N] : enumerate(G.Form.Nodes))
    for (Vector &V : Vectors)
      if (!V.Values[Id] && !N.writes())
        emitNode(G, V, Id);
  for (Vector &V : Vectors)
    emitStores(G, V);
}

/// In a red-black sweep, storing a vector of the other colour unchanged would
/// make the next wait for it.
void FoldedEmitter::emitAlone(RowGroup &G, Vector V) {
  auto Emit = [&] {
    emitNodes(G, V);
    emitStores(G, V);
  };
  const std::vector<NodeId> Tests = findColourTests(G.Form);
  if (!G.Form.Interleaved || Tests.empty())
    return Emit();
  emitNodes(G, V, G.Form.slice(Tests));
  Value *Passes = nullptr;
  for (NodeId Test : Tests)
    Passes = bothMasks(B, Passes, V.Values[Test]);
  emitIf(B, B.CreateOrReduce(B.CreateFreeze(Passes)), Emit);
}

/// The values of the early nodes in one vector.
SmallVector<Value *> FoldedEmitter::emitEarly(RowGroup &G, Value *Cell) {
  G.Loaded.clear();
  Vector V = vectorAt(G, Cell, 0, 0, nullptr);
  emitNodes(G, V, G.Form.slice(Form.Early));
  G.Loaded.clear();
  return map_to_vector(Form.Early, [&](NodeId Id) { return V.Values[Id]; });
}
