// Variables, and the records by which a loaded pointer finds its block. Heap
// blocks are in HeapBlocks.cpp.

#include "Rewrite/Blocks.h"
#include "Analysis/Library.h"
#include "Rewrite/Initializers.h"
#include "Types.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace sluice::splitting {

static constexpr StringLiteral HiddenName = "sluice.block";

static int64_t lengthOf(const Plan &P, const Root &R) {
  return P.lengthVaries() ? R.SizeInBytes / P.outerStride() : 1;
}

void forEachMove(
    const Plan &P, const Root &R,
    function_ref<void(int64_t, int64_t, unsigned, int64_t)> Visit) {
  Route Whole{{}, &P.Parts->whole()};
  for (const Piece &Run : Shape::pieces(Whole, 0, R.SizeInBytes)) {
    const Place &Where = P.Places[Run.Leaf->Index];
    if (!Where.Column)
      continue;
    const Column &C = P.Columns[*Where.Column];
    Shape::forEachRepetition(Run, [&](const Piece &Each) {
      Visit(Each.From, Each.Size, C.Storage,
            C.Start * lengthOf(P, R) + Each.Row * C.RecordSize +
                Where.OffsetInRecord);
    });
  }
}

/// A type of its own in the program's TBAA tree, so that loops can keep what
/// we hide in a register.
static MDNode *makeHiddenTag(const Plan &P) {
  for (const auto &[Address, A] : P.Accesses) {
    MDNode *Tag = A.Source->instruction().getMetadata(LLVMContext::MD_tbaa);
    auto *Node = Tag && Tag->getNumOperands() >= 3
                     ? dyn_cast<MDNode>(Tag->getOperand(1))
                     : nullptr;
    if (!Node || !isa<MDString>(Node->getOperand(0)))
      continue;
    while (Node->getNumOperands() > 1 && isa<MDNode>(Node->getOperand(1)))
      Node = cast<MDNode>(Node->getOperand(1));
    MDBuilder Builder(Tag->getContext());
    MDNode *Own = Builder.createTBAAScalarTypeNode(HiddenName, Node);
    return Builder.createTBAAStructTagNode(Own, Own, 0);
  }
  return nullptr;
}

static Module &moduleOf(Value &Base) {
  auto *Creation = dyn_cast<Instruction>(&Base);
  return Creation ? *Creation->getModule()
                  : *cast<GlobalValue>(Base).getParent();
}

Blocks::Blocks(const Plan &P, Edits &Pending)
    : P(P), M(moduleOf(*P.Subject->Roots[0].Base)), DL(M.getDataLayout()),
      IndexTy(DL.getIndexType(P.Subject->Roots[0].Base->getType())),
      Pending(Pending) {
  if (P.Finder != Lookup::Carried)
    HiddenTag = makeHiddenTag(P);
  for (const Root &R : P.Subject->Roots) {
    Block B = R.IsReallocation             ? makeReallocated(R)
              : R.isOnHeap()               ? makeOnHeap(R)
              : R.Kind == RootKind::Global ? makeGlobal(R)
                                           : makeOnStack(R);
    for (Value *Address : B.Storages)
      if (!R.IsReallocation)
        setSplitResult(*Address);
    if (isa<Instruction>(R.Base) && P.Where == Placement::InPlace)
      record(B, *cast<Instruction>(B.Storages[0]));
    if (P.Where == Placement::Apart)
      Pending.replace(*R.Base);
    Made[R.Base] = std::move(B);
  }
  if (!all_of(P.Subject->Roots,
              [&](const Root &R) { return !R.isOnHeap() || keepsSize(R); }))
    for (CallBase *Free : P.Subject->Frees)
      if (Use *Size = sizeOfFreed(*Free)) {
        IRBuilder<> B(Free);
        Size->set(sizeFor(B, *Size, rowsFor(B, *Size)));
      }
}

/// The type of the storage, or of its share of one element if the length
/// varies.
Type *Blocks::typeOf(const Storage &S) const {
  const Column &C = P.Columns[S.Columns[0]];
  Type *Record = C.Leaves[0]->Ty;
  if (S.Columns.size() == 1 && C.Leaves.size() == 1 && Record &&
      sizeOf(Record, DL) == C.RecordSize)
    return C.rows() == 1 ? Record
                         : ArrayType::get(Record, S.Size / C.RecordSize);
  Type *Unit = S.Lane ? S.Lane : Type::getInt8Ty(M.getContext());
  return ArrayType::get(Unit, S.Size / sizeOf(Unit, DL));
}

/// Whether the gaps between columns make a root of constant size larger.
bool Blocks::hasGrown(const Root &R) const {
  return P.Where == Placement::InPlace && !P.lengthVaries() &&
         P.Storages[0].Size > R.SizeInBytes;
}

