// Lowers leaves and memory accesses for a CPU. A lane that does not count
// touches no memory.

#include "Body.h"
#include "Narrow.h"
#include "sluice/Stream/Lowering.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace sluice;
using namespace sluice::cpu;
using stream::InnerDim;
using stream::Node;
using stream::NumDims;
using stream::Op;

Arguments::Arguments(IRBuilderBase &B, const stream::Kernel &K, Value *Pointer)
    : Layout(K), Words(Layout.Accumulators) {
  for (auto [Index, S] : enumerate(K.Streams))
    for (unsigned Dim = 0; Dim < NumDims; ++Dim)
      if (S.StrideInBytes[Dim])
        Words[Layout.stride(Index, Dim)] = B.getInt64(*S.StrideInBytes[Dim]);
  for (auto [Index, Word] : enumerate(Words))
    if (!Word)
      Word = loadWord(B, Pointer, Index);
  DenseMap<uint64_t, unsigned> FirstWithLayout;
  for (auto [Index, S] : enumerate(K.Streams))
    for (unsigned Dim = 0; S.Layout && Dim < NumDims; ++Dim)
      Words[Layout.stride(Index, Dim)] = stride(
          FirstWithLayout.try_emplace(S.Layout, Index).first->second, Dim);
}

void Arguments::assumeDense(const stream::Kernel &K) {
  for (auto [Index, S] : enumerate(K.Streams))
    if (!S.StrideInBytes[InnerDim])
      Words[Layout.stride(Index, InnerDim)] =
          ConstantInt::get(lo(0)->getType(), bytesOf(S.Ty));
}

Value *cpu::lanesFrom(IRBuilderBase &B, Value *First, Value *Threshold,
                      unsigned Lanes) {
  if (Lanes == 1)
    return B.CreateICmpSGE(First, Threshold);
  Value *Lane = B.CreateBinaryIntrinsic(
      Intrinsic::smin, B.getInt64(Lanes),
      B.CreateSub(B.CreateBinaryIntrinsic(Intrinsic::smax, Threshold, First),
                  First));
  return B.CreateICmpSGE(
      B.CreateStepVector(FixedVectorType::get(B.getInt32Ty(), Lanes)),
      B.CreateVectorSplat(Lanes, B.CreateTrunc(Lane, B.getInt32Ty())));
}

Value *cpu::bothMasks(IRBuilderBase &B, Value *One, Value *Other) {
  return One && Other ? B.CreateLogicalAnd(One, Other) : One ? One : Other;
}

Body Body::continuedAs(const stream::Kernel &Form) const {
  Body Next(B, Form, Args, Set, Lanes, At, Active, Step);
  for (auto [N, Old, New] : zip(Form.Nodes, Values, Next.Values))
    New = N.Opcode == Op::Constant ? nullptr : Old;
  return Next;
}

Value *Body::splat(Value *Scalar) {
  return Lanes == 1 ? Scalar : B.CreateVectorSplat(Lanes, Scalar);
}

/// Every other iteration is in the order that a blend of two vectors leaves,
/// such as 0 4 2 6, and so nothing has to cross lanes.
unsigned Body::iterationOf(unsigned Lane) const {
  return Step == 2 && Lane % 2 ? Lanes - 1 + Lane : Lane;
}

/// Each times the iteration of each lane.
Value *Body::steps(Value *Each) {
  if (Lanes == 1)
    return B.getInt64(0);
  SmallVector<Constant *> Iterations;
  for (unsigned Lane = 0; Lane < Lanes; ++Lane)
    Iterations.push_back(B.getInt64(iterationOf(Lane)));
  return B.CreateMul(ConstantVector::get(Iterations), splat(Each));
}

Value *Body::strideOf(const Node &N) const {
  return Args.stride(N.Index, InnerDim);
}

Value *Body::maskOf(const Node &N) {
  assert((N.Mask == stream::NoNode || Values[N.Mask]) && "a mask comes first");
  return bothMasks(B, Active,
                   N.Mask == stream::NoNode ? nullptr : Values[N.Mask]);
}

