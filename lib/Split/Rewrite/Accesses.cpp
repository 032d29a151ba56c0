// An access within one leaf only gets a new address. Any other is cut where its
// bytes are no longer neighbours: a value into its elements or bits, a copy or
// a fill as Copies.cpp says.
//
// Type-based alias facts stay true, as bytes that were apart still are. For a
// block that is used again, see fenceHeapBlocks.

#include "Rewrite/Accesses.h"
#include "Analysis/Gather.h"
#include "Plan/Alignment.h"
#include "Rewrite/AccessRewriter.h"
#include "Types.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace sluice::splitting {

static constexpr size_t MaxScopes = 32;

AccessRewriter::AccessRewriter(const Plan &P, const Blocks &Memory,
                               Shadows &Beside, const Marks &Table,
                               Edits &Pending)
    : P(P), Memory(Memory), Beside(Beside), Table(Table), Pending(Pending),
      DL(Memory.dataLayout()), B(Memory.indexType()->getContext()) {}

/// Makes an alias scope for each column. Accesses that are known to be to other
/// objects are in none of them, which spares vector loops their overlap tests.
void AccessRewriter::makeScopes(const Flow &Pointers) {
  if (P.Columns.size() < 2 || P.Columns.size() > MaxScopes)
    return;
  LLVMContext &C = B.getContext();
  MDBuilder Builder(C);
  MDNode *Domain = Builder.createAnonymousAliasScopeDomain("sluice.columns");
  SmallVector<Metadata *> All;
  while (All.size() < P.Columns.size())
    All.push_back(Builder.createAnonymousAliasScope(Domain));
  for (Metadata *Own : All) {
    SmallVector<Metadata *> Others = All;
    erase(Others, Own);
    Scopes.push_back({MDNode::get(C, Own), MDNode::get(C, Others)});
  }
  SetVector<BasicBlock *> Blocks;
  for (const auto &[Address, A] : P.Accesses)
    if (needsScope(A) && !A.Way.Steps.empty())
      Blocks.insert(A.Source->instruction().getParent());
  for (BasicBlock *Block : Blocks)
    for (Instruction &I : *Block)
      if (Value *Address = getLoadStorePointerOperand(&I);
          Address && Pointers.originOf(Address) == Origin::Known &&
          !P.Subject->Pointers.contains(Address))
        I.setMetadata(
            LLVMContext::MD_noalias,
            MDNode::concatenate(I.getMetadata(LLVMContext::MD_noalias),
                                MDNode::get(C, All)));
}

/// Tells later passes that columns do not overlap, where they cannot see it.
void AccessRewriter::addScope(Instruction &I, const RoutedAccess &A,
                              const Piece &Each) {
  if (Scopes.empty() || !needsScope(A))
    return;
  auto [Own, Others] = Scopes[*columnOf(Each)];
  for (auto [Kind, List] : {std::pair(LLVMContext::MD_alias_scope, Own),
                            {LLVMContext::MD_noalias, Others}})
    I.setMetadata(Kind, MDNode::concatenate(I.getMetadata(Kind), List));
}

/// Without the pieces that have no place, with runs of up to Unroll elements
/// spelt out, and with neighbours that stay neighbours joined.
AccessRewriter::Pieces AccessRewriter::piecesOf(const RoutedAccess &A,
                                                int64_t From, int64_t Size,
                                                int64_t Unroll) const {
  Pieces All, Joined;
  for (const Piece &Run : Shape::pieces(A.Way, From, Size)) {
    if (!columnOf(Run))
      continue;
    int64_t Times = 1;
    for (const Repeat &R : Run.Repeats)
      Times *= R.Count;
    if (Times && Times <= Unroll)
      Shape::forEachRepetition(Run,
                               [&](const Piece &Each) { All.push_back(Each); });
    else
      All.push_back(Run);
  }
  stable_sort(All,
              [](const Piece &X, const Piece &Y) { return X.From < Y.From; });
  auto InColumn = [&](const Piece &Each) {
    return Each.Row * P.Columns[*columnOf(Each)].RecordSize +
           P.Places[Each.Leaf->Index].OffsetInRecord + Each.OffsetInLeaf;
  };
  for (const Piece &Each : All) {
    Piece *Last = Joined.empty() ? nullptr : &Joined.back();
    if (Last && Last->Repeats.empty() && Each.Repeats.empty() &&
        columnOf(*Last) == columnOf(Each) &&
        Last->From + Last->Size == Each.From &&
        InColumn(*Last) + Last->Size == InColumn(Each))
      Last->Size += Each.Size;
    else
      Joined.push_back(Each);
  }
  return Joined;
}

