// A lookup touches exactly the entries that its gather would. No store can
// change them, as the runtime checks that no write meets a table.

#include "Lookup.h"
#include "sluice/Stream/Lowering.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IntrinsicsX86.h"
#include "llvm/IR/MDBuilder.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::cpu;
using stream::Op;

/// How many entries the permutes choose from: one for each word of a register,
/// or 0.
static unsigned entriesFor(const Isa &Set, unsigned Lanes, unsigned Bytes) {
  if (!Set.HasPermutes || Lanes * Bytes != Set.VectorInBytes)
    return 0;
  return Bytes >= 4 ? Set.VectorInBytes / 4 : 0;
}

static Value *numbersUpTo(IRBuilderBase &B, unsigned Count) {
  return B.CreateStepVector(FixedVectorType::get(B.getInt32Ty(), Count));
}

std::vector<Lookup> Lookup::findAll(IRBuilderBase &B, const stream::Kernel &K,
                                    const Isa &Set, unsigned Lanes) {
  std::vector<Lookup> All;
  for (auto [Id, N] : enumerate(K.Nodes)) {
    unsigned NumEntries = entriesFor(Set, Lanes, bytesOf(N.Ty));
    const bool GoesByLane = Set.VectorInBytes < 64 && N.Mask == stream::NoNode;
    if (N.Opcode != Op::Gather || K.Ordered || (!NumEntries && !GoesByLane))
      continue;
    const IndexedOffset Offset(K, N);
    if (Offset.Moves != IndexedOffset::Jumps || !Offset.OfRow.empty() ||
        K.Nodes[Offset.Index].Ty == stream::Type::I64)
      continue;
    Table T = {&N, stream::NodeId(Id), Offset.Scale, Offset.Constant};
    auto Same = find_if(All, [&, Mask = N.Mask](const Lookup &L) {
      return L.Index == Offset.Index && L.IsSigned == Offset.IsSigned &&
             L.Mask == Mask && L.NumEntries == NumEntries;
    });
    Lookup &L = Same == All.end() ? All.emplace_back() : *Same;
    if (L.Tables.empty()) {
      L.Index = Offset.Index;
      L.IsSigned = Offset.IsSigned;
      L.Mask = N.Mask;
      L.Lanes = Lanes;
      L.NumEntries = NumEntries;
      L.IsSplit = NumEntries == 8 && Lanes == 4;
      if (NumEntries)
        L.Known = createVariable(B, B.CreateXor(numbersUpTo(B, NumEntries), 1));
    }
    if (NumEntries)
      T.Entries = createVariable(B, Constant::getNullValue(lowerType(
                                        B.getContext(), N.Ty, NumEntries)));
    L.Tables.push_back(T);
  }
  return All;
}

Value *Lookup::addressOf(IRBuilderBase &B, const Arguments &Args,
                         const Table &T, Value *Indices) {
  return B.CreatePtrAdd(
      B.CreateIntToPtr(
          B.CreateAdd(Args.table(T.Gather->Index), B.getInt64(T.Offset)),
          B.getPtrTy()),
      B.CreateMul(Indices, ConstantInt::get(Indices->getType(), T.Scale)));
}

Value *Lookup::gather(IRBuilderBase &B, const Arguments &Args, const Table &T,
                      Value *Indices, Value *Mask, Value *Otherwise) {
  return B.CreateMaskedGather(Otherwise->getType(),
                              addressOf(B, Args, T, Indices), Align(1), Mask,
                              Otherwise);
}

static Value *shuffleWords(IRBuilderBase &B, Value *Vector,
                           ArrayRef<int> Picks) {
  Type *Words = FixedVectorType::get(B.getFloatTy(), Picks.size());
  return B.CreateBitCast(
      B.CreateShuffleVector(B.CreateBitCast(Vector, Words), Picks),
      Vector->getType());
}