Value *Body::leaf(const Node &N) {
  switch (N.Opcode) {
  case Op::Constant:
    return lowerConstant(B.getContext(), N, Lanes);
  case Op::Scalar:
    return splat(fromWord(B, Args.scalar(N.Index), N.Ty));
  case Op::Counter:
    return B.CreateAdd(splat(At[N.Index]),
                       steps(B.getInt64(N.Index == InnerDim)));
  case Op::Past: {
    unsigned Dim = K.Cuts[N.Index].Dim;
    if (Dim == InnerDim && Step > 1)
      return B.CreateICmpSGE(B.CreateAdd(splat(At[Dim]), steps(B.getInt64(1))),
                             splat(Args.cut(N.Index)));
    return Dim == InnerDim ? lanesFrom(B, At[Dim], Args.cut(N.Index), Lanes)
                           : splat(B.CreateICmpSGE(At[Dim], Args.cut(N.Index)));
  }
  default:
    llvm_unreachable("accumulators are the caller's");
  }
}

Value *Body::addressOf(const Node &N) {
  const auto [Stream, Distance] = Args.placeOf(N.Index);
  Value *Address = B.CreateIntToPtr(Args.base(Stream), B.getPtrTy());
  // Constants are kept apart: the taps on a row share a base that never
  // changes, and all streams with the same strides share one index.
  Position Variable, Fixed;
  for (unsigned Dim = 0; Dim < NumDims; ++Dim) {
    Value *Stride = Args.stride(Stream, Dim), *Counter = At[Dim], *Inner;
    uint64_t Offset = N.Offset[Dim], Added;
    for (; match(Counter, m_Add(m_Value(Inner), m_ConstantInt(Added)));
         Counter = Inner)
      Offset += Added;
    Variable[Dim] = B.CreateMul(Counter, Stride);
    Fixed[Dim] = B.CreateMul(B.getInt64(Offset), Stride);
  }
  Value *Row = B.CreateAdd(Variable[0], Variable[RowDim]);
  for (Value *Offset : {B.CreateAdd(Fixed[0], Fixed[RowDim]),
                        B.CreateAdd(Row, Variable[InnerDim]),
                        B.CreateAdd(Fixed[InnerDim], B.getInt64(Distance))})
    Address = B.CreatePtrAdd(Address, Offset);
  return Address;
}

/// Of each lane of any access.
Value *Body::addressesOf(const Node &N) {
  if (N.isIndirect())
    return B.CreatePtrAdd(B.CreateIntToPtr(Args.table(N.Index), B.getPtrTy()),
                          Values[N.Operands[0]]);
  return B.CreatePtrAdd(addressOf(N), steps(strideOf(N)));
}

unsigned Body::gapOf(const Node &N) const {
  constexpr unsigned MaxGap = 4;
  for (unsigned Gap = 1; N.isTap() && Gap <= MaxGap; ++Gap)
    if (strideOf(N) == B.getInt64(Gap * bytesOf(N.Ty)))
      return Gap;
  return 0;
}

/// How many elements apart the lanes of an access are, if a wide one with a
/// mask is the best way to reach them; else 0.
unsigned Body::spacingOf(const Node &N) const {
  bool HasCheapMasks = Set.VectorInBytes == 64 && bytesOf(N.Ty) >= 4;
  unsigned Gap = gapOf(N);
  return Step == 1 && (Gap == 1 || HasCheapMasks) ? Gap : 0;
}

/// Each lane, Spacing times.
Value *Body::spread(Value *Vector, unsigned Spacing) {
  return B.CreateShuffleVector(Vector, createReplicatedMask(Spacing, Lanes));
}

Value *Body::spreadMask(const Node &N, unsigned Spacing) {
  Value *Mask = maskOf(N);
  if (Spacing == 1)
    return Mask;
  SmallVector<Constant *> Ours;
  for (unsigned I = 0; I < Lanes * Spacing; ++I)
    Ours.push_back(B.getInt1(I % Spacing == 0));
  return bothMasks(B, ConstantVector::get(Ours),
                   Mask ? spread(Mask, Spacing) : nullptr);
}

/// Two words of the stack, for accesses that are masked off to go to.
static Value *spareWords(IRBuilderBase &B) {
  constexpr StringLiteral Tag = "sluice.spare";
  BasicBlock &Entry = B.GetInsertBlock()->getParent()->getEntryBlock();
  for (Instruction &I : Entry)
    if (I.hasMetadata(Tag))
      return &I;
  AllocaInst *Words = IRBuilder<>(&Entry, Entry.begin())
                          .CreateAlloca(ArrayType::get(B.getInt64Ty(), 2));
  Words->setMetadata(Tag, MDNode::get(B.getContext(), {}));
  return Words;
}

