// A guarded access that stays in its leaf is redirected like any other. One
// that leaves it goes byte by byte, and looks up where each byte of an element
// now is:
//
//   address = start + length * table[b].column + element * table[b].stride
//             + table[b].offset

#include "Rewrite/AccessRewriter.h"
#include "Rewrite/Helpers.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace sluice::splitting {

enum TableField { ColumnField, StrideField, OffsetField, TableFields };

GlobalVariable &AccessRewriter::byteTable(Module &M) {
  if (ByteTable)
    return *ByteTable;
  const Section &Array = *P.Parts->whole().Children[0];
  std::vector<uint64_t> Numbers(TableFields * Array.Stride);
  for (const Piece &Run : Shape::pieces({{}, &Array}, 0, Array.Stride))
    Shape::forEachRepetition(Run, [&](const Piece &Each) {
      const Place &Where = P.Places[Each.Leaf->Index];
      const Column &C = P.Columns[*Where.Column];
      for (int64_t Byte = 0; Byte < Each.Size; ++Byte) {
        uint64_t *Row = &Numbers[TableFields * (Each.From + Byte)];
        Row[ColumnField] = C.Start;
        Row[StrideField] = C.RecordSize * Each.Leaf->rowsPer(Array);
        Row[OffsetField] = Each.Row * C.RecordSize + Where.OffsetInRecord +
                           Each.OffsetInLeaf + Byte;
      }
    });
  Constant *Contents = ConstantDataArray::get(M.getContext(), Numbers);
  ByteTable =
      new GlobalVariable(M, Contents->getType(), /*isConstant=*/true,
                         GlobalValue::PrivateLinkage, Contents, "sluice.bytes");
  ByteTable->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
  return *ByteTable;
}

/// Its parameters are the start of the columns, their length, the offset that
/// the access had in the old layout, its size, and a temporary for its bytes.
Function &AccessRewriter::byteMover(Function &Caller, FunctionType *Ty,
                                    bool Writes) {
  Function *&F = ByteMovers[&Caller][Writes];
  if (F)
    return *F;
  F = makeHelper(Ty, Writes ? "sluice.write" : "sluice.read", Caller);
  for (Attribute::AttrKind Kind :
       {Attribute::Cold, Attribute::OptimizeForSize, Attribute::NoUnwind,
        Attribute::WillReturn, Attribute::NoSync, Attribute::NoFree})
    F->addFnAttr(Kind);
  F->setOnlyAccessesArgMemory();
  Value *Start = F->getArg(0), *Length = F->getArg(1), *From = F->getArg(2),
        *Size = F->getArg(3), *Temporary = F->getArg(4);

  IRBuilder<> In(BasicBlock::Create(F->getContext(), "", F));
  auto [Body, Index] =
      SplitBlockAndInsertSimpleForLoop(Size, In.CreateRetVoid()->getIterator());
  In.SetInsertPoint(Body);
  Value *Stride = ConstantInt::get(Size->getType(), P.outerStride());
  Value *Old = In.CreateAdd(From, Index);
  Value *Row =
      In.CreateGEP(ArrayType::get(In.getInt64Ty(), TableFields),
                   &byteTable(*F->getParent()), In.CreateURem(Old, Stride));
  auto Field = [&](TableField Which) {
    Value *At = In.CreateConstGEP1_32(In.getInt64Ty(), Row, Which);
    return In.CreateZExtOrTrunc(In.CreateLoad(In.getInt64Ty(), At),
                                Size->getType());
  };
  Value *New = In.CreateMul(Length, Field(ColumnField));
  Value *Element = In.CreateUDiv(Old, Stride);
  New = In.CreateAdd(New, In.CreateMul(Element, Field(StrideField)));
  Value *Source = In.CreatePtrAdd(Start, In.CreateAdd(New, Field(OffsetField)));
  Value *Target = In.CreatePtrAdd(Temporary, Index);
  if (Writes)
    std::swap(Source, Target);
  In.CreateStore(In.CreateLoad(In.getInt8Ty(), Source), Target);
  return *F;
}

void AccessRewriter::guard(const RoutedAccess &A) {
  Instruction &I = A.Source->instruction();
  const Section &Leaf = *A.Way.Scope;
  auto Number = [&](int64_t N) {
    return ConstantInt::get(Memory.indexType(), N);
  };
  Addresses Way(B, A, P, Memory, Beside);
  Value *InLeaf = Way.offsetInLeaf(B);
  Instruction *Passed, *Failed;
  SplitBlockAndInsertIfThenElse(
      B.CreateICmpULE(InLeaf, Number(Leaf.size() - A.size())), &I, &Passed,
      &Failed, MDBuilder(I.getContext()).createLikelyBranchWeights());

  B.SetInsertPoint(Passed);
  Piece Whole = Shape::pieces(A.Way, 0, A.size())[0];
  Address At = Way.of(B, Whole);
  Instruction *Fast = B.Insert(I.clone());
  Fast->setOperand(A.Source->Address->getOperandNo(), At.Pointer);
  setLoadStoreAlignment(Fast, At.Alignment);
  Fast->setMetadata(LLVMContext::MD_invariant_group, nullptr);
  Table.remove(*Fast);
  addScope(*Fast, A, Whole);

  B.SetInsertPoint(Failed);
  AllocaInst *Temporary = makeTemporary(A.size());
  if (A.Source->writes())
    B.CreateAlignedStore(I.getOperand(0), Temporary, Temporary->getAlign());
  Value *Arguments[] = {Way.startOf(B, 0).Pointer, Way.length(B),
                        addScaled(B, B.CreateAdd(InLeaf, Number(Leaf.Begin)),
                                  Way.outermostElement(), Leaf.Parent->Stride),
                        Number(A.size()), Temporary};
  auto Types = map_to_vector(Arguments, [](Value *V) { return V->getType(); });
  B.CreateCall(&byteMover(*I.getFunction(),
                          FunctionType::get(B.getVoidTy(), Types, false),
                          A.Source->writes()),
               Arguments);
  if (A.Source->writes())
    return Pending.replace(I);
  Value *Slow =
      B.CreateAlignedLoad(I.getType(), Temporary, Temporary->getAlign());
  PHINode *Result = IRBuilder<>(&I).CreatePHI(I.getType(), 2);
  Result->addIncoming(Fast, Passed->getParent());
  Result->addIncoming(Slow, Failed->getParent());
  Pending.replace(I, Result);
}

} // namespace sluice::splitting
