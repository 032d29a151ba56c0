// Records which accesses subscript an array member, before the optimiser turns
// member GEPs into byte offsets:
//
//   %stack = getelementptr %struct.walk, ptr %w, i32 0, i32 5
//   %top = getelementptr [8 x i32], ptr %stack, i64 0, i64 %depth
//   load i32, ptr %top           ; marked: within 32 bytes at field offset 36
//
// Only the subscript itself is trusted. Any other arithmetic breaks the chain.

#include "Capture/Annotations.h"
#include "Capture/Marks.h"
#include "Types.h"
#include "sluice/Split/Split.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::splitting;

namespace {
/// One subscript or member selection.
struct Selection {
  Type *Container;
  Value *Index;
};

/// How an address was formed, from its last selection back to its first.
struct Path {
  SmallVector<Selection, 4> Selections;
  Type *Selected = nullptr;
  Value *Base = nullptr;
  bool CrossesCall = false;
};

class BoundRecorder {
public:
  explicit BoundRecorder(Module &M, Marks &Table)
      : DL(M.getDataLayout()), Table(Table) {}
  void record(Function &F);

private:
  void record(Instruction &I, Side S, Value *Address, TypeSize Size);
  Path trace(Value *Address);
  Value *onlyValueOf(AllocaInst &Variable);
  Value *onlyResultOf(Function &F);
  std::optional<Selection> fieldOfGlobal(Value *Address, Type *Array) const;

  const DataLayout &DL;
  Marks &Table;
  DenseMap<Value *, Value *> OnlyValues;
};
} // namespace

/// The value of a local variable that is assigned once.
Value *BoundRecorder::onlyValueOf(AllocaInst &Variable) {
  auto [Entry, IsNew] = OnlyValues.try_emplace(&Variable);
  if (!IsNew)
    return Entry->second;
  Value *Only = nullptr;
  for (User *U : Variable.users()) {
    auto *Store = dyn_cast<StoreInst>(U);
    if (Store && !Only && Store->getValueOperand() != &Variable)
      Only = Store->getValueOperand();
    else if (!isa<LoadInst, LifetimeIntrinsic>(U))
      return nullptr;
  }
  return Entry->second = Only;
}

Value *BoundRecorder::onlyResultOf(Function &F) {
  auto [Entry, IsNew] = OnlyValues.try_emplace(&F);
  if (!IsNew || F.isInterposable())
    return Entry->second;
  Value *Only = nullptr;
  for (BasicBlock &Block : F)
    if (auto *Return = dyn_cast<ReturnInst>(Block.getTerminator()))
      if (std::exchange(Only, Return->getReturnValue()))
        return nullptr;
  return Entry->second = Only;
}

Path BoundRecorder::trace(Value *Address) {
  constexpr unsigned MaxLinks = 24;
  Path P;
  for (unsigned Link = 0; Address && Link < MaxLinks; ++Link) {
    P.Base = Address;
    if (auto *Load = dyn_cast<LoadInst>(Address)) {
      auto *Variable =
          dyn_cast<AllocaInst>(Load->getPointerOperand()->stripPointerCasts());
      Address = Variable ? onlyValueOf(*Variable) : nullptr;
      continue;
    }
    if (auto *Call = dyn_cast<CallBase>(Address)) {
      Function *Callee = Call->getCalledFunction();
      Address = Callee ? onlyResultOf(*Callee) : nullptr;
      P.CrossesCall |= P.Selections.empty();
      continue;
    }
    auto *GEP = dyn_cast<GEPOperator>(Address);
    if (!GEP || GEP->getNumIndices() < 2 ||
        (!P.Selections.empty() &&
         GEP->getResultElementType() != P.Selections.back().Container))
      break;
    if (!P.Selected)
      P.Selected = GEP->getResultElementType();
    SmallVector<Selection, 4> Own;
    Type *Container = GEP->getSourceElementType();
    for (Value *Index : drop_begin(GEP->indices())) {
      Own.push_back({Container, Index});
      Container = GetElementPtrInst::getTypeAtIndex(Container, Index);
    }
    append_range(P.Selections, reverse(Own));
    auto *First = dyn_cast<Constant>(GEP->getOperand(1));
    if (!First || !First->isNullValue())
      break;
    Address = GEP->getPointerOperand();
  }
  return P;
}

