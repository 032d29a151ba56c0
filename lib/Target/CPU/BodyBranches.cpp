// Where a vector takes a branch in place of a mask.

#include "Body.h"
#include "sluice/Stream/Lowering.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::cpu;
using stream::InnerDim;
using stream::Node;
using stream::NodeId;
using stream::NoNode;
using stream::Op;

NodeId Body::invariantFactorOf(NodeId Mask, unsigned Depth) {
  if (Lanes == 1 || Mask == NoNode || !Values[Mask])
    return NoNode;
  if (IsRowInvariant.empty())
    IsRowInvariant = findRowInvariants(K);
  if (IsRowInvariant[Mask])
    return Mask;
  if (Depth && K.Nodes[Mask].Opcode == Op::And)
    for (NodeId Operand : K.Nodes[Mask].Operands)
      if (NodeId Factor = invariantFactorOf(Operand, Depth - 1);
          Factor != NoNode)
        return Factor;
  return NoNode;
}

/// A test that is the same along a row is easy to predict. It may also be that
/// of an optional array, and a masked access to null takes hundreds of cycles.
Value *Body::access(Node N) {
  auto Make = [&]() -> Value * {
    if (masksByLane(N))
      return accessByMask(N);
    if (!N.writes())
      return Lanes > 1 && N.isIndirect() ? gather(N) : load(N);
    store(N);
    return nullptr;
  };
  NodeId Test = N.isTap() && K.Streams[N.Index].varies(InnerDim)
                    ? invariantFactorOf(N.Mask)
                    : NoNode;
  if (Test == NoNode)
    return Make();
  if (Test == N.Mask)
    N.Mask = NoNode;
  Value *Loaded = nullptr;
  emitIfCarrying(
      B, B.CreateOrReduce(B.CreateFreeze(bothMasks(B, Active, Values[Test]))),
      MutableArrayRef(&Loaded, !N.writes()), [&] { Loaded = Make(); });
  return Loaded;
}

/// None is made if no lane wants it.
Value *Body::gather(const Node &N) {
  Value *Loaded = nullptr;
  auto Make = [&] {
    const IndexedOffset Offset(K, N);
    Loaded = Step == 1 && Offset.Moves != IndexedOffset::Jumps
                 ? gatherNear(N, Offset)
                 : load(N);
  };
  if (N.Mask == NoNode)
    Make();
  else
    emitIfCarrying(B, B.CreateOrReduce(B.CreateFreeze(maskOf(N))), Loaded,
                   Make);
  return Loaded;
}

/// AMD's processors make even a masked store of AVX lane by lane.
bool Body::masksByLane(const Node &N) const {
  return Lanes > 1 && !Active && N.isTap() && N.Mask != NoNode &&
         K.Streams[N.Index].varies(InnerDim) && Set.VectorInBytes != 64 &&
         (N.writes() || !Set.masks(bytesOf(N.Ty)) || !spacingOf(N));
}

/// In most vectors the lanes agree, and then they need no mask. Nor does a load
/// whose outer lanes happen, if they are too near for a page to lie between
/// them. It returns the value of a load.
Value *Body::accessByMask(const Node &N) {
  AllocaInst *Loaded = createVariable(
      B, Constant::getNullValue(lowerType(B.getContext(), N.Ty, Lanes)));
  Value *Mask = B.CreateFreeze(Values[N.Mask]);
  auto Access = [&](const Node &As) {
    if (As.writes())
      return store(As);
    Value *Read = load(As);
    B.CreateStore(B.CreateSelect(Mask, Read, valueOf(B, Loaded)), Loaded);
  };
  Node Plain = N;
  Plain.Mask = NoNode;
  APInt Needed = APInt::getAllOnes(Lanes);
  if (!N.writes() && gapOf(N))
    Needed.clearBits(1, Lanes - 1);
  Value *Bits = B.CreateBitCast(Mask, B.getIntNTy(Lanes));
  emitIf(
      B, B.CreateIsNull(B.CreateAnd(B.CreateNot(Bits), Needed)),
      [&] { Access(Plain); },
      [&] { emitIf(B, B.CreateIsNotNull(Bits), [&] { Access(N); }); });
  return valueOf(B, Loaded);
}

void Body::unlessSkipped(const Skip &Part, function_ref<void()> Emit) {
  Value *Needed = Values[Part.Condition];
  Needed = B.CreateFreeze(Part.When ? Needed : B.CreateNot(Needed));
  emitIfCarrying(B, B.CreateOrReduce(Needed), Values, Emit);
}

void Body::emitSkips(ArrayRef<Skip> Parts, function_ref<void(NodeId)> Emit) {
  for (const Skip &Part : Parts) {
    for_each(Part.Before, Emit);
    unlessSkipped(Part, [&] {
      emitSkips(Part.Inner, Emit);
      for_each(Part.Nodes, Emit);
    });
  }
}