bool Body::gathers(const Node &N) const {
  return N.isIndirect() ||
         (Set.VectorInBytes == 64 && (Active || N.Mask != stream::NoNode));
}

SmallVector<Value *> Body::addressOfEachLane(const Node &N) {
  Value *Mask = maskOf(N);
  Value *Bits = Mask ? B.CreateBitCast(B.CreateFreeze(Mask), B.getIntNTy(Lanes))
                     : nullptr;
  SmallVector<Value *> Addresses;
  for (unsigned Lane = 0; Lane < Lanes; ++Lane) {
    Value *Address = B.CreatePtrAdd(
        addressOf(N), B.CreateMul(strideOf(N), B.getInt64(iterationOf(Lane))));
    if (Bits)
      Address = B.CreateSelect(B.CreateIsNotNull(B.CreateAnd(
                                   Bits, APInt::getOneBitSet(Lanes, Lane))),
                               Address, spareWords(B));
    Addresses.push_back(Address);
  }
  return Addresses;
}

bool Body::isChannel(const Node &N) const {
  return Lanes > 1 && Step == 1 && !Active && N.Mask == stream::NoNode &&
         gapOf(N) > 1;
}

Value *Body::startOfReversed(const Node &N) {
  const int64_t Back = -int64_t(bytesOf(N.Ty));
  if (Lanes == 1 || Step != 1 || !N.isTap() || maskOf(N) ||
      strideOf(N) != B.getInt64(Back))
    return nullptr;
  return B.CreatePtrAdd(addressOf(N), B.getInt64(Back * (Lanes - 1)));
}

/// Two plain loads, which reach from the first lane's element to the last's.
Value *Body::loadChannel(const Node &N) {
  unsigned Gap = gapOf(N), Half = Lanes / 2 * Gap;
  Type *Ty = lowerType(B.getContext(), N.Ty, Half);
  Value *First = addressOf(N);
  Value *Second =
      B.CreatePtrAdd(First, B.getInt64((Half - Gap + 1) * bytesOf(N.Ty)));
  Value *Low = B.CreateAlignedLoad(Ty, First, Align(1));
  return pickChannel(B, Low, B.CreateAlignedLoad(Ty, Second, Align(1)), Gap);
}

/// Whether every lane also loads the element that lies so far from N's.
bool Body::loadsBeside(const Node &N, int32_t Distance) const {
  stream::Tap Offset = N.Offset;
  Offset[InnerDim] += Distance;
  return any_of(K.Nodes, [&](const Node &Other) {
    return Other.Opcode == Op::Load && Other.Index == N.Index &&
           Other.Offset == Offset &&
           (Other.Mask == stream::NoNode ||
            (Values[Other.Mask] && match(Values[Other.Mask], m_AllOnes())));
  });
}

/// As loadChannel, for every other iteration of a dense tap. Two taps that are
/// neighbours share their loads.
Value *Body::loadColour(const Node &N) {
  int32_t NumBefore = 0;
  while (loadsBeside(N, -1 - NumBefore))
    ++NumBefore;
  const int64_t Place = NumBefore % 2, Size = bytesOf(N.Ty),
                Overlap = !Place && !loadsBeside(N, 1);
  Type *Ty = lowerType(B.getContext(), N.Ty, Lanes);
  auto LoadAt = [&](int64_t Element) {
    return B.CreateAlignedLoad(
        Ty, B.CreatePtrAdd(addressOf(N), B.getInt64((Element - Place) * Size)),
        Align(1));
  };
  Value *Low = LoadAt(0);
  SmallVector<int, 16> Picks;
  for (unsigned Lane = 0; Lane < Lanes; ++Lane)
    Picks.push_back(iterationOf(Lane) + Place + Lane % 2 * Overlap);
  return B.CreateShuffleVector(Low, LoadAt(Lanes - Overlap), Picks);
}

ArrayRef<Node> Body::channelsWith(stream::NodeId Id) const {
  const Node &Own = K.Nodes[Id];
  const unsigned Gap = gapOf(Own);
  auto IsAlike = [&](const Node &N) {
    return N.writes() && isChannel(N) && N.Ty == Own.Ty && gapOf(N) == Gap;
  };
  if (K.Ordered || !IsAlike(Own))
    return {};
  auto Earlier = reverse(ArrayRef(K.Nodes).take_front(Id));
  size_t Place = (find_if_not(Earlier, IsAlike) - Earlier.begin()) % Gap;
  ArrayRef<Node> Stores =
      ArrayRef(K.Nodes).drop_front(Id - Place).take_front(Gap);
  return Stores.size() == Gap && all_of(Stores, IsAlike) ? Stores
                                                         : ArrayRef<Node>();
}

