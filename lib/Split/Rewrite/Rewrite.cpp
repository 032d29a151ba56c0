// The steps of a rewrite in order, and what happens to the old pointers.

#include "Rewrite/Rewrite.h"
#include "Rewrite/Accesses.h"
#include "Rewrite/DebugInfo.h"
#include "Rewrite/Prefetches.h"
#include "Types.h"
#include "llvm/IR/IntrinsicInst.h"
#include <numeric>

using namespace llvm;

namespace sluice::splitting {

/// Gives the result of an invoke a block of its own, for its shadows.
static void isolateNormalEdge(InvokeInst &Invoke) {
  BasicBlock *From = Invoke.getParent(), *To = Invoke.getNormalDest();
  if (To->getSinglePredecessor() && To->phis().empty())
    return;
  auto *Between =
      BasicBlock::Create(Invoke.getContext(), "", From->getParent(), To);
  BranchInst::Create(To, Between)->setDebugLoc(Invoke.getDebugLoc());
  To->replacePhiUsesWith(From, Between);
  Invoke.setNormalDest(Between);
}

/// Two addresses in one instance compare as their offsets do.
static Value *compareOffsets(Instruction &I, const Object &O, Shadows &Beside,
                             Type *Ty) {
  auto *Compare = dyn_cast<ICmpInst>(&I);
  IRBuilder<> B(&I);
  if (isa<ConstantPointerNull>(I.getOperand(1)))
    return B.CreateICmp(Compare->getPredicate(), B.getInt8(1), B.getInt8(0));

  AddressOperand Sides[2];
  int64_t Apart = 0, Unit = 0;
  for (auto [Side, Operand] : zip(Sides, I.operand_values())) {
    Side = matchAddressOperand(Operand).value_or(AddressOperand{Operand, 0});
    Apart = O.offsetOf(Side.Pointer).Constant + Side.Addend - Apart;
    Unit = std::gcd(Unit, O.offsetOf(Side.Pointer).step());
  }
  Unit = std::max<int64_t>(std::gcd(Unit, Apart), 1);
  Value *Counts[2] = {
      ConstantInt::get(Ty, 0),
      ConstantInt::getSigned(Ty, Apart / Unit, /*ImplicitTrunc=*/true)};
  for (auto [Side, Count] : zip(Sides, Counts))
    for (auto [Index, T] : enumerate(O.offsetOf(Side.Pointer).Terms))
      Count = addScaled(B,
                        addScaled(B, nullptr, Beside.term(Side.Pointer, Index),
                                  T.Stride / Unit),
                        Count, 1);
  if (Compare)
    return B.CreateICmp(Compare->getSignedPredicate(), Counts[0], Counts[1]);
  return B.CreateNSWMul(
      B.CreateSExtOrTrunc(B.CreateSub(Counts[0], Counts[1]), I.getType()),
      ConstantInt::get(I.getType(), Unit));
}

static void removeAddresses(const Object &O, Shadows &Beside, Type *IndexTy,
                            Edits &Pending) {
  for (Instruction *I : O.Comparisons) {
    Pending.replace(*I, compareOffsets(*I, O, Beside, IndexTy));
    for (Value *Operand : I->operand_values())
      Pending.eraseIfUnused(Operand);
  }
  for (Use *Note : O.Notes)
    if (isa<AssumeInst>(Note->getUser()))
      Value::dropDroppableUse(*Note);
    else
      Pending.replace(*Note->getUser());
  for (const auto &[V, At] : O.Pointers)
    if (auto *Parameter = dyn_cast<Argument>(V))
      Pending.dropParameter(*Parameter);
    else if (auto *Call = dyn_cast<CallBase>(V))
      Pending.dropResult(*Call->getCalledFunction());
    else if (isa<Instruction>(V))
      Pending.replace(*V);
}

/// Keeps what says how the value is passed: a call through a pointer and its
/// callee must still agree on that.
template <typename T> static void dropFacts(T &Owner, unsigned Index) {
  LLVMContext &C = Owner.getContext();
  AttributeList List = Owner.getAttributes();
  AttrBuilder Kept(C);
  for (Attribute::AttrKind Kind :
       {Attribute::StructRet, Attribute::InReg, Attribute::Nest,
        Attribute::SwiftSelf, Attribute::SwiftAsync})
    if (List.hasAttributeAtIndex(Index, Kind))
      Kept.addAttribute(List.getAttributeAtIndex(Index, Kind));
  // The block that a function returns may have grown.
  if (Index == AttributeList::ReturnIndex)
    List = List.removeFnAttribute(C, Attribute::AllocSize);
  Owner.setAttributes(
      List.removeAttributesAtIndex(C, Index).addAttributesAtIndex(C, Index,
                                                                  Kept));
}

/// For a parameter or the result of a call: at the function and at its calls.
static void dropFactsAbout(Value &V) {
  auto *Parameter = dyn_cast<Argument>(&V);
  Function &F = Parameter ? *Parameter->getParent()
                          : *cast<CallBase>(V).getCalledFunction();
  unsigned Index = Parameter
                       ? AttributeList::FirstArgIndex + Parameter->getArgNo()
                       : unsigned(AttributeList::ReturnIndex);
  dropFacts(F, Index);
  for (User *U : F.users())
    if (auto *Each = dyn_cast<CallBase>(U);
        Each && Each->getCalledFunction() == &F && (Parameter || Each == &V))
      dropFacts(*Each, Index);
}

/// Parameters and results no longer lead to the bytes that their attributes
/// speak of.
static void dropPointerAttributes(const Plan &P) {
  for (Use *Passed : P.Subject->Relayed)
    dropFacts(cast<CallBase>(*Passed->getUser()),
              AttributeList::FirstArgIndex + Passed->getOperandNo());
  for (const auto &[V, At] : P.Subject->Pointers)
    if (isa<Argument>(V) ? P.Used.contains(V)
                         : isa<CallBase>(V) && !P.Subject->rootAt(V))
      dropFactsAbout(*V);
}

/// LLVM takes a noalias sret parameter, and a result with allocsize, for a
/// whole object of that size. A store of as many bytes would make all others
/// dead.
static void dropSizes(const Object &Owner) {
  for (const auto &[V, At] : Owner.Pointers) {
    auto *Parameter = dyn_cast<Argument>(V);
    auto *Call = dyn_cast<CallBase>(V);
    if ((Parameter && Parameter->hasStructRetAttr()) ||
        (Call && !Owner.rootAt(V) && Call->hasFnAttr(Attribute::AllocSize)))
      dropFactsAbout(*V);
  }
}

/// What was reached through an argument may now be reached through a global.
static void dropMemoryEffects(SetVector<Function *> Functions) {
  for (unsigned I = 0; I < Functions.size(); ++I) {
    Functions[I]->removeFnAttr(Attribute::Memory);
    for (User *U : Functions[I]->users())
      if (auto *Call = dyn_cast<CallBase>(U)) {
        Call->removeFnAttr(Attribute::Memory);
        Functions.insert(Call->getFunction());
      }
  }
}

void applySplit(const Plan &P, Flow &Pointers, Edits &Pending,
                std::vector<NewLocal> &Locals) {
  const Object &O = *P.Subject;
  SetVector<Function *> Functions;
  for (const auto &[V, At] : O.Pointers) {
    if (auto *Invoke = dyn_cast<InvokeInst>(V))
      isolateNormalEdge(*Invoke);
    if (auto *I = dyn_cast<Instruction>(V);
        I &&
        (P.Used.contains(V) || O.rootAt(V) || (P.StoredAs && isa<LoadInst>(V))))
      Functions.insert(I->getFunction());
    if (auto *Parameter = dyn_cast<Argument>(V);
        Parameter && P.Used.contains(V))
      Functions.insert(Parameter->getParent());
  }
  for (const auto &[Address, A] : P.Accesses)
    Functions.insert(A.Source->instruction().getFunction());
  if (P.StoredAs || P.Finder == Lookup::ByHome)
    for (StoreInst *Store : O.Stores)
      Functions.insert(Store->getFunction());
  for (Function *F : Functions)
    F->addFnAttr(ChangedAttribute);
  // A header is read even by code that only wrote before.
  if (P.Finder != Lookup::Carried ||
      any_of(O.Roots, [](const Root &R) { return R.Kind == RootKind::Global; }))
    dropMemoryEffects(Functions);
  dropPointerAttributes(P);

  Blocks Memory(P, Pending);
  moveDebugInfo(P, Memory);
  Shadows Beside(P, Memory, Pointers.numbers(), Pending);
  rewriteAccesses(P, Memory, Beside, Pointers, Pending);
  redirectPrefetches(P, Memory, Beside, Pending);
  Memory.finishReallocations(
      [&](Value *Pointer) { return Beside.length(Pointer); });
  if (P.Where == Placement::Apart)
    removeAddresses(O, Beside, Memory.indexType(), Pending);
  Beside.finish();

  for (const Root &R : O.Roots)
    if (P.Where == Placement::Apart && R.Kind == RootKind::Stack)
      for (auto [Variable, S] : zip(Memory.of(R.Base).Storages, P.Storages))
        Locals.push_back({Variable, S.Lane});
}

void widenOwner(const Object &Owner, int64_t Distance) {
  dropSizes(Owner);
  for (const Root &R : Owner.Roots) {
    setSplitResult(*R.Base);
    if (auto *Creation = dyn_cast<Instruction>(R.Base))
      Creation->getFunction()->addFnAttr(ChangedAttribute);
    Type *Notes =
        ArrayType::get(Type::getInt8Ty(R.Base->getContext()), 2 * Distance);
    if (auto *Global = dyn_cast<GlobalVariable>(R.Base)) {
      Global->setAlignment(Global->getDataLayout().getPreferredAlign(Global));
      Global->replaceInitializer(ConstantStruct::getAnon(
          {Global->getInitializer(), Constant::getNullValue(Notes)}));
    } else if (auto *Variable = dyn_cast<AllocaInst>(R.Base)) {
      Type *Members = ArrayType::get(
          R.Declared,
          R.SizeInBytes / sizeOf(R.Declared, Variable->getDataLayout()));
      Variable->setAllocatedType(StructType::get(Members, Notes));
      Variable->setOperand(
          0, ConstantInt::get(Variable->getArraySize()->getType(), 1));
    } else {
      auto &Call = cast<CallBase>(*R.Base);
      int64_t Factor = R.SizeInBytes + 2 * Distance;
      for (unsigned Argument : R.SizeArguments)
        Call.setArgOperand(
            Argument, ConstantInt::get(Call.getArgOperand(Argument)->getType(),
                                       std::exchange(Factor, 1)));
    }
  }
}

void fenceHeapBlocks(const Object &O) {
  auto Fence = [](BasicBlock::iterator Before) {
    IRBuilder<>(Before->getParent(), Before)
        .CreateFence(AtomicOrdering::AcquireRelease, SyncScope::SingleThread);
  };
  for (const Root &R : O.Roots)
    if (R.isOnHeap())
      Fence(*cast<Instruction>(R.Base)->getInsertionPointAfterDef());
  for (CallBase *Free : O.Frees)
    Fence(Free->getIterator());
}

} // namespace sluice::splitting