/// Rounds the rows of a long array up to an odd multiple of 16. Columns of
/// four-byte members are then an odd number of cache lines apart. One line
/// beside a whole number of pages becomes three, as a load waits for a recent
/// store to the same place in another page.
Value *Blocks::stagger(IRBuilderBase &B, Value *Rows) const {
  constexpr int64_t Unit = LineBytes / 4, LeastRows = 31 * Unit,
                    Page = 64 * Unit;
  if (!isStaggered())
    return Rows;
  Type *Ty = Rows->getType();
  Value *Whole = B.CreateAnd(B.CreateAdd(Rows, ConstantInt::get(Ty, Unit - 1)),
                             ConstantInt::getSigned(Ty, -Unit));
  Value *Odd = B.CreateOr(Whole, Unit);
  Value *Clear =
      B.CreateOr(B.CreateAnd(B.CreateAdd(Odd, ConstantInt::get(Ty, Unit)),
                             ConstantInt::getSigned(Ty, -Page)),
                 3 * Unit);
  return B.CreateSelect(
      B.CreateICmpULT(Rows, ConstantInt::get(Ty, LeastRows)), Rows,
      B.CreateSelect(B.CreateICmpULT(Odd, Clear), Clear, Odd));
}

bool Blocks::isStaggered() const {
  return P.lengthVaries() && P.canStagger() && !M.getTargetTriple().isGPU();
}

Block Blocks::makeOnStack(const Root &R) {
  auto &Old = cast<AllocaInst>(*R.Base);
  IRBuilder<> B(&Old);
  Block Result;
  if (P.lengthVaries())
    Result.Length = B.CreateMul(
        B.CreateZExtOrTrunc(Old.getArraySize(), IndexTy),
        ConstantInt::get(IndexTy, sizeOf(R.Declared, DL) / P.outerStride()));
  if (P.Where == Placement::InPlace) {
    int64_t Bytes = sizeOf(R.Declared, DL);
    if (hasGrown(R)) {
      Bytes = P.Storages[0].Size;
      Old.setOperand(0, ConstantInt::get(Old.getArraySize()->getType(), 1));
    }
    Old.setAllocatedType(ArrayType::get(B.getInt8Ty(), Bytes));
    Result.Storages = {&Old};
    return Result;
  }
  if (P.lengthVaries())
    Result.Length = stagger(B, Result.Length);
  for (auto [Index, S] : enumerate(P.Storages)) {
    AllocaInst *New =
        B.CreateAlloca(typeOf(S), Old.getAddressSpace(), Result.Length,
                       Old.getName() + "." + Twine(Index));
    New->setAlignment(S.Alignment);
    Result.Storages.push_back(New);
  }
  for (User *U : Old.users())
    if (auto *Marker = dyn_cast<LifetimeIntrinsic>(U))
      for (Value *New : Result.Storages) {
        Instruction *Copy = Marker->clone();
        Copy->setOperand(0, New);
        Copy->insertBefore(Marker->getIterator());
      }
  return Result;
}

Block Blocks::makeGlobal(const Root &R) {
  auto &Old = cast<GlobalVariable>(*R.Base);
  Constant *Initial = Old.getInitializer();
  bool IsUniform = Initial->isNullValue() || isa<UndefValue>(Initial);
  bool InPlace = P.Where == Placement::InPlace;
  int64_t Length = lengthOf(P, R);
  int64_t BytesInPlace = hasGrown(R) ? P.Storages[0].Size : R.SizeInBytes;
  std::vector<Image> Images;
  if (!IsUniform) {
    Image Before(*Initial, DL);
    for (const Storage &S : P.Storages)
      Images.emplace_back(InPlace ? BytesInPlace : S.Size * Length, DL);
    forEachMove(P, R,
                [&](int64_t From, int64_t Size, unsigned Storage, int64_t To) {
                  Images[Storage].copy(To, Before, From, Size);
                });
  }
  auto Contents = [&](unsigned Index, Type *Ty) {
    return Index < Images.size()      ? Images[Index].toConstant(M.getContext())
           : isa<UndefValue>(Initial) ? UndefValue::get(Ty)
                                      : Constant::getNullValue(Ty);
  };

  Block Result;
  Result.Length = ConstantInt::get(IndexTy, Length);
  if (InPlace) {
    Old.setAlignment(Old.getPointerAlignment(DL));
    Old.replaceInitializer(Contents(
        0, ArrayType::get(Type::getInt8Ty(M.getContext()), BytesInPlace)));
    Result.Storages = {&Old};
    return Result;
  }
  for (auto [Index, S] : enumerate(P.Storages)) {
    Constant *Own =
        Contents(Index, P.lengthVaries() ? ArrayType::get(typeOf(S), Length)
                                         : typeOf(S));
    auto *New = new GlobalVariable(
        M, Own->getType(), Old.isConstant(), Old.getLinkage(), Own,
        Old.getName() + "." + Twine(Index), &Old, Old.getThreadLocalMode(),
        Old.getAddressSpace());
    New->copyAttributesFrom(&Old);
    New->setAlignment(std::max(
        S.Alignment, std::min(Old.getAlign().valueOrOne(),
                              commonAlignment(Align(16), S.Size * Length))));
    Result.Storages.push_back(New);
  }
  return Result;
}