/// Keeps the instruction, and gives it the address of its one piece.
void AccessRewriter::redirect(const RoutedAccess &A, const Piece &Each) {
  Instruction &I = A.Source->instruction();
  Use &Operand = *A.Source->Address;
  Address At = Addresses(B, A, P, Memory, Beside).of(B, Each);
  Operand.set(isa<LoadInst, StoreInst>(I)
                  ? At.Pointer
                  : B.CreateAddrSpaceCast(At.Pointer, Operand->getType()));
  Table.remove(I);
  // The new address may be that of a local.
  if (auto *Call = dyn_cast<CallInst>(&I))
    Call->setTailCall(false);
  if (A.Source->Kind == AccessKind::Gather) {
    if (auto *Call = dyn_cast<CallBase>(&I); Call && !isa<IntrinsicInst>(I))
      Call->setAttributes(Call->getAttributes().removeParamAttributes(
          I.getContext(), Operand.getOperandNo()));
    limitGatherAlignment(*A.Source, keptAlignment(P, *Each.Leaf, DL));
  } else if (auto *Call = dyn_cast<CallInst>(&I)) {
    Call->removeParamAttr(Operand.getOperandNo(), Attribute::Alignment);
    Call->addParamAttr(
        Operand.getOperandNo(),
        Attribute::getWithAlignment(I.getContext(), At.Alignment));
  } else {
    setLoadStoreAlignment(&I, At.Alignment);
    I.setMetadata(LLVMContext::MD_invariant_group, nullptr);
    addScope(I, A, Each);
  }
}

static unsigned elementsOf(Type *Ty) {
  if (auto *Vector = dyn_cast<FixedVectorType>(Ty))
    return Vector->getNumElements();
  return Ty->isStructTy() ? Ty->getStructNumElements()
                          : Ty->getArrayNumElements();
}

int64_t AccessRewriter::offsetOfElement(Type *Ty, unsigned Index) const {
  if (auto *Struct = dyn_cast<StructType>(Ty))
    return DL.getStructLayout(Struct)->getElementOffset(Index);
  return Index * (Ty->isVectorTy()
                      ? DL.getTypeStoreSize(Ty->getScalarType()).getFixedValue()
                      : sizeOf(Ty->getArrayElementType(), DL));
}

/// Where a piece lies in an integer of Size bytes that starts at From, in bits.
unsigned AccessRewriter::shiftOf(const Piece &Each, int64_t From,
                                 int64_t Size) const {
  int64_t Before = Each.From - From;
  return 8 * (DL.isBigEndian() ? Size - Before - Each.Size : Before);
}

Value *AccessRewriter::load(const RoutedAccess &A, const Addresses &Way,
                            Type *Ty, int64_t From) {
  int64_t Size = DL.getTypeStoreSize(Ty);
  Pieces All = Ty->isAggregateType() ? Pieces() : piecesOf(A, From, Size, Size);
  auto Load = [&](Type *As, const Piece &Each) {
    Address At = Way.of(B, Each);
    LoadInst *Made = B.CreateAlignedLoad(As, At.Pointer, At.Alignment);
    addScope(*Made, A, Each);
    return Made;
  };
  if (All.size() == 1)
    return Load(Ty, All[0]);
  if (Ty->isAggregateType() || Ty->isVectorTy()) {
    Value *Whole = PoisonValue::get(Ty);
    for (unsigned I = 0; I < elementsOf(Ty); ++I) {
      Value *Element = load(A, Way, GetElementPtrInst::getTypeAtIndex(Ty, I),
                            From + offsetOfElement(Ty, I));
      Whole = Ty->isVectorTy() ? B.CreateInsertElement(Whole, Element, I)
                               : B.CreateInsertValue(Whole, Element, I);
    }
    return Whole;
  }
  Type *Bits = B.getIntNTy(8 * Size);
  Value *Whole = nullptr;
  for (const Piece &Each : All) {
    Value *Section = B.CreateZExt(Load(B.getIntNTy(8 * Each.Size), Each), Bits);
    if (unsigned Shift = shiftOf(Each, From, Size))
      Section = B.CreateShl(Section, Shift);
    Whole = Whole ? B.CreateOr(Whole, Section) : Section;
  }
  return B.CreateBitOrPointerCast(Whole, Ty);
}