/// Fetches the entries with these bits. Split tables would take too many
/// registers, and a volatile store keeps them in memory.
void Lookup::learn(IRBuilderBase &B, const Arguments &Args, Value *Bits) const {
  Value *Numbers =
      B.CreateStepVector(FixedVectorType::get(B.getInt64Ty(), NumEntries));
  Value *Wanted =
      B.CreateBitCast(B.CreateTrunc(Bits, B.getIntNTy(NumEntries)),
                      FixedVectorType::get(B.getInt1Ty(), NumEntries));
  for (const Table &T : Tables) {
    Value *Entries = valueOf(B, T.Entries);
    if (IsSplit)
      Entries = shuffleWords(B, Entries, createInterleaveMask(NumEntries, 2));
    Entries = gather(B, Args, T, Numbers, Wanted, Entries);
    if (IsSplit)
      Entries = shuffleWords(B, Entries, createInterleaveMask(2, NumEntries));
    B.CreateStore(Entries, T.Entries, /*isVolatile=*/IsSplit);
  }
  B.CreateStore(
      B.CreateSelect(Wanted, numbersUpTo(B, NumEntries), valueOf(B, Known)),
      Known, /*isVolatile=*/IsSplit);
}

static unsigned lanesOf(const Value *Vector) {
  return cast<FixedVectorType>(Vector->getType())->getNumElements();
}

static Value *partOf(IRBuilderBase &B, Value *Vector, unsigned First,
                     unsigned Count) {
  return B.CreateShuffleVector(Vector, createSequentialMask(First, Count, 0));
}

/// Looks up the low and the high words of four or eight entries. The indices
/// are put in such an order that the words then meet within 16 bytes.
static Value *permuteWords(IRBuilderBase &B, Value *Entries, Value *Indices) {
  constexpr int NumWords = 8, Order[NumWords] = {0, 1, 4, 5, 2, 3, 6, 7};
  const int Count = lanesOf(Indices);
  SmallVector<int> Spread, Zipped;
  for (int I = 0; I != NumWords; ++I)
    Spread.push_back(Order[I] % Count);
  for (int I = 0; I != Count; ++I)
    Zipped.append({Order[I], NumWords + Order[I]});
  Indices = B.CreateShuffleVector(Indices, Spread);
  constexpr unsigned Half = NumWords / 2;
  Value *Low = pickWords(B, partOf(B, Entries, 0, Half), Indices);
  return B.CreateShuffleVector(
      Low, pickWords(B, partOf(B, Entries, Half, Half), Indices), Zipped);
}

Value *Lookup::permute(IRBuilderBase &B, const Table &T, Value *Indices) const {
  LLVMContext &C = B.getContext();
  const unsigned Count = lanesOf(Indices);
  Value *Entries = valueOf(B, T.Entries), *Chosen;
  if (IsSplit) {
    Chosen = permuteWords(B, Entries, Indices);
  } else if (Count > Lanes) {
    Value *Low = permute(B, T, partOf(B, Indices, 0, Lanes));
    Chosen = concatenateVectors(
        B, {Low, permute(B, T, partOf(B, Indices, Lanes, Lanes))});
  } else if (NumEntries == Lanes) {
    Chosen = pickWords(B, Entries, Indices);
  } else {
    Entries =
        B.CreateBitCast(Entries, lowerType(C, stream::Type::F64, NumEntries));
    Chosen = B.CreateIntrinsic(
        Intrinsic::x86_avx512_vpermi2var_pd_512,
        {partOf(B, Entries, 0, Lanes),
         B.CreateZExt(Indices, lowerType(C, stream::Type::I64, Lanes)),
         partOf(B, Entries, Lanes, Lanes)});
  }
  return B.CreateBitCast(Chosen, lowerType(C, T.Gather->Ty, Count));
}

/// A permute heeds only the low bits of an index. So one beyond the entries
/// finds another number too.
Value *Lookup::areMissing(IRBuilderBase &B, Value *Indices) const {
  const unsigned Count = lanesOf(Indices);
  SmallVector<Value *> Found;
  for (unsigned First = 0; First < Count; First += NumEntries) {
    SmallVector<int> Picks;
    for (unsigned Lane = 0; Lane != NumEntries; ++Lane)
      Picks.push_back((First + Lane) % Count);
    Found.push_back(
        pickWords(B, valueOf(B, Known), B.CreateShuffleVector(Indices, Picks)));
  }
  Value *All = Found.size() == 1 ? Found.front() : concatenateVectors(B, Found);
  return B.CreateICmpNE(
      B.CreateBitCast(partOf(B, All, 0, Count), Indices->getType()), Indices);
}

