// A lookup touches exactly the entries that its gather would. No store can
// change them, as the runtime checks that no write meets a table.

#include "Lookup.h"
#include "sluice/CodeGen/Operations.h"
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

std::optional<Lookup> Lookup::match(IRBuilderBase &B, const stream::Kernel &K,
                                    stream::NodeId Id, const Isa &Set,
                                    unsigned Lanes) {
  Lookup L;
  L.Gather = &K.Nodes[Id];
  L.Id = Id;
  L.Lanes = Lanes;
  L.NumEntries = entriesFor(Set, Lanes, bytesOf(L.Gather->Ty));
  if (L.Gather->Opcode != Op::Gather || K.Ordered || !L.NumEntries)
    return std::nullopt;
  const Node *N = &K.Nodes[L.Gather->Operands[0]];
  while (is_contained({Op::Add, Op::Mul, Op::Shl}, N->Opcode)) {
    bool Swapped =
        N->Opcode != Op::Shl && K.Nodes[N->Operands[0]].Opcode == Op::Constant;
    const Node &Known = K.Nodes[N->Operands[!Swapped]];
    if (Known.Opcode != Op::Constant)
      return std::nullopt;
    if (N->Opcode == Op::Add)
      L.Offset += L.Scale * Known.Index;
    else
      L.Scale *= N->Opcode == Op::Mul ? Known.Index : 1ULL << Known.Index % 64;
    N = &K.Nodes[N->Operands[Swapped]];
  }
  if (N->Opcode != Op::ZExt && N->Opcode != Op::SExt)
    return std::nullopt;
  L.Index = N->Operands[0];
  L.IsSigned = N->Opcode == Op::SExt;
  L.Entries =
      createVariable(B, Constant::getNullValue(lowerType(
                            B.getContext(), L.Gather->Ty, L.NumEntries)));
  L.Known = createVariable(B, B.CreateVectorSplat(Lanes, B.getInt32(0)));
  return L;
}

/// Fetches the entries with these bits.
void Lookup::learn(IRBuilderBase &B, const Arguments &Args, Value *Bits) const {
  Value *Numbers =
      B.CreateStepVector(FixedVectorType::get(B.getInt64Ty(), NumEntries));
  Value *Addresses = B.CreatePtrAdd(
      B.CreateIntToPtr(
          B.CreateAdd(Args.table(Gather->Index), B.getInt64(Offset)),
          B.getPtrTy()),
      B.CreateMul(Numbers, ConstantInt::get(Numbers->getType(), Scale)));
  Value *Wanted =
      B.CreateBitCast(B.CreateTrunc(Bits, B.getIntNTy(NumEntries)),
                      FixedVectorType::get(B.getInt1Ty(), NumEntries));
  B.CreateStore(B.CreateMaskedGather(Entries->getAllocatedType(), Addresses,
                                     Align(1), Wanted, valueOf(B, Entries)),
                Entries);
  B.CreateStore(B.CreateOr(valueOf(B, Known), B.CreateVectorSplat(Lanes, Bits)),
                Known);
}

Value *Lookup::permute(IRBuilderBase &B, Value *Indices) const {
  LLVMContext &C = B.getContext();
  Value *Table = valueOf(B, Entries), *Chosen;
  if (NumEntries == Lanes) {
    Chosen = B.CreateIntrinsic(
        Lanes == 8 ? Intrinsic::x86_avx2_permps
                   : Intrinsic::x86_avx512_permvar_sf_512,
        {B.CreateBitCast(Table, lowerType(C, stream::Type::F32, Lanes)),
         Indices});
  } else {
    Table = B.CreateBitCast(Table, lowerType(C, stream::Type::F64, NumEntries));
    Chosen = B.CreateIntrinsic(
        Intrinsic::x86_avx512_vpermi2var_pd_512,
        {B.CreateShuffleVector(Table, createSequentialMask(0, Lanes, 0)),
         B.CreateZExt(Indices, lowerType(C, stream::Type::I64, Lanes)),
         B.CreateShuffleVector(Table, createSequentialMask(Lanes, Lanes, 0))});
  }
  return B.CreateBitCast(Chosen, lowerType(C, Gather->Ty, Lanes));
}

void Lookup::emit(IRBuilderBase &B, const Arguments &Args, Body &Values) const {
  Type *Ints = Known->getAllocatedType();
  Value *Indices = B.CreateIntCast(Values[Index], Ints, IsSigned);
  Value *Mask = Values.maskOf(*Gather), *Zero = Constant::getNullValue(Ints);
  // Any index beyond the entries gets the first bit beyond them.
  Value *Bits =
      B.CreateShl(ConstantInt::get(Ints, 1),
                  B.CreateBinaryIntrinsic(Intrinsic::umin, Indices,
                                          ConstantInt::get(Ints, NumEntries)));
  if (Mask)
    Bits = B.CreateSelect(Mask, Bits, Zero);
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
  B.SetInsertPoint(Beyond);
  Values.emit(Id);
  B.CreateBr(Done);
  B.SetInsertPoint(Hit);
  Value *Found = permute(B, Indices);
  if (Mask)
    Found =
        B.CreateSelect(Mask, Found, Constant::getNullValue(Found->getType()));
  B.CreateBr(Done);
  B.SetInsertPoint(Done);
  PHINode *Result = B.CreatePHI(Found->getType(), 2);
  Result->addIncoming(Found, Hit);
  Result->addIncoming(Values[Id], Beyond);
  Values[Id] = Result;
}