/// The channels of a pixel are separate streams, and so are the u[2 * i] and
/// u[2 * i + 1] of a prolongation. Only a launch shows that they are adjacent.
void Body::storeChannels(ArrayRef<Node> Stores) {
  Value *First = addressOf(Stores.front()), *Fit = nullptr;
  SmallVector<Value *, 4> Channels;
  for (auto [Place, N] : enumerate(Stores)) {
    Channels.push_back(Values[N.Operands[0]]);
    Value *Wanted = B.CreatePtrAdd(First, B.getInt64(Place * bytesOf(N.Ty)));
    if (Place)
      Fit = bothMasks(B, Fit, B.CreateICmpEQ(Wanted, addressOf(N)));
  }
  emitIf(
      B, Fit,
      [&] { B.CreateAlignedStore(joinChannels(B, Channels), First, Align(1)); },
      [&] {
        for (const Node &N : Stores)
          store(N);
      });
}

Value *Body::load(const Node &N) {
  // Wider elements are as quickly inserted one by one.
  if (isChannel(N) && (gapOf(N) == 2 || bytesOf(N.Ty) < 4))
    return loadChannel(N);
  if (Step == 2 && gapOf(N) == 1 && !maskOf(N))
    return loadColour(N);
  Type *Ty = lowerType(B.getContext(), N.Ty, Lanes);
  if (Value *Start = startOfReversed(N))
    return B.CreateVectorReverse(B.CreateAlignedLoad(Ty, Start, Align(1)));
  Value *Mask = maskOf(N), *Zero = Constant::getNullValue(Ty);
  if (Lanes == 1 || (N.isTap() && !K.Streams[N.Index].varies(InnerDim))) {
    Value *Address = N.isTap() ? addressOf(N) : addressesOf(N);
    if (Mask)
      Address = B.CreateSelect(Lanes == 1 ? Mask : B.CreateOrReduce(Mask),
                               Address, spareWords(B));
    Value *Read =
        splat(B.CreateAlignedLoad(Ty->getScalarType(), Address, Align(1)));
    return Mask ? B.CreateSelect(Mask, Read, Zero) : Read;
  }
  if (unsigned Spacing = spacingOf(N)) {
    Type *Wide = lowerType(B.getContext(), N.Ty, Lanes * Spacing);
    Mask = spreadMask(N, Spacing);
    if (!Mask)
      return B.CreateAlignedLoad(Ty, addressOf(N), Align(1));
    return B.CreateShuffleVector(loadMasked(B, Set, Wide, addressOf(N), Mask),
                                 createStrideMask(0, Spacing, Lanes));
  }
  // Without a masked gather, LLVM has a branch for each lane.
  if (N.isIndirect() && Mask && Set.VectorInBytes != 64) {
    Value *Addresses =
        B.CreateSelect(Mask, addressesOf(N), splat(spareWords(B)));
    return B.CreateSelect(Mask, B.CreateMaskedGather(Ty, Addresses, Align(1)),
                          Zero);
  }
  if (gathers(N))
    return B.CreateMaskedGather(Ty, addressesOf(N), Align(1), Mask, Zero);
  Value *Result = PoisonValue::get(Ty);
  for (auto [Lane, Address] : enumerate(addressOfEachLane(N)))
    Result = B.CreateInsertElement(
        Result, B.CreateAlignedLoad(Ty->getScalarType(), Address, Align(1)),
        Lane);
  return Mask ? B.CreateSelect(Mask, Result, Zero) : Result;
}

/// Whether Wider holds in each lane in which Mask does.
static bool implies(const stream::Kernel &K, stream::NodeId Mask,
                    stream::NodeId Wider, unsigned Depth = 6) {
  if (Mask == Wider || Wider == stream::NoNode)
    return true;
  return Depth && K.Nodes[Mask].Opcode == Op::And &&
         any_of(K.Nodes[Mask].Operands, [&](stream::NodeId Factor) {
           return implies(K, Factor, Wider, Depth - 1);
         });
}