void AccessRewriter::store(const RoutedAccess &A, const Addresses &Way,
                           Value *V, int64_t From) {
  Type *Ty = V->getType();
  int64_t Size = DL.getTypeStoreSize(Ty);
  Pieces All = Ty->isAggregateType() ? Pieces() : piecesOf(A, From, Size, Size);
  auto Store = [&](Value *Section, const Piece &Each) {
    Address At = Way.of(B, Each);
    addScope(*B.CreateAlignedStore(Section, At.Pointer, At.Alignment), A, Each);
  };
  if (All.size() == 1 && All[0].Size == Size)
    return Store(V, All[0]);
  if (Ty->isAggregateType() || (Ty->isVectorTy() && !All.empty())) {
    for (unsigned I = 0; I < elementsOf(Ty); ++I)
      store(A, Way,
            Ty->isVectorTy() ? B.CreateExtractElement(V, I)
                             : B.CreateExtractValue(V, I),
            From + offsetOfElement(Ty, I));
    return;
  }
  for (const Piece &Each : All) {
    Value *Section = B.CreateBitOrPointerCast(V, B.getIntNTy(8 * Size));
    if (unsigned Shift = shiftOf(Each, From, Size))
      Section = B.CreateLShr(Section, Shift);
    Store(B.CreateTrunc(Section, B.getIntNTy(8 * Each.Size)), Each);
  }
}

void AccessRewriter::rewrite(const RoutedAccess &A) {
  const Access &Source = *A.Source;
  Instruction &I = Source.instruction();
  auto Other =
      Source.isCopy() ? P.Accesses.find(&Source.otherEnd()) : P.Accesses.end();
  const RoutedAccess *From =
      Other == P.Accesses.end() ? nullptr : &Other->second;
  // A copy within the object is rewritten once, from its target's side.
  if (From && Source.Kind == AccessKind::CopyOut)
    return;
  for (const RoutedAccess *End : {&A, From})
    if (End)
      Pending.eraseIfUnused(End->Source->Address->get());
  if (none_of(A.Leaves, [&](const Section *Leaf) {
        return P.Places[Leaf->Index].Column.has_value();
      }))
    return Pending.replace(I);

  B.SetInsertPoint(&I);
  if (A.IsGuarded)
    return guard(A);
  int64_t Stride = A.Way.Scope->Stride;
  bool MayEndInside =
      Source.Length && Stride && !Source.sizes().isMultipleOf(Stride);
  if (MayEndInside) {
    // The ends of a copy within the object may overlap.
    Value *Temporary = From ? makeTemporary(Stride) : nullptr;
    if (From)
      coverRest(*From, I, Temporary);
    coverRest(A, *I.getNextNode(), Temporary);
    B.SetInsertPoint(&I);
  }
  if (isa<MemIntrinsic>(I) && Source.Length &&
      (P.Finder == Lookup::Header || Stride)) {
    // With a length of zero the pointers may be null, and our loops run once.
    Value *Least =
        ConstantInt::get(Source.Length->getType(), MayEndInside ? Stride : 1);
    Instruction *Then = SplitBlockAndInsertIfThen(
        B.CreateICmpUGE(Source.Length, Least), &I, /*Unreachable=*/false);
    I.moveBefore(Then->getIterator());
    B.SetInsertPoint(&I);
  }
  if (A.Way.Scope->isLeaf() && (!From || From->Way.Scope->isLeaf())) {
    for (const RoutedAccess *End : {&A, From})
      if (End)
        redirect(*End, Shape::pieces(End->Way, 0, End->size())[0]);
    return;
  }

  Value *Result = nullptr;
  if (Source.Kind == AccessKind::Load)
    Result = load(A, Addresses(B, A, P, Memory, Beside), I.getType(), 0);
  else if (Source.Kind == AccessKind::Store)
    store(A, Addresses(B, A, P, Memory, Beside), I.getOperand(0), 0);
  else if (Source.Kind == AccessKind::Set)
    fill(A);
  else if (!From)
    copyWith(A, {Source.otherEnd(),
                 cast<CallBase>(I)
                     .getParamAlign(Source.otherEnd().getOperandNo())
                     .valueOrOne()});
  else if (A.IsMirrored)
    copyMirrored(A, *From);
  else
    copyThroughTemporary(A, *From);
  Pending.replace(I, Result);
}

void rewriteAccesses(const Plan &P, const Blocks &Memory, Shadows &Beside,
                     const Flow &Pointers, Edits &Pending) {
  AccessRewriter Rewriter(P, Memory, Beside, Pointers.marks(), Pending);
  Rewriter.makeScopes(Pointers);
  for (const auto &[Address, A] : P.Accesses)
    Rewriter.rewrite(A);
}

} // namespace sluice::splitting