/// A gather would widen the indices in a vector, and then take them out of it.
Value *Lookup::loadByLane(IRBuilderBase &B, const Arguments &Args,
                          const Table &T, Body &Values) const {
  Value *Narrow = Values[Index];
  bool HasSign = IsSigned;
  if (auto *Widened = dyn_cast<ZExtInst>(Narrow)) {
    Narrow = Widened->getOperand(0);
    HasSign = false;
  }
  Type *Ty = lowerType(B.getContext(), T.Gather->Ty, Values.lanes());
  Value *Found = PoisonValue::get(Ty);
  for (unsigned Lane = 0; Lane != Values.lanes(); ++Lane) {
    Value *Own = B.CreateIntCast(B.CreateExtractElement(Narrow, Lane),
                                 B.getInt64Ty(), HasSign);
    Found = B.CreateInsertElement(
        Found,
        B.CreateAlignedLoad(Ty->getScalarType(), addressOf(B, Args, T, Own),
                            Align(1)),
        Lane);
  }
  return Found;
}

void Lookup::emit(IRBuilderBase &B, const Arguments &Args, Body &Values) const {
  if (!NumEntries) {
    for (const Table &T : Tables)
      Values[T.Id] = loadByLane(B, Args, T, Values);
    return;
  }
  const unsigned Count = Values.lanes();
  Type *Ints = FixedVectorType::get(B.getInt32Ty(), Count);
  auto Extended = [&](Type *To) {
    return B.CreateIntCast(Values[Index], To, IsSigned);
  };
  Value *Indices = Extended(Ints), *Zero = Constant::getNullValue(Ints);
  Value *Active = Values.maskOf(*Tables.front().Gather);
  Value *Missing =
      B.CreateOrReduce(bothMasks(B, Active, areMissing(B, Indices)));

  auto NewBlock = [&](StringRef Name) {
    return BasicBlock::Create(B.getContext(), Name,
                              B.GetInsertBlock()->getParent());
  };
  BasicBlock *Miss = NewBlock("miss"), *Learn = NewBlock("learn"),
             *Beyond = NewBlock("beyond"), *Hit = NewBlock("hit"),
             *Done = NewBlock("found");
  B.CreateCondBr(Missing, Miss, Hit,
                 MDBuilder(B.getContext()).createUnlikelyBranchWeights());
  B.SetInsertPoint(Miss);
  // Any index beyond the entries gets the first bit beyond them.
  Value *Bits =
      B.CreateShl(ConstantInt::get(Ints, 1),
                  B.CreateBinaryIntrinsic(Intrinsic::umin, Indices,
                                          ConstantInt::get(Ints, NumEntries)));
  if (Active)
    Bits = B.CreateSelect(Active, Bits, Zero);
  Value *AllBits = B.CreateOrReduce(Bits);
  B.CreateCondBr(B.CreateIsNull(B.CreateLShr(AllBits, NumEntries)), Learn,
                 Beyond);
  B.SetInsertPoint(Learn);
  learn(B, Args, AllBits);
  B.CreateBr(Hit);
  for (const Table &T : Tables) {
    Type *Ty = lowerType(B.getContext(), T.Gather->Ty, Count);
    Value *None = Constant::getNullValue(Ty);
    B.SetInsertPoint(Done);
    PHINode *Result = B.CreatePHI(Ty, 2);
    Values[T.Id] = Result;
    B.SetInsertPoint(Beyond);
    Value *Wide = Extended(FixedVectorType::get(B.getInt64Ty(), Count));
    Result->addIncoming(IsSplit && !Active
                            ? loadByLane(B, Args, T, Values)
                            : gather(B, Args, T, Wide, Active, None),
                        Beyond);
    B.SetInsertPoint(Hit);
    Value *Found = permute(B, T, Indices);
    Result->addIncoming(Active ? B.CreateSelect(Active, Found, None) : Found,
                        Hit);
  }
  for (BasicBlock *Side : {Beyond, Hit})
    BranchInst::Create(Done, Side);
  B.SetInsertPoint(Done);
}
