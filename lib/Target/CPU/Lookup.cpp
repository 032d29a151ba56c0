// A lookup touches exactly the entries that its gather would. No store can
// change them, as the runtime checks that no write meets a table.

#include "Lookup.h"
#include "RowValues.h"
#include "sluice/Stream/Lowering.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IntrinsicsX86.h"
#include "llvm/IR/MDBuilder.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::cpu;
using stream::Node;
using stream::Op;

/// How many entries one permute can choose from; 0 if there is none.
static unsigned entriesFor(const Isa &Set, unsigned Lanes, unsigned Bytes) {
  if (!Set.HasPermutes || Lanes * Bytes != Set.VectorInBytes)
    return 0;
  return Bytes == 4 ? Lanes : Bytes == 8 && Lanes == 8 ? 2 * Lanes : 0;
}

/// The extension at the root of a gather's offset, or null.
static const Node *findIndex(const stream::Kernel &K, const Node &Gather,
                             uint64_t &Scale, uint64_t &Offset) {
  const Node *N = &K.Nodes[Gather.Operands[0]];
  while (is_contained({Op::Add, Op::Mul, Op::Shl}, N->Opcode)) {
    bool Swapped =
        N->Opcode != Op::Shl && K.Nodes[N->Operands[0]].Opcode == Op::Constant;
    const Node &Known = K.Nodes[N->Operands[!Swapped]];
    if (Known.Opcode != Op::Constant)
      return nullptr;
    if (N->Opcode == Op::Add)
      Offset += Scale * Known.Index;
    else
      Scale *= N->Opcode == Op::Mul ? Known.Index : 1ULL << Known.Index % 64;
    N = &K.Nodes[N->Operands[Swapped]];
  }
  return N->Opcode == Op::ZExt || N->Opcode == Op::SExt ? N : nullptr;
}