/// The value of a masked tap, if an earlier one has read its cells; else null.
/// LLVM does not see that, and without masks for the type each lane is a
/// branch.
Value *Body::loadedBefore(stream::NodeId Id) {
  const Node &N = K.Nodes[Id];
  if (!N.isTap() || N.Mask == stream::NoNode)
    return nullptr;
  for (stream::NodeId Other = Id; Other-- && !K.Nodes[Other].writes();)
    if (const Node &Earlier = K.Nodes[Other];
        Values[Other] && Earlier.isTap() && Earlier.Index == N.Index &&
        Earlier.Offset == N.Offset && implies(K, N.Mask, Earlier.Mask))
      return B.CreateSelect(Values[N.Mask], Values[Other],
                            Constant::getNullValue(Values[Other]->getType()));
  return nullptr;
}

void Body::store(const Node &N) {
  Value *Mask = maskOf(N), *Stored = Values[N.Operands.back()];
  if (Lanes == 1) {
    Value *Address = addressesOf(N);
    if (Mask)
      Address = B.CreateSelect(Mask, Address, spareWords(B));
    B.CreateAlignedStore(Stored, Address, Align(1));
  } else if (unsigned Spacing = spacingOf(N)) {
    if (Value *Wide = spreadMask(N, Spacing))
      storeMasked(B, Set, spread(Stored, Spacing), addressOf(N), Wide);
    else
      B.CreateAlignedStore(Stored, addressOf(N), Align(1));
  } else if (Value *Start = startOfReversed(N)) {
    B.CreateAlignedStore(B.CreateVectorReverse(Stored), Start, Align(1));
  } else if (gathers(N)) {
    B.CreateMaskedScatter(Stored, addressesOf(N), Align(1), Mask);
  } else {
    for (auto [Lane, Address] : enumerate(addressOfEachLane(N)))
      B.CreateAlignedStore(B.CreateExtractElement(Stored, Lane), Address,
                           Align(1));
  }
}

/// It pays if 32 bits would take more than one register. Channels arrive in
/// words, and stay there.
Shortening Body::shorteningOf(stream::NodeId Id) {
  if (4 * Lanes <= Set.VectorInBytes)
    return Shortening::Impossible;
  if (Shortenings.empty())
    Shortenings = any_of(K.Nodes, [&](const Node &N) { return gapOf(N) == 4; })
                      ? std::vector<Shortening>(K.Nodes.size())
                      : findShortNodes(K);
  return Shortenings[Id];
}

Value *Body::compute(stream::NodeId Id, Node N) {
  SmallVector<Value *, 3> Operands;
  for (stream::NodeId Operand : N.Operands)
    Operands.push_back(Values[Operand]);
  // The host cannot fuse, so code for a wider set must not either.
  N.Contracts &= Set.Level == SLUICE_ISA_BASELINE;
  const Shortening How = shorteningOf(Id);
  if (How == Shortening::Impossible)
    return dividesByLane(N) ? divide(N)
                            : lowerOperation(B, N, Operands, maskOf(N));
  for (Value *&Operand : drop_begin(Operands, N.Opcode == Op::Select))
    Operand =
        B.CreateTrunc(Operand, Operand->getType()->getWithNewBitWidth(16));
  return B.CreateIntCast(
      lowerOperation(B, shorten(N, How), Operands, maskOf(N)),
      lowerType(B.getContext(), N.Ty, Lanes), How == Shortening::Signed);
}

void Body::emit(stream::NodeId Id) {
  if (Value *Known = Args.OfRow.lookup(Id)) {
    Values[Id] = splat(Known);
    return;
  }
  Node N = K.Nodes[Id];
  if (N.Mask != stream::NoNode && match(Values[N.Mask], m_AllOnes()))
    N.Mask = stream::NoNode;
  if (classOf(N.Opcode) == stream::OpClass::Leaf) {
    Values[Id] = leaf(N);
  } else if (N.writes()) {
    ArrayRef<Node> Channels = channelsWith(Id);
    if (Channels.empty())
      access(N);
    else if (&Channels.back() == &K.Nodes[Id])
      storeChannels(Channels);
  } else if (classOf(N.Opcode) == stream::OpClass::Memory) {
    Value *Known = loadedBefore(Id);
    Values[Id] = Known ? Known : access(N);
  } else {
    Values[Id] = compute(Id, N);
  }
}

void Body::emitSlice(ArrayRef<stream::NodeId> Roots) {
  for (auto [Id, IsNeeded] : enumerate(K.slice(Roots)))
    if (IsNeeded)
      emit(Id);
}