Value *Blocks::hide(Instruction *Access) const {
  Access->setMetadata(LLVMContext::MD_tbaa, HiddenTag);
  // An owner may be packed.
  if (P.NoteDistance)
    setLoadStoreAlignment(Access, Align(1));
  return Access;
}

/// Leaves the block and its length where loaded pointers will look for them.
void Blocks::record(const Block &Made, Instruction &Creation) {
  if (P.Finder == Lookup::Carried || P.Finder == Lookup::ByHome)
    return;
  IRBuilder<> B(&Creation);
  BasicBlock::iterator After = *Creation.getInsertionPointAfterDef();
  while (isa<AllocaInst>(After))
    ++After;
  B.SetInsertPoint(After->getParent(), After);
  if (P.Finder == Lookup::Header) {
    B.SetInsertPoint(SplitBlockAndInsertIfThen(B.CreateIsNotNull(&Creation),
                                               After, /*Unreachable=*/false));
    hide(B.CreateStore(Made.Length, &Creation));
    return;
  }
  publish(B, Creation, &Creation, P.lengthVaries() ? Made.Length : nullptr);
}

void Blocks::publish(IRBuilderBase &B, Value &Writer, Value *Start,
                     Value *Length) const {
  hide(B.CreateStore(Start, hiddenField(B, Writer, 0)));
  if (Length)
    hide(B.CreateStore(Length, hiddenField(B, Writer, 1)));
}

StructType *Blocks::hiddenType() const {
  return StructType::get(P.Subject->Roots[0].Base->getType(), IndexTy);
}

Value *Blocks::makeHiddenGlobal() const {
  return new GlobalVariable(M, hiddenType(), /*isConstant=*/false,
                            GlobalValue::InternalLinkage,
                            Constant::getNullValue(hiddenType()), HiddenName);
}

/// The scope's variable is passed down to each function that needs it. Another
/// caller that cannot be given it has no pointer to the object, and passes one
/// of its own that nothing depends on.
Value *Blocks::soleVariable(Function &F) const {
  Function *Key = P.SoleScope ? &F : nullptr;
  if (Value *Known = SoleVariables.lookup(Key))
    return Known;
  StructType *Ty = hiddenType();
  if (!Key)
    return SoleVariables[Key] = makeHiddenGlobal();
  IRBuilder<> B(&F.getEntryBlock(), F.getEntryBlock().begin());
  if (&F == P.SoleScope || !canTakeMore(F)) {
    AllocaInst *Variable = B.CreateAlloca(Ty, nullptr, HiddenName);
    setSplitResult(*Variable);
    return SoleVariables[Key] = Variable;
  }
  AttrBuilder Facts(M.getContext());
  Facts.addAttribute(Attribute::NoAlias)
      .addDereferenceableAttr(sizeOf(Ty, DL))
      .addAlignmentAttr(DL.getABITypeAlign(Ty));
  Value *Parameter = SoleVariables[Key] =
      Pending.addParameter(F, B.getPtrTy(DL.getAllocaAddrSpace()), HiddenName,
                           AttributeSet::get(M.getContext(), Facts));
  for (User *U : F.users()) {
    auto &Call = cast<CallBase>(*U);
    if (auto *Plain = dyn_cast<CallInst>(&Call))
      Plain->setTailCall(false);
    Pending.pass(Call, Parameter, soleVariable(*Call.getFunction()));
  }
  return Parameter;
}

Value *Blocks::hiddenField(IRBuilderBase &B, Value &For, unsigned Field) const {
  if (P.Finder == Lookup::Sole)
    return B.CreateStructGEP(
        hiddenType(), soleVariable(*B.GetInsertBlock()->getParent()), Field);
  if (P.NoteDistance)
    return B.CreatePtrAdd(
        getLoadStorePointerOperand(&For),
        ConstantInt::get(IndexTy, (Field + 1) * P.NoteDistance));
  Value *&Variable = HomeVariables[P.Homes.at(cast<Instruction>(&For))];
  if (!Variable)
    Variable = makeHiddenGlobal();
  return B.CreateStructGEP(hiddenType(), Variable, Field);
}

Value *Blocks::loadBlock(IRBuilderBase &B, Value &Pointer) const {
  return hide(B.CreateLoad(hiddenType()->getElementType(0),
                           hiddenField(B, Pointer, 0), "block"));
}

Value *Blocks::loadLength(IRBuilderBase &B, Value &Pointer) const {
  Value *Length =
      hide(B.CreateLoad(IndexTy, hiddenField(B, Pointer, 1), "length"));
  // Nothing was noted for a null pointer.
  return P.NoteDistance ? B.CreateFreeze(Length) : Length;
}

Value *Blocks::loadHeader(IRBuilderBase &B, Value *Start) const {
  return hide(B.CreateLoad(IndexTy, Start, "length"));
}

} // namespace sluice::splitting