std::vector<Lookup> Lookup::findAll(IRBuilderBase &B, const stream::Kernel &K,
                                    const Isa &Set, unsigned Lanes) {
  std::vector<Lookup> All;
  for (auto [Id, N] : enumerate(K.Nodes)) {
    unsigned NumEntries = entriesFor(Set, Lanes, bytesOf(N.Ty));
    const bool GoesByLane = Set.VectorInBytes < 64 && N.Mask == stream::NoNode;
    if (N.Opcode != Op::Gather || K.Ordered || followsRow(K, N) ||
        (!NumEntries && !GoesByLane))
      continue;
    Table T = {&N, stream::NodeId(Id)};
    const Node *Index = findIndex(K, N, T.Scale, T.Offset);
    if (!Index)
      continue;
    auto Same = find_if(All, [&, Mask = N.Mask](const Lookup &L) {
      return L.Index == Index && L.Mask == Mask && L.NumEntries == NumEntries;
    });
    Lookup &L = Same == All.end() ? All.emplace_back() : *Same;
    if (L.Tables.empty()) {
      L.Index = Index;
      L.Mask = N.Mask;
      L.Lanes = Lanes;
      L.NumEntries = NumEntries;
      L.Known = createVariable(B, B.CreateVectorSplat(Lanes, B.getInt32(0)));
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

/// Fetches the entries with these bits.
void Lookup::learn(IRBuilderBase &B, const Arguments &Args, Value *Bits) const {
  Value *Numbers =
      B.CreateStepVector(FixedVectorType::get(B.getInt64Ty(), NumEntries));
  Value *Wanted =
      B.CreateBitCast(B.CreateTrunc(Bits, B.getIntNTy(NumEntries)),
                      FixedVectorType::get(B.getInt1Ty(), NumEntries));
  for (const Table &T : Tables)
    B.CreateStore(gather(B, Args, T, Numbers, Wanted, valueOf(B, T.Entries)),
                  T.Entries);
  B.CreateStore(B.CreateOr(valueOf(B, Known), B.CreateVectorSplat(Lanes, Bits)),
                Known);
}

Value *Lookup::permute(IRBuilderBase &B, const Table &T, Value *Indices) const {
  LLVMContext &C = B.getContext();
  Value *Entries = valueOf(B, T.Entries), *Chosen;
  if (NumEntries == Lanes) {
    Chosen = B.CreateIntrinsic(
        Lanes == 8 ? Intrinsic::x86_avx2_permps
                   : Intrinsic::x86_avx512_permvar_sf_512,
        {B.CreateBitCast(Entries, lowerType(C, stream::Type::F32, Lanes)),
         Indices});
  } else {
    Entries =
        B.CreateBitCast(Entries, lowerType(C, stream::Type::F64, NumEntries));
    Chosen = B.CreateIntrinsic(
        Intrinsic::x86_avx512_vpermi2var_pd_512,
        {B.CreateShuffleVector(Entries, createSequentialMask(0, Lanes, 0)),
         B.CreateZExt(Indices, lowerType(C, stream::Type::I64, Lanes)),
         B.CreateShuffleVector(Entries,
                               createSequentialMask(Lanes, Lanes, 0))});
  }
  return B.CreateBitCast(Chosen, lowerType(C, T.Gather->Ty, Lanes));
}

/// A gather would widen the indices in a vector, and then take them out of it.
void Lookup::emitByLane(IRBuilderBase &B, const Arguments &Args,
                        Body &Values) const {
  Value *Narrow = Values[Index->Operands[0]];
  bool IsSigned = Index->Opcode == Op::SExt;
  if (auto *Widened = dyn_cast<ZExtInst>(Narrow)) {
    Narrow = Widened->getOperand(0);
    IsSigned = false;
  }
  for (const Table &T : Tables) {
    Type *Ty = lowerType(B.getContext(), T.Gather->Ty, Lanes);
    Value *Found = PoisonValue::get(Ty);
    for (unsigned Lane = 0; Lane != Lanes; ++Lane) {
      Value *Own = B.CreateIntCast(B.CreateExtractElement(Narrow, Lane),
                                   B.getInt64Ty(), IsSigned);
      Found = B.CreateInsertElement(
          Found,
          B.CreateAlignedLoad(Ty->getScalarType(), addressOf(B, Args, T, Own),
                              Align(1)),
          Lane);
    }
    Values[T.Id] = Found;
  }
}

void Lookup::emit(IRBuilderBase &B, const Arguments &Args, Body &Values) const {
  if (!NumEntries)
    return emitByLane(B, Args, Values);
  Type *Ints = Known->getAllocatedType();
  auto Extended = [&](Type *To) {
    return B.CreateIntCast(Values[Index->Operands[0]], To,
                           Index->Opcode == Op::SExt);
  };
  Value *Indices = Extended(Ints), *Zero = Constant::getNullValue(Ints);
  Value *Active = Values.maskOf(*Tables.front().Gather);
  // Any index beyond the entries gets the first bit beyond them.
  Value *Bits =
      B.CreateShl(ConstantInt::get(Ints, 1),
                  B.CreateBinaryIntrinsic(Intrinsic::umin, Indices,
                                          ConstantInt::get(Ints, NumEntries)));
  if (Active)
    Bits = B.CreateSelect(Active, Bits, Zero);
  Value *Missing = B.CreateOrReduce(
      B.CreateICmpNE(B.CreateAnd(Bits, B.CreateNot(valueOf(B, Known))), Zero));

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
  Value *AllBits = B.CreateOrReduce(Bits);
  B.CreateCondBr(B.CreateIsNull(B.CreateLShr(AllBits, NumEntries)), Learn,
                 Beyond);
  B.SetInsertPoint(Learn);
  learn(B, Args, AllBits);
  B.CreateBr(Hit);
  for (const Table &T : Tables) {
    Type *Ty = lowerType(B.getContext(), T.Gather->Ty, Lanes);
    Value *None = Constant::getNullValue(Ty);
    B.SetInsertPoint(Done);
    PHINode *Result = B.CreatePHI(Ty, 2);
    Values[T.Id] = Result;
    B.SetInsertPoint(Beyond);
    Value *Wide = Extended(FixedVectorType::get(B.getInt64Ty(), Lanes));
    Result->addIncoming(gather(B, Args, T, Wide, Active, None), Beyond);
    B.SetInsertPoint(Hit);
    Value *Found = permute(B, T, Indices);
    Result->addIncoming(Active ? B.CreateSelect(Active, Found, None) : Found,
                        Hit);
  }
  for (BasicBlock *Side : {Beyond, Hit})
    BranchInst::Create(Done, Side);
  B.SetInsertPoint(Done);
}