/// Members of globals are folded to constant offsets even before optimisation.
std::optional<Selection> BoundRecorder::fieldOfGlobal(Value *Address,
                                                      Type *Array) const {
  APInt Bytes(DL.getIndexTypeSizeInBits(Address->getType()), 0);
  auto *Global = dyn_cast<GlobalVariable>(
      Address->stripAndAccumulateConstantOffsets(DL, Bytes, true));
  if (!Global || !Global->getValueType()->isSized())
    return std::nullopt;
  for (Type *Ty = Global->getValueType(); Ty->isAggregateType();) {
    Type *Container = Ty;
    std::optional<APInt> Index = DL.getGEPIndexForOffset(Ty, Bytes);
    if (!Index)
      break;
    if (Container->isStructTy() && Ty == Array && Bytes.isZero())
      return Selection{Container, ConstantInt::get(Ty->getContext(), *Index)};
  }
  return std::nullopt;
}

void BoundRecorder::record(Instruction &I, Side S, Value *Address,
                           TypeSize Size) {
  Path P = trace(Address);
  auto *Step = find_if(P.Selections, [](const Selection &Step) {
    return Step.Container->isArrayTy() && !isa<Constant>(Step.Index);
  });
  if (Step == P.Selections.end() || Size.isScalable() ||
      P.Selected->isScalableTy() || Size > DL.getTypeAllocSize(P.Selected))
    return;
  // C code runs from one row into the next, so only the outermost array counts.
  Type *Array = Step->Container;
  for (; Step != P.Selections.end() && Step->Container->isArrayTy(); ++Step)
    Array = Step->Container;

  MemberBound Bound;
  Bound.ArrayBytes = sizeOf(Array, DL);
  Bound.AccessBytes = Size.getFixedValue();
  std::optional<Selection> Field =
      Step != P.Selections.end() ? *Step : fieldOfGlobal(P.Base, Array);
  if (Field) {
    auto *Struct = cast<StructType>(Field->Container);
    unsigned Index = cast<ConstantInt>(Field->Index)->getZExtValue();
    Bound.FieldOffset = DL.getStructLayout(Struct)->getElementOffset(Index);
    Bound.IsPlainData =
        !isTrailingField(Struct, Index) && !anyNestedType(Array, [](Type *Ty) {
          return Ty->isPointerTy() || isUnion(Ty);
        });
  }
  // Without a field, this is an accessor that takes the array by reference.
  if (Bound.ArrayBytes && (Field || P.CrossesCall))
    Table.add(I, S, Bound);
}

void BoundRecorder::record(Function &F) {
  for (Instruction &I : instructions(F)) {
    if (Value *Address = getLoadStorePointerOperand(&I)) {
      record(I, isa<LoadInst>(I) ? Side::Read : Side::Write, Address,
             DL.getTypeStoreSize(getLoadStoreType(&I)));
      continue;
    }
    auto *Bulk = dyn_cast<MemIntrinsic>(&I);
    auto *Length = Bulk ? dyn_cast<ConstantInt>(Bulk->getLength()) : nullptr;
    if (!Length)
      continue;
    TypeSize Size = TypeSize::getFixed(Length->getZExtValue());
    record(I, Side::Write, Bulk->getRawDest(), Size);
    if (auto *Copy = dyn_cast<MemTransferInst>(Bulk))
      record(I, Side::Read, Copy->getRawSource(), Size);
  }
}

static bool usesStrictAliasing(Function &F) {
  return any_of(instructions(F), [](Instruction &I) {
    return I.hasMetadata(LLVMContext::MD_tbaa) ||
           I.hasMetadata(LLVMContext::MD_tbaa_struct);
  });
}

/// The large structs with an array of structs in them whose members are
/// selected.
static SetVector<Type *> findLargeStructs(Module &M) {
  constexpr int64_t MinBytes = 4096;
  SetVector<Type *> Structs;
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      if (auto *GEP = dyn_cast<GetElementPtrInst>(&I))
        if (Type *Ty = GEP->getSourceElementType();
            Ty->isStructTy() && !Ty->isScalableTy() &&
            sizeOf(Ty, M.getDataLayout()) >= MinBytes)
          Structs.insert(Ty);
  Structs.remove_if([](Type *Struct) {
    return !anyNestedType(Struct, [](Type *Ty) {
      return Ty->isArrayTy() && Ty->getArrayElementType()->isStructTy();
    });
  });
  return Structs;
}

bool sluice::captureForSplit(Module &M, TrustedSubscripts Trusted) {
  Marks Table(M);
  bool Changed = captureAnnotations(M, Table);
  listStructs(M, findLargeStructs(M).getArrayRef());
  if (Trusted == TrustedSubscripts::None)
    return Changed;
  BoundRecorder Recorder(M, Table);
  for (Function &F : M)
    if (Trusted == TrustedSubscripts::All || usesStrictAliasing(F))
      Recorder.record(F);
  return Changed;
}

void sluice::dropSplitCapture(Module &M) { Marks(M).clear(); }
